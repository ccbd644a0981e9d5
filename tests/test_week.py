"""A chair's week, with the real daemon and scripted agents that `launch` starts: only decisions reach the chair."""

import json
import sys

from tests.support.agents import launch_hook
from tests.support.github import Server
from tests.support.sandbox import APP, FIXED, MICRO, ROOT, UNSAFE, gemini, statements, until

# Each order makes it run the task's next script. `resolve` stands in for the `gh` command of the order.
AGENT = """
set -e
cat > /dev/null
save() { git add -A; git commit -qm 'Answer the order'; }
resolve() { "$PYTHON" -SI -c "import urllib.request as r; r.urlopen('$THREADS/$ANU_WATCHER_TASK')"; }
finish() { git push -qf origin HEAD; resolve; anu-watcher envelope write --task "$ANU_WATCHER_TASK"; }
script=$(ls "$PLANS/$ANU_WATCHER_TASK".*.sh | head -n 1)
mv "$script" "$script.done"
. "$script.done"
"""
TESTS = "".join(f"def test_{number}():\n    assert first([{number}]) == {number}\n" for number in range(21))
HELPER = (
    APP.replace("items[0]", "first_or_none(items)")
    + "\n\ndef first_or_none(items):\n    return next(iter(items), None)\n"
)
LONG = "".join(f"VALUE_{number} = {{'key': {number}}}\n" for number in range(45))


def write(path, text):
    return f"mkdir -p $(dirname {path}); cat > {path} <<'EOF'\n{text}EOF\n"


FIX = write("app.py", FIXED)
DONE = "save; finish"
# For each task: its finding, and what its agent does with each order.
MECHANICAL = {
    "changelog": (MICRO, [FIX + write("CHANGELOG.md", "Fixed.\n") + DONE]),
    "tests": (MICRO, [FIX + write("tests/test_app.py", TESTS) + DONE]),
    "helper": (MICRO, [write("app.py", HELPER) + DONE]),
    "rename": (gemini("`total` is vague: call it `sum_of`."), [write("app.py", APP.replace("total", "sum_of")) + DONE]),
    "formatter": (MICRO, [write("app.py", FIXED + LONG.replace("'", '"')) + DONE]),
    "amend": (MICRO, [FIX + "git commit -qa --amend --no-edit; finish"]),
    "too-big": (MICRO, [write("app.py", FIXED + statements(60)) + "save; git push -q origin HEAD", FIX + DONE]),
    "wrong-folder": (
        MICRO,
        [
            FIX + "save; git push -q origin HEAD; resolve; cd ..; anu-watcher envelope write --task wrong-folder",
            "finish",
        ],
    ),
}
DECISIONS = {
    "injection": (UNSAFE, []),
    "deletion": (MICRO, [write("app.py", f"import shutil\n{FIXED}shutil.rmtree('/data')\n") + DONE]),
    "disputed": (MICRO, ["anu-watcher ask disputed --why 'The list is never empty.'"]),
    "dead": (MICRO, ["exit 1"]),
}


class Week:
    def __init__(self, box, open_pr):
        self.box = box
        self.open_pr = open_pr
        self.tasks = {}
        self.messages = []
        self.phone = Server(lambda request: self.messages.append(request.body["message"]) or (200, {}))
        self.threads = Server(self._resolve)
        (box.root / "plans").mkdir()
        box.env |= {"PLANS": str(box.root / "plans"), "THREADS": self.threads.url, "PYTHON": sys.executable}
        box.configure(
            poll_seconds=0.5,
            hooks=[
                launch_hook(box.script("agent", AGENT)),
                {"to": "collector", "command": [str(ROOT / "examples/collect.py")]},
            ],
            notify={"urls": [self.phone.url.replace("http", "json")], "burst_seconds": 0.05},
            findings={"always_expected": ["tests/", "CHANGELOG.md"]},
            head_advance={"rewrites": "judge"},
        )

    def _resolve(self, request):
        pr = self.tasks[request.path[1:]].pr
        for thread in pr.threads:
            pr.resolve(thread)
        return 200, {}

    def add(self, name, finding=None, scripts=(), **keys):
        task = self.tasks[name] = self.open_pr(name, **keys)
        task.pr.review()
        if finding:
            task.pr.thread(finding)
        for number, script in enumerate(scripts):
            (self.box.root / "plans" / f"{name}.{number}.sh").write_text(script + "\n")
        return task

    def states(self):
        return {each["task_id"]: each["state"] for each in self.box.json("status")["tasks"]}

    def await_ready_at_its_head(self, task):
        until(lambda: task.head in [marker["head_sha"] for marker in task.markers("READY_TO_MERGE")], 60)

    def questions(self):
        asked = (marker for envelope in self.box.envelopes("chair") for marker in envelope["markers"])
        return sorted((each["task_id"], each["kind"]) for each in asked if each["kind"] != "READY_TO_MERGE")

    def close(self):
        self.phone.close()
        self.threads.close()


def test_only_decisions_reach_the_chair(box, open_pr):
    week = Week(box, open_pr)
    for name, (finding, scripts) in (MECHANICAL | DECISIONS).items():
        week.add(name, finding, scripts, files={"app.py": APP + LONG * (name == "formatter")})
    week.add("red-ci", scripts=[FIX + DONE]).pr.check_run("tests", "FAILURE", summary="IndexError")
    rebased = week.add("rebase")
    parent = week.add("parent", files={"base.py": "X = 1\n"}, expected_files=["base.py"])
    child = week.add("child", files={"base.py": "X = 2\n"}, start=parent.branch, expected_files=["base.py"])
    child.pr.base = parent.branch
    box.start()
    settled = dict.fromkeys(week.tasks, "READY") | dict.fromkeys(DECISIONS, "NEEDS_CHAIR") | {"child": "WATCHING"}
    until(lambda: week.states() == settled, 120, pause=0.25)

    # The parent is squash-merged, and its child restacked. Another branch is rebased.
    box.repo.push({"base.py": "X = 1\n"})
    child.git("rebase", "--onto", "main", parent.branch)
    child.pr.base = "main"
    child.push()
    parent.pr.close("MERGED")
    rebased.git("rebase", "main")
    rebased.push()
    week.await_ready_at_its_head(child)
    week.await_ready_at_its_head(rebased)

    # A follow-up does work of its own.
    box.cli("track", rebased.folder, "--task", "rebase+1", "--expected", "more.py", "--new-work")
    follow_up = rebased.as_task("rebase+1")
    follow_up.push({"more.py": statements(300)})
    follow_up.callback()
    rebased.pr.review()
    week.await_ready_at_its_head(follow_up)

    assert week.questions() == [
        ("dead", "STALLED"),
        ("deletion", "HEAD_ADVANCE_UNAUTHORIZED"),
        ("disputed", "AGENT_ASKS"),
        ("injection", "CHAIR_REQUIRED"),
    ]
    until(lambda: all(f"{name}: " in "".join(week.messages) for name in DECISIONS))
    digest = box.json("digest")
    assert digest["questions"] == 4
    assert digest["merged"] == ["parent"]
    assert sorted(digest["waiting"]["you"]) == sorted(DECISIONS)
    assert sorted(digest["fixed_unattended"]) == sorted([*MECHANICAL, "red-ci"])
    [collected] = until(lambda: list(box.memory.glob("collected/changelog.json")))
    assert json.loads(collected.read_bytes())["outcome"] == "success"
    week.close()
