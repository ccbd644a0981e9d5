"""Kills, damage, hostile worktrees, and time."""

import os
import resource
import shutil
import signal
import sqlite3
import time
from pathlib import Path

import pytest

from tests.support import doomed, histories
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, WITHOUT_INOTIFY, codes, put, until


@pytest.mark.parametrize(
    "actions",
    [
        ["finding", "too_much", "too_much", "reject", "fix", "revoke"],
        ["conflict", "sync", "unpushed", "callback", "ask", "leak"],
    ],
    ids=["findings and pushes", "repairs and finishes"],
)
def test_a_history_ends_the_same_under_races_faults_and_kills(tmp_path, actions):
    kills_at_writes, _ = histories.compare(tmp_path, 1, actions)
    assert kills_at_writes > 0


def test_a_kill_at_every_write_of_an_advance_loses_and_doubles_nothing(box, task):
    box.configure(poll_seconds=60)
    for boundary in range(1, 100):
        head = task.push({"app.py": f"{APP}_step = {boundary}\n"})
        daemon = doomed.start(box.config, boundary)
        until(lambda: not daemon.is_alive() or (len(box.markers()) == boundary and not pending(box)))  # noqa: B023
        survived = daemon.is_alive()
        daemon.kill()
        box.once()
        assert task.kinds() == ["HEAD_ADVANCED"] * boundary
        assert task.handoff["head_sha"] == head
        assert len(task.authorities) == boundary
        assert task.status["rounds_left"] == 2
        if survived:
            break
    assert boundary > 12


def pending(box):
    with sqlite3.connect(box.state_dir / "state.db") as database:
        return database.execute("SELECT count(*) FROM outbox").fetchone()[0]


@pytest.fixture
def spent_task(box):
    """Its only round has gone to an order."""
    task = box.task(authorizations=[GRANT | {"max_rounds": 1}])
    task.review(MICRO)
    box.once()
    return task


def damage_database(box):
    for file in box.state_dir.glob("state.db*"):
        file.write_bytes(b"garbage" * 999)


def remove_database(box):
    for file in box.state_dir.glob("state.db*"):
        file.unlink()


def remove_state_folder(box):
    shutil.rmtree(box.state_dir)


@pytest.mark.parametrize("lose", [damage_database, remove_database, remove_state_folder])
def test_a_lost_database_is_reported_and_gives_back_no_round(box, spent_task, lose):
    lose(box)
    spent_task.review({"id": "second"})
    box.once()
    assert codes(spent_task.await_marker("CHAIR_REQUIRED")) == {"rounds_exhausted"}
    assert len(box.markers("SOURCE_UNAVAILABLE")) == 1
    assert len(box.envelopes("agent")) == 1


def test_a_damaged_database_is_set_aside(box, task):
    damage_database(box)
    box.once()
    assert list(box.state_dir.glob("state.db.damaged-*"))


def test_a_database_lost_while_running_is_reported_and_gives_back_no_round(box, spent_task):
    daemon = box.start()
    spent_task.review({"resolved": True})
    spent_task.await_marker("READY_TO_MERGE")
    box.settle()  # a pass under way would carry its state into the new database, and nothing would be lost
    daemon.process.send_signal(signal.SIGSTOP)  # or it might make new files while we remove the old ones
    remove_database(box)
    daemon.process.send_signal(signal.SIGCONT)
    until(lambda: box.markers("SOURCE_UNAVAILABLE"))
    spent_task.review({"id": "second"})
    assert codes(spent_task.await_marker("CHAIR_REQUIRED")) == {"rounds_exhausted"}
    assert len(box.markers("SOURCE_UNAVAILABLE")) == 1
    assert len(box.envelopes("agent")) == 1


def test_a_database_from_a_newer_release_is_left_alone(box, task):
    sqlite3.connect(box.state_dir / "state.db").execute("PRAGMA user_version = 99").connection.close()
    assert "newer" in box.cli("run", "--once", status=2).stderr


@pytest.mark.parametrize("damage", ["objects", "HEAD", "config", "lock"])
def test_a_damaged_mirror_heals_without_a_restart(box, task, damage):
    box.start()
    box.settle()
    [mirror] = box.state_dir.glob("mirrors/*.git")
    files = {
        "objects": list(mirror.glob("objects/??/*")),
        "lock": [Path(f"{ref}.lock") for ref in mirror.glob("refs/heads/*")],
    }
    victims = files.get(damage, [mirror / damage])
    assert victims
    for file in victims:
        put(file, b"garbage")
    task.push({"app.py": FIXED})
    task.await_marker("HEAD_ADVANCED")
    until(lambda: task.state == "WATCHING")
    assert not {"HEAD_DIVERGED", "HEAD_ADVANCE_UNAUTHORIZED"} & set(task.kinds())


def test_a_full_disk_loses_nothing_and_heals(box, task):
    daemon = box.start()
    box.settle()
    _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, most))  # its log still fits; nothing else does
    task.push({"app.py": FIXED, "a-evidence.md": "x"})
    daemon.await_event("error")
    assert task.kinds() == []
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    task.await_marker("PR_DIFF_CONTAMINATED")
    assert task.kinds() == ["HEAD_ADVANCED", "PR_DIFF_CONTAMINATED"]
    assert len(task.authorities) == 1


def test_events_lost_to_an_overflow_are_made_up_for(box, task):
    box.configure(poll_seconds=3600)
    daemon = box.start()
    box.settle()
    daemon.process.send_signal(signal.SIGSTOP)
    noise = [box.memory / "findings" / name for name in "ab"]
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 10):
        noise[number % 2].touch()
    task.review(MICRO)
    daemon.process.send_signal(signal.SIGCONT)
    task.await_marker("EXPECTED_FILES_MICRO_FIX")


def test_with_inotify_exhausted_it_says_so_and_polls(box, task):
    box.start(program=WITHOUT_INOTIFY).await_event("file_events_unavailable")
    task.review(MICRO)
    task.await_marker("EXPECTED_FILES_MICRO_FIX")


def test_a_clock_jump_repeats_nothing_and_loses_no_timer(box, task, monkeypatch):
    task.review(MICRO)
    box.once()
    real = time.time
    for offset, kinds in [(-86400, []), (-86400 + 3700, ["STALLED"]), (86400, [])]:
        monkeypatch.setattr(time, "time", lambda offset=offset: real() + offset)
        assert box.kinds_once() == kinds


def test_a_worktree_runs_no_code_in_the_watcher_and_changes_no_verdict(box, task):
    accepted, common = task.head, box.repo.folder / ".git"
    task.git("commit", "--amend", "--message=Rewritten")
    task.push({".gitattributes": "* diff=x filter=x merge=x -text\n", "a-evidence.md": "x"})
    rewritten = task.head
    task.callback(git_head=accepted)
    task.git("replace", "--graft", rewritten, accepted)
    put(common / "info/grafts", f"{rewritten} {accepted}\n".encode())
    trap = box.script("trap", f"touch {box.root}/ran")
    for hook in ("reference-transaction", "post-checkout", "post-index-change"):
        put(common / "hooks" / hook, b"")
        shutil.copy(trap, common / "hooks" / hook)
    settings = dict.fromkeys(
        ("core.fsmonitor", "core.sshCommand", "core.pager", "diff.external", "diff.x.textconv"), trap
    )
    settings |= {"uploadpack.packObjectsHook": trap, "core.useReplaceRefs": "true", "remote.origin.promisor": "true"}
    for key, value in (settings | {"remote.origin.url": "host:elsewhere.git"}).items():
        task.git("config", key, value)

    assert box.kinds_once() == ["CHAIR_REQUIRED", "HEAD_DIVERGED", "PR_DIFF_CONTAMINATED", "WORKTREE_CONTEXT_MISMATCH"]
    task.callback("unknown", git_head="1" * 40)
    assert box.kinds_once() == ["WORKTREE_CONTEXT_MISMATCH"]
    box.cli("preflight", "--worktree", task.folder, status=1)
    assert not (box.root / "ran").exists()


def test_a_link_in_place_of_a_draft_redirects_no_write(box, task):
    (victim := box.root / "victim").write_text("untouched")
    os.symlink(victim, task.file.with_name(f".{task.file.name}.tmp"))
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert victim.read_text() == "untouched"


def test_a_diff_past_the_limit_is_refused_under_a_cap_on_memory(box, task):
    task.review()
    task.push({"app.py": "x = 1\n" * 12_000_000})
    cap = (1 << 30, 1 << 30)
    assert box.spawn("run", "--once", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap)).returncode == 0
    assert task.open_kinds() == ["CHAIR_REQUIRED", "HEAD_ADVANCE_UNAUTHORIZED"]


def test_removed_tasks_and_their_mirrors_are_let_go_after_the_retention(box, task, monkeypatch):
    task.file.unlink()
    box.once()
    assert list(box.state_dir.glob("mirrors/*"))
    assert list(box.memory.glob("ledger/*"))
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    box.once()
    assert list(box.state_dir.glob("mirrors/*")) == []
    assert list(box.memory.glob("ledger/*")) == []


def test_a_lasting_fault_of_ours_makes_a_ready_task_unknown(box, task, monkeypatch, later):
    task.review()
    box.once()
    monkeypatch.setattr("anu_watcher.reconcile.hear_chair", lambda context: 1 / 0)
    task.push({"app.py": FIXED})
    box.cli("run", "--once", status=None, may_fail=True)
    assert task.state == "UNKNOWN"
    later(minutes=6)
    box.cli("run", "--once", status=None, may_fail=True)
    assert task.markers("SOURCE_UNAVAILABLE")


def test_a_file_that_stays_broken_gets_its_own_alert_once_the_first_is_mended(box, later):
    first = box.task("task-1")
    second = box.task("task-2")
    for task in (first, second):
        task.review()
        put(task.findings_file, b"{")
        box.once(None)
    first.review()
    box.once(None)
    later(minutes=61)
    box.once(None)
    told = [each["task_id"] for each in box.envelopes("chair") if each["markers"][0]["kind"] == "INPUT_INVALID"]
    assert told == ["task-1", "task-2"]


def test_a_kill_at_every_write_of_an_order_for_failing_checks_loses_and_doubles_nothing(box, open_pr, monkeypatch):
    task = open_pr(authorizations=[GRANT | {"max_rounds": 100}])
    box.configure(poll_seconds=60)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    for boundary in range(1, 100):
        task.pr.checks = "SUCCESS"
        box.once()
        task.pr.checks = "FAILURE"
        daemon = doomed.start(box.config, boundary)
        until(lambda: not daemon.is_alive() or (len(box.envelopes("agent")) == boundary and not pending(box)))  # noqa: B023
        survived = daemon.is_alive()
        daemon.kill()
        box.once()
        assert len(task.markers("CHECKS_FAILING")) == boundary
        assert len(box.envelopes("agent")) == boundary
        assert task.status["rounds_left"] == 100 - boundary
        if survived:
            break
    assert boundary > 6
