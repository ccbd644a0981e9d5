"""Hooks and notifications."""

import json
import sqlite3
from contextlib import closing

import pytest

from anu_watcher.outputs import notify
from tests.support.github import Server
from tests.support.sandbox import MICRO, UNSAFE, until


def test_a_hook_gets_its_envelope_after_the_markers_and_without_the_token(box, task):
    box.env |= {"GH_TOKEN": "hidden", "GITHUB_TOKEN": "hidden"}
    box.script("hook.sh", "cat > got; env > environment; ls memory/events > seen")
    box.configure(hooks=[{"to": "agent", "command": ["./hook.sh"]}, {"to": "collector", "command": ["false"]}])
    task.review(MICRO)
    [marker] = box.once()
    assert [json.loads((box.root / "got").read_bytes())] == box.envelopes()
    assert marker["id"] in (box.root / "seen").read_text()
    assert "hidden" not in (box.root / "environment").read_text()


def test_a_failing_hook_is_retried_reported_once_and_heals(box, task):
    box.script("hook.sh", "echo >> tries; test -e mended || exec sleep 60; cat > got")
    box.configure(hooks=[{"to": "agent", "command": ["./hook.sh"], "timeout_seconds": 1, "attempts": 2}])
    box.start()
    task.review(MICRO)
    assert "no answer" in task.await_marker("DELIVERY_FAILED")["details"]["cause"]
    assert (box.root / "tries").read_text() == "\n\n"
    assert task.state == "NEEDS_CHAIR"
    (box.root / "mended").touch()
    box.cli("recheck", task.id)
    until(lambda: task.state == "FIXING")
    assert json.loads((box.root / "got").read_bytes()) == box.envelopes("agent")[0]
    assert len(task.markers("DELIVERY_FAILED")) == 1


def test_revoking_withdraws_an_undelivered_order_but_not_its_cleanup(box, task):
    box.script("hook.sh", "test -e mended && cat >> got")
    box.configure(hooks=[{"to": "agent", "command": ["./hook.sh"]}])
    task.push({"a-evidence.md": "x"})
    task.review(MICRO)
    box.once()
    box.cli("revoke", task.id)
    (box.root / "mended").touch()
    box.once()
    assert [marker["kind"] for marker in json.loads((box.root / "got").read_bytes())["markers"]] == [
        "PR_DIFF_CONTAMINATED"
    ]
    assert task.state == "NEEDS_CHAIR"


def test_a_burst_reaches_the_chair_as_one_readable_message(box):
    messages = []
    receiver = Server(lambda request: messages.append(request.body) or (200, {}))
    box.configure(notify={"urls": [receiver.url.replace("http", "json")]})
    for name in ("task-1", "task-2"):
        box.task(name).review(UNSAFE + " @everyone")
    box.once()
    box.once()
    receiver.close()
    [message] = messages
    assert message["title"] == "anu-watcher: 2 tasks for you"
    assert "anu-watcher dismiss task-2 --marker" in message["message"]
    assert "@everyone" not in message["message"]


def test_markers_that_cannot_be_written_wait_and_are_not_lost(box, task):
    (events := box.memory / "events").rmdir()
    events.touch()
    daemon = box.start()
    task.review(MICRO)
    daemon.await_event("delivery_attempt_failed")
    events.unlink()
    task.await_marker("EXPECTED_FILES_MICRO_FIX")


def test_a_question_can_be_decided_from_the_message_alone(box, pr_task):
    pr_task.amend(title="Sum the items")
    pr_task.pr.thread(UNSAFE)
    accepted = pr_task.head
    pr_task.push({"app.py": "import shutil\nshutil.rmtree('/data')\n"})
    box.once()
    [message] = notify.messages(box.envelopes("chair"))
    wanted = ("Sum the items", "This builds the query", "/pull/1", f"/compare/{accepted[:12]}...", "8 lines in 1 file")
    assert [words for words in wanted if words not in message] == []
    box.cli(*message.partition("Leave it unfixed: anu-watcher ")[2].splitlines()[0].split())
    assert pr_task.open_kinds() == ["HEAD_ADVANCE_UNAUTHORIZED"]


def test_a_burst_keeps_each_reason_and_command(box, task):
    task.review(*(f"{UNSAFE} Number {number}." for number in range(20)))
    box.once()
    messages = notify.messages(box.envelopes("chair"))
    assert "".join(messages).count("exploitable weakness") == 20
    assert "".join(messages).count("anu-watcher dismiss") == 20
    assert max(map(len, messages)) <= 4096


def test_dismissing_a_finding_withdraws_its_undelivered_order_but_not_the_others(box, task):
    box.script("hook.sh", "test -e mended && cat >> got")
    box.configure(hooks=[{"to": "agent", "command": ["./hook.sh"]}])
    task.review(MICRO, {"id": "kept"})
    box.cli("dismiss", task.id, "--marker", box.once()[0]["id"])
    (box.root / "mended").touch()
    box.once()
    order = json.loads((box.root / "got").read_bytes())
    assert [marker["details"]["finding_id"] for marker in order["markers"]] == ["kept"]


@pytest.fixture
def blocked_folder(box, task, later):
    """A file stands where the envelopes go, and has for long enough to be reported."""
    box.configure(poll_seconds=30)
    box.once()
    folder = box.memory / "envelopes"
    folder.rmdir()
    folder.write_text("in the way")
    task.review()
    for _ in range(6):
        box.cli("run", "--once", status=None)
        later(minutes=1)
    assert "DELIVERY_FAILED" in task.open_kinds()
    return folder


def test_a_recheck_with_the_daemon_down_writes_the_files_that_had_failed(box, task, blocked_folder):
    blocked_folder.unlink()
    assert "It is READY" in box.cli("recheck", task.id).stdout


def test_a_failure_that_ended_just_before_a_stop_is_cleared_at_the_next_start(box, task, blocked_folder):
    blocked_folder.unlink()
    with closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        database.execute("DELETE FROM outbox")
    box.once()
    assert task.state == "READY"
