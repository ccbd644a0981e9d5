"""A week as the docs describe it, with the example scripts: one message for each real decision, and no other."""

import json
import os
import shlex
import subprocess
import sys

from tests.support.github import Server
from tests.support.sandbox import APP, FIXED, MICRO, ROOT, until

AGENT = """
case $PWD in *task-3) exit;; esac  # this one is dead
python -c '
import json, sys
for marker in json.load(sys.stdin)["markers"]:
    print(*marker["details"].get("cleanup", []), sep=";")
' > "$0.cleanup"
if grep -q git "$0.cleanup"; then sh "$0.cleanup"; else cp "$0.fix" app.py; git add app.py; fi
git commit -qm 'Answer the order' && "$FINISH" "$(basename "$PWD")"
"""


def test_the_week(box, hub, open_pr):
    messages = []
    receiver = Server(lambda request: messages.append(request.body["message"]) or (200, {}))
    (box.root / "agent.fix").write_text(FIXED)
    hooks = [{"to": "agent", "command": [str(ROOT / "examples/dispatch.py"), box.script("agent", AGENT)]}]
    hooks += [{"to": "collector", "command": [str(ROOT / "examples/collect.py")]}]
    box.configure(hooks=hooks, notify={"urls": [receiver.url.replace("http", "json")], "burst_seconds": 0.05})
    box.env |= {
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "ANU_WATCHER_CONFIG": str(box.config),
    }
    box.env["FINISH"] = str(ROOT / "examples/finish-task.sh")
    heard = 0

    def message_about(kind, settle=False):
        nonlocal heard
        message = until(lambda: messages[heard:])[0]
        heard += 1
        assert f"({kind})" in message
        if settle:
            box.cli(*shlex.split(message.split(": anu-watcher ")[1].splitlines()[0]))

    def collected(task):
        return json.loads(until(lambda: list(box.root.glob(f"collected/{task.id}.json")))[0].read_bytes())

    one, two, three = tasks = [open_pr(f"task-{number}") for number in (1, 2, 3)]
    for task in tasks:
        task.file.unlink()
        box.cli("track", task.folder, "--task", task.id, "--expected", "app.py", "--repo", "acme/app")
        task.pr.checks = "PENDING"
        task.pr.review()
    box.cli("install", "hook", box.repo.folder)
    daemon = box.start()

    # Findings arrive, the chair authorizes, and the dispatched agent fixes them.
    thread = one.pr.thread(MICRO)
    message_about("EXPECTED_FILES_MICRO_FIX", settle=True)
    assert collected(one)["outcome"] == "success"
    one.await_marker("HEAD_ADVANCED")
    one.pr.resolve(thread)

    # The finish script refuses a leak and reports the failure. Pushed around the guard, the leak is cleaned up.
    one.commit({"task-1-evidence.md": "notes"})
    assert subprocess.run([box.env["FINISH"], one.id], cwd=one.folder, env=os.environ | box.env).returncode == 1
    message_about("CALLBACK_ACCEPTED")
    one.git("push", "--no-verify", "origin", "HEAD")
    until(lambda: one.authorities[-1] == "ANU_HYGIENE" and collected(one)["head"] == one.head)

    # A follow-up on the same branch, and "Update branch".
    box.cli("track", one.folder, "--task", "task-1+1", "--expected", "lib.py")
    box.repo.push({"README.md": "News.\n"})
    one.sync_with_base()
    box.cli("wait", "task-1+1", "--until", "WATCHING", "--timeout", 20)
    until(lambda: box.markers("HEAD_ADVANCED")[-1]["details"]["authority"] == "BASE_SYNC")

    # A rebase, and a refused push, are each approved.
    two.git("rebase", "main")
    two.push()
    message_about("HEAD_DIVERGED", settle=True)
    two.push({"app.py": APP + "\n\ndef second(items):\n    return items[1]\n"})
    message_about("HEAD_ADVANCE_UNAUTHORIZED", settle=True)
    two.pr.review()

    # A dead agent.
    box.cli("authorize", three.id)
    box.settle()
    daemon.stop()
    box.configure(stall_minutes=0.01)
    box.start()
    three.pr.thread(MICRO)
    message_about("STALLED")

    # A merge.
    one.pr.checks = "SUCCESS"
    message_about("READY_TO_MERGE")
    one.pr.close("MERGED")
    box.cli("wait", one.id, "--until", "CLOSED", "--timeout", 20)
    receiver.close()
    assert len(messages) == len(box.envelopes("chair")) == heard
    assert [task.state for task in tasks] == ["CLOSED", "WATCHING", "NEEDS_CHAIR"]
