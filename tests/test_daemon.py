"""The running process: events, signals, systemd, and the incident from start to end."""

import os
import signal
import socket
import subprocess

import pytest

from anu_watcher.cli.demo.story import EVIDENCE, FILES, comment
from anu_watcher.daemon import running
from anu_watcher.daemon.service import Service
from anu_watcher.forges.github.token import Tokens
from anu_watcher.sources.settings import load_config
from tests.support.sandbox import FIXED, MICRO, PROGRAM, WITHOUT_INOTIFY, Repo, git, put, until


def test_the_incident_on_github_with_a_restart_after_every_step(box, hub, open_pr):
    paths = [file["path"] for file in FILES]
    daemon, seen = box.start(), 0

    def expect(*kinds):
        nonlocal daemon, seen
        until(lambda: len(box.markers()) >= seen + len(kinds))
        assert daemon.stop() == 0
        daemon = box.start()
        box.settle()
        assert sorted(marker["kind"] for marker in box.markers()[seen:]) == sorted(kinds)
        seen += len(kinds)

    task = open_pr("task-2712", files={file["path"]: file["before"] for file in FILES}, expected_files=paths)
    with hub.at_once:
        threads = [task.pr.thread(comment(file), file["path"], file["line"]) for file in FILES]
    expect(*["EXPECTED_FILES_MICRO_FIX"] * 4)
    task.push({file["path"]: file["after"] for file in FILES} | {EVIDENCE: "checked\n" * 131})
    expect("HEAD_ADVANCED", "PR_DIFF_CONTAMINATED")
    for command in box.markers("PR_DIFF_CONTAMINATED")[0]["details"]["cleanup"]:
        subprocess.run(command, shell=True, cwd=task.folder, check=True)
    task.push({})
    expect("HEAD_ADVANCED", "CLEARED")
    follow_up = task.follow_up("task-2712+1", expected_files=paths)
    box.spawn("envelope", "write", "--task", follow_up.id, cwd=box.repo.folder)
    expect("WORKTREE_CONTEXT_MISMATCH")
    box.spawn("envelope", "write", "--task", follow_up.id, cwd=task.folder)
    expect("CALLBACK_ACCEPTED", "CLEARED")
    for thread in threads:
        task.pr.resolve(thread)
    expect(*["CLEARED"] * 4, "READY_TO_MERGE")
    assert task.authorities == ["EXCEPTIONAL_OWNER_TRIGGER", "ANU_HYGIENE"]
    assert [envelope["to"] for envelope in box.envelopes()] == [
        "agent",
        "agent",
        "collector",
        "agent",
        "collector",
        "chair",
    ]


def test_file_events_alone_drive_every_rule(box):
    box.configure(poll_seconds=3600, head_advance={"default_rounds": 1})
    box.start()
    task = box.task()
    until(lambda: "head_sha" in task.handoff)
    task.review(MICRO)
    task.await_marker("EXPECTED_FILES_MICRO_FIX")
    task.push({"app.py": FIXED})
    task.await_marker("HEAD_ADVANCED")
    put(report := box.memory / "reports/deep/r.md", b"done")
    task.callback(report_path=str(report))
    task.await_marker("CALLBACK_ACCEPTED")
    box.settle()
    report.unlink()
    task.await_marker("EVIDENCE_NOT_DURABLE")
    task.git("checkout", "-b", "elsewhere")
    task.await_marker("WORKTREE_CONTEXT_MISMATCH")
    task.git("push", box.repo.remote, "--delete", task.branch)
    task.file.touch()
    task.await_marker("PR_CLOSED")


def test_sweeps_find_a_push_from_elsewhere_and_are_silent_and_idle_otherwise(box, task):
    trace = box.root / "trace"
    task.amend(remote=f"host:{box.repo.remote}")
    box.env |= {"GIT_SSH_COMMAND": box.script("ssh", 'exec sh -c "$2"'), "GIT_SSH_VARIANT": "simple"}
    box.once()
    daemon = box.start(env={"GIT_TRACE": str(trace)})
    until(lambda: trace.exists() and trace.read_text().count("git ls-remote") > 5)
    commands = {
        line.split("built-in: git ")[1].split()[0] for line in trace.read_text().splitlines() if "built-in" in line
    }
    assert commands - {"version"} == {"ls-remote", "upload-pack"}
    assert [entry["event"] for entry in daemon.log] == ["started"]
    task.commit({"app.py": FIXED})
    git(box.repo.remote, "fetch", task.folder, f"{task.branch}:{task.branch}")
    entry = daemon.await_event("HEAD_ADVANCED")
    assert entry["task"] == task.id
    assert entry["rule"] == 2
    assert entry["head"] == task.head
    assert entry["level"] == "info"
    assert not any(isinstance(value, dict | list) for value in entry.values())


def test_a_second_daemon_is_refused_and_sigterm_stops_the_first_cleanly(box):
    daemon = box.start(program=PROGRAM)
    assert "already running" in box.cli("run", "--once", status=2).stderr
    assert box.json("status")["daemon"]["running"]
    assert daemon.stop() == 0
    assert daemon.log[-1]["event"] == "stopped"
    assert box.json("status")["daemon"]["running"] is False


def test_systemd_hears_of_readiness_beats_and_reloads_and_a_bad_config_is_refused(box, task):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + (name := f"anu-watcher-test-{os.getpid()}"))
        systemd.settimeout(30)
        daemon = box.start(env={"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "150000"})
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        box.config.write_text("nonsense = 1")
        daemon.process.send_signal(signal.SIGHUP)
        assert "nonsense" in daemon.await_event("reload_refused")["message"]
        box.configure(ready={"require_review": False})
        daemon.process.send_signal(signal.SIGHUP)
        until(lambda: systemd.recv(99) == b"RELOADING=1", pause=0)
        task.await_marker("READY_TO_MERGE")


def test_the_heartbeat_stops_while_the_loop_is_stuck(box, task, monkeypatch):
    monkeypatch.setattr("anu_watcher.daemon.service._OVERDUE_SECONDS", 0.3)
    engine = running.new_engine(load_config(box.config), Tokens())
    service = Service(engine)
    service.start()
    try:
        with engine.world.records.database.lock:
            until(lambda: not service.is_healthy())
        until(service.is_healthy)
    finally:
        service.stop()


@pytest.mark.parametrize("folder", ["memory", "memory/findings"])
def test_a_watched_folder_that_is_replaced_is_watched_again(box, task, folder):
    box.configure(poll_seconds=3600)
    box.start()
    for number, remove in enumerate(("mv {0} {0}.old", "rm -rf {0}"), 1):
        script = f"cp -a {folder} copy; {remove.format(folder)}; mv copy {folder}"
        subprocess.run(script, shell=True, cwd=box.root, check=True)
        task.review(*({"id": f"n{n}"} for n in range(number)))
        task.await_marker("EXPECTED_FILES_MICRO_FIX", number)
        box.settle()


@pytest.mark.parametrize("program", [PROGRAM, WITHOUT_INOTIFY], ids=["events", "sweeps"])
def test_a_hung_remote_holds_up_no_other_task_nor_a_callback_nor_stopping(box, task, program):
    hung = [
        box.task(f"hung-{n}", repo=repo, remote="host:app.git") for repo in [Repo(box.root, "other")] for n in range(3)
    ]
    ssh = box.script("ssh", f"echo $$ >> {box.root}/pids; exec sleep 600")
    daemon = box.start(program=program, env={"GIT_SSH_COMMAND": ssh, "GIT_SSH_VARIANT": "simple"})
    until((box.root / "pids").exists)
    hung[0].callback()
    task.push({"app.py": FIXED})
    task.await_marker("HEAD_ADVANCED")
    hung[0].await_marker("CALLBACK_ACCEPTED")
    assert daemon.stop() == 0
    until(lambda: not any(map(is_alive, (box.root / "pids").read_text().split())))


def is_alive(pid):
    return subprocess.run(["grep", "-qs", "State:.[RSD]", f"/proc/{pid}/status"]).returncode == 0


def test_every_call_to_a_remote_has_a_time_limit(box, monkeypatch):
    monkeypatch.setattr("anu_watcher.sources.mirror.LIST_SECONDS", 0.3)
    box.env |= {"GIT_SSH_COMMAND": box.script("ssh", "exec sleep 600"), "GIT_SSH_VARIANT": "simple"}
    task = box.task(remote="host:app.git")
    box.once(status=3)
    assert "no answer in 0.3 seconds" in task.status["unknown"]


def test_a_long_first_fetch_over_the_users_ssh_reports_its_progress(box, monkeypatch):
    monkeypatch.setattr("anu_watcher.sources.mirror._PROGRESS_SECONDS", 0.05)
    box.env |= {"GIT_SSH_COMMAND": box.script("ssh", 'sleep 0.3; exec sh -c "$2"'), "GIT_SSH_VARIANT": "simple"}
    task = box.task(remote=f"host:{box.repo.remote}")
    assert "MiB so far" in box.cli("run", "--once").stderr
    assert task.state == "WATCHING"
