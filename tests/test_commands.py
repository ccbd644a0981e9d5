"""The chair's commands."""

import json
import os
import re
import shlex
import subprocess

import jsonschema
import pytest
from rich.cells import cell_len

from anu_watcher.cli import main
from tests.support.sandbox import FIXED, MICRO, PROGRAM, ROOT, UNSAFE, Task, gemini, git, put, until


def test_status_puts_the_urgent_first_and_fits_80_columns_with_hangul(box, task):
    box.env["COLUMNS"] = "80"
    box.task("아주-긴-이름을-가진-작업-" + "하" * 20, {"문" * 40: "x"})
    box.once()
    lines = box.cli("status").stdout.splitlines()
    assert [line.split()[0] for line in lines[3:]] == ["NEEDS_CHAIR", "WATCHING"]
    assert "not running" in lines[0]
    assert "1 task for you" in lines[1]
    assert max(map(cell_len, lines)) <= 80
    assert "\x1b" not in "".join(lines)
    prose = [line for line in box.cli("inbox").stdout.splitlines() if not line.startswith("    anu-watcher")]
    assert max(map(cell_len, prose)) <= 80


def test_status_knows_of_a_handoff_that_no_pass_has_seen_and_suggests_a_near_id(box, task):
    assert box.task("task-22").state == "UNKNOWN"
    assert "did you mean task-1?" in box.cli("status", "task1", status=2).stderr


@pytest.mark.parametrize("daemon_up", [True, False])
def test_each_command_in_the_inbox_settles_its_question_at_once(box, daemon_up):
    task = box.task()
    box.once()
    task.push({"lib.py": "LIMIT = 2\n"})
    task.review(MICRO, gemini("Another slip."), UNSAFE)
    box.once()
    if daemon_up:
        box.start()
    assert "allows SQL injection" in box.cli("inbox").stdout
    decided = []
    while items := box.json("inbox")["items"]:
        decided.append(shlex.split(items[0]["commands"][0])[1:])
        box.cli(*decided[-1])
        assert len(decided) < 5
    assert [words[0] for words in decided] == ["approve", "approve", "authorize"]
    assert task.state == "FIXING"
    assert "HANDOFF_AMENDED" not in task.kinds()
    assert len(re.findall(r"\w+ (approved|authorized) .* at 20", box.cli("explain", task.id).stdout)) >= 3


def test_explain_tells_the_story_with_its_evidence(box, task):
    task.review(UNSAFE)
    task.push({"app.py": FIXED})
    box.once()
    assert [entry["kind"] for entry in box.json("explain", task.id)["timeline"]] == [
        "pinned",
        "HEAD_ADVANCED",
        "CHAIR_REQUIRED",
    ]
    assert "exploitable weakness: “This builds the query" in box.cli("explain", task.id).stdout


def test_what_cannot_be_read_cannot_be_dismissed(box, task):
    task.amend(expected_files=1)
    [marker] = box.once()
    assert "mended" in box.cli("dismiss", task.id, "--marker", marker["id"], status=2).stderr
    assert "no open marker" in box.cli("approve", task.id, "--marker", "nothing", status=2).stderr


def test_wait_watch_and_logs_follow_a_running_daemon(box, task):
    box.start()
    box.cli("wait", task.id, "--until", "ready", "--timeout", "0", status=3)
    commands = [
        ["wait", task.id, "--until", "READY"],
        ["status", "--watch", "--json"],
        ["logs", "-f", "--task", task.id, "--since", "1h", "--json"],
    ]
    waiting, watching, following = (
        subprocess.Popen([*PROGRAM, "--config", box.config, *c], stdout=subprocess.PIPE) for c in commands
    )
    try:
        assert json.loads(following.stdout.readline())["event"] == "pinned"
        task.review()
        assert waiting.wait(20) == 0
        assert json.loads(following.stdout.readline())["event"] == "READY_TO_MERGE"
        until(lambda: json.loads(watching.stdout.readline())["tasks"][0]["state"] == "READY")
    finally:
        for process in (waiting, watching, following):
            process.kill()
            process.communicate()
    assert box.cli("logs", "--since", "2999-01-01").stdout == ""


def test_a_dry_run_shows_what_would_happen_and_changes_nothing(box, task):
    def files():
        return {f: f.read_bytes() for folder in (box.memory, box.state_dir) for f in folder.rglob("*") if f.is_file()}

    box.configure(hooks=[{"to": "agent", "command": ["touch", "memory/ran"]}])
    task.push({"app.py": FIXED, "a-evidence.md": "x"})
    before = files()
    foreseen = sorted(marker["kind"] for marker in box.json("run", "--dry-run")["markers"])
    assert files() == before
    assert foreseen == ["HEAD_ADVANCED", "PR_DIFF_CONTAMINATED"]
    assert box.kinds_once() == foreseen


def test_track_writes_a_handoff_and_never_replaces_one(box):
    task = box.task()
    task.file.unlink()
    box.cli("track", "--task", task.id, "--expected", "app.py", "tests/", task.folder, "--rounds", "2")
    assert task.handoff["expected_files"] == ["app.py", "tests/"]
    assert task.handoff["authorizations"][0]["max_rounds"] == 2
    assert "task-1+1" in box.cli("track", task.folder, "--task", task.id, "--expected", "x", status=2).stderr
    assert "task_id" in box.cli("track", task.folder, "--task", "../x", "--expected", "x", status=2).stderr


def test_the_schemas_describe_the_real_files(box, task):
    task.review(MICRO)
    callback = task.callback()
    task.push({"app.py": FIXED})
    box.once()
    files = {
        "handoff": [task.handoff],
        "marker": box.markers(),
        "envelope": box.envelopes(),
        "config": [{"poll_seconds": 1}],
    }
    files |= {
        "callback": [json.loads(callback.read_bytes())],
        "findings": [json.loads((box.memory / "findings/task-1.json").read_bytes())],
    }
    for name, documents in files.items():
        schema = box.json("schema", name)
        assert documents
        assert all(jsonschema.Draft202012Validator(schema).is_valid(each) for each in documents)
        assert not jsonschema.Draft202012Validator(schema).is_valid({"poll_seconds": []})


def test_every_command_has_help_with_an_example(box):
    for name in main.list_commands(None):
        assert f"anu-watcher {name}" in box.cli(name, "--help").stdout.partition("Example")[2]
    assert re.fullmatch(r"anu-watcher \d+\.\d+\.\d+\n", box.cli("--version").stdout)


def test_the_shell_completes_task_ids(box, task):
    words = {"COMP_WORDS": f"anu-watcher --config {box.config} explain ta", "COMP_CWORD": "4"}
    program = os.path.join(os.path.dirname(PROGRAM[0]), "anu-watcher")
    done = subprocess.run(
        [program], env=os.environ | words | {"_ANU_WATCHER_COMPLETE": "bash_complete"}, capture_output=True
    )
    assert done.stdout == b"plain,task-1\n"


def test_track_refuses_the_base_branch(box):
    assert "base branch" in box.cli("track", box.repo.folder, "--task", "t", "--expected", "x", status=2).stderr


def test_the_example_finish_script_pushes_nothing_from_the_wrong_folder(box, task):
    before = box.repo.head
    box.repo.commit()
    env = {"PATH": f"{os.path.dirname(PROGRAM[0])}:{os.environ['PATH']}", "ANU_WATCHER_CONFIG": str(box.config)}
    subprocess.run([ROOT / "examples/finish-task.sh", task.id], cwd=box.repo.folder, env=os.environ | env)
    assert git(box.repo.remote, "rev-parse", "main") == before
    assert box.kinds_once() == ["WORKTREE_CONTEXT_MISMATCH"]


def test_a_terminal_gets_colour_and_a_log_in_words(box, task):
    def on_a_terminal(*args):
        ours, theirs = os.openpty()
        subprocess.run(
            [*PROGRAM, "--config", box.config, *args], stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": ""}
        )
        shown = os.read(ours, 65536).decode()
        os.close(ours)
        os.close(theirs)
        return shown

    task.review(UNSAFE)
    assert "warning  task-1  CHAIR_REQUIRED  the finding" in on_a_terminal("run", "--once")
    assert "\x1b[31mNEEDS_CHAIR" in on_a_terminal("status")


def test_status_hides_closed_tasks_unless_asked(box, task):
    task.merge()
    box.once()
    assert task.id not in box.cli("status").stdout
    assert task.id in box.cli("status", "--all").stdout
    assert f"Merged: {task.id}" in box.cli("digest").stdout


def test_thirty_tasks_give_an_inbox_that_fits_a_screen(box):
    branches = [f"work/{number}" for number in range(30)]
    head = box.task(pushed=False).head
    box.repo.git("push", "origin", *(f"{head}:refs/heads/{branch}" for branch in branches))
    for number, branch in enumerate(branches):
        task = Task(box, box.repo, f"t{number}", box.repo.folder, branch).hand_off()
        task.review(MICRO, UNSAFE)
    box.once()
    assert len(box.cli("inbox").stdout.splitlines()) <= 40
    assert "anu-watcher dismiss t1 --marker" in box.cli("inbox", "t1").stdout


def test_many_files_with_one_fault_make_one_alert(box):
    for number in range(12):
        put(box.memory / f"handoffs/t{number}.json", {"task_id": f"t{number}", "worktree": "/w"})
    assert len(box.once()) == 12
    assert len(box.envelopes("chair")) == 1
    assert "12 tasks with a broken file" in box.cli("inbox").stdout
