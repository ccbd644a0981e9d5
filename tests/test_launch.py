"""`launch` and `ask`, below the daemon."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.agents import WAITING_AGENT, Launcher, agents_socket, envelope_for, is_alive, parent_of
from tests.support.sandbox import PROGRAM, put, until


@pytest.fixture
def launcher(box):
    launcher = Launcher(box)
    yield launcher
    launcher.close()


def test_an_agent_gets_its_prompt_in_its_worktree_and_its_output_is_kept_but_not_quoted(box, launcher):
    launcher.use("pwd; cat; echo hunter2 >&2; exit 7")
    launcher.launch()
    note = launcher.await_note()
    assert launcher.output().startswith(f"{launcher.worktree}\n# An order")
    assert "- Do step 1." in launcher.output()
    assert "hunter2" in launcher.output()
    assert note == {
        "task_id": "task-1",
        "id": "order1",
        "kind": "exit",
        "text": f"The agent exited with status 7. Its output is in {launcher.runs}/task-1.order1.log",
        "markers": ["marker1"],
    }


def test_an_agent_has_our_command_and_config_but_not_our_token(box, launcher):
    box.task()
    box.env |= {"GH_TOKEN": "the-watchers", "PATH": "/usr/bin:/bin"}
    launcher.use('env; anu-watcher ask "$ANU_WATCHER_TASK" --why "May I?"')
    launcher.launch()
    launcher.await_rest()
    assert "the-watchers" not in launcher.output()
    assert [note["kind"] for note in box.written("agent-notes")] == ["ask", "exit"]


def test_the_words_after_the_dashes_are_the_agents_and_a_relative_program_is_the_configs(box, launcher):
    launcher.use('echo "$@"')
    envelope = json.dumps(envelope_for(launcher.worktree))
    box.spawn("launch", "--", "./agent", "--config", "model=small", "--help", input=envelope, cwd=launcher.worktree)
    launcher.await_note()
    assert launcher.output() == "--config model=small --help\n"


def test_orders_for_one_worktree_run_one_at_a_time_in_order_and_once(box, launcher):
    launcher.use('grep "Do step" >> "$0.log"' + WAITING_AGENT + 'echo end >> "$0.log"')
    for number in (1, 2, 1, 3, 2):
        launcher.launch(number)
    launcher.await_start()
    launcher.release()
    launcher.await_rest()
    launcher.launch(1)
    launcher.await_rest()
    assert (box.root / "agent.log").read_text() == "- Do step 1.\nend\n- Do step 2.\nend\n- Do step 3.\nend\n"


def test_another_worktree_does_not_wait(box, launcher):
    launcher.launch(1)
    launcher.launch(2, target_worktree=str(box.root))
    assert is_alive(launcher.await_start(2))


def test_an_agent_that_is_killed_is_reported_and_the_next_starts(launcher):
    launcher.launch(1)
    launcher.launch(2)
    os.kill(launcher.await_start(), signal.SIGKILL)
    assert "killed by signal 9" in launcher.await_note()["text"]
    assert is_alive(launcher.await_start(2))


def test_what_an_agent_leaves_running_ends_with_it(launcher):
    launcher.use('sleep 60 & echo $! > "$0.started"')
    launcher.launch()
    launcher.await_note()
    until(lambda: not is_alive(launcher.started[0]))


def test_the_agent_of_a_killed_launcher_keeps_its_worktree_and_is_reported_but_not_started_again(box, launcher):
    launcher.launch(1)
    os.kill(parent_of(launcher.await_start()), signal.SIGKILL)
    launcher.launch(1)
    launcher.launch(2)
    assert len(launcher.started) == 1
    launcher.release()
    launcher.await_rest()
    lost, second = box.written("agent-notes")
    assert "How it ended is unknown" in lost["text"]
    assert "status 0" in second["text"]
    assert len(launcher.started) == 2


def test_a_launcher_that_is_stopped_ends_its_agent_and_reports_the_orders_that_wait(launcher):
    launcher.launch(1)
    launcher.launch(2)
    os.kill(parent_of(launcher.await_start()), signal.SIGTERM)
    assert "killed by signal 15" in launcher.await_note(1)["text"]
    assert "not started: its launcher was stopped" in launcher.await_note(2)["text"]


# The hook dies at its nth step of writing or forking.
DOOMED_HOOK = """
import os, sys
from anu_watcher.cli import main
steps, hook = [int(sys.argv.pop(1))], os.getpid()
def doomed(call):
    def step(*args):
        steps[0] -= 1
        if steps[0] == 0 and os.getpid() == hook:
            os.killpg(0, 9)
        return call(*args)
    return step
os.fsync, os.fork, os.waitpid = map(doomed, (os.fsync, os.fork, os.waitpid))
main()
"""


@pytest.mark.parametrize("step", [1, 2, 4])
def test_a_hook_that_is_killed_and_called_again_starts_one_agent(box, launcher, step):
    launcher.release()
    command = [sys.executable, "-c", DOOMED_HOOK, str(step), "--config", box.config, "launch", "--", launcher.agent]
    envelope = json.dumps(envelope_for(launcher.worktree))
    killed = subprocess.run(command, input=envelope, text=True, start_new_session=True)
    assert killed.returncode == -signal.SIGKILL
    launcher.launch()
    launcher.await_rest()
    assert len(launcher.started) == 1


def test_an_order_that_was_revoked_while_it_waited_does_not_start(box, launcher):
    box.task().follow_up("task-1+1")
    launcher.launch(1, order={"authorization": "a1"})
    launcher.launch(2, order={"authorization": "a1"})
    launcher.await_start()
    put(box.memory / "ledger/task-1+1.json", {"revoked": ["a1"]})
    launcher.release()
    assert "its authorization was revoked" in launcher.await_note(2)["text"]
    assert len(launcher.started) == 1


def test_an_order_does_not_start_while_its_ledger_is_unreadable(box, launcher):
    box.task()
    put(box.memory / "ledger/task-1.json", b"{")
    launcher.launch(order={"authorization": "a1"})
    assert "ledger cannot be read" in launcher.await_note()["text"]
    assert launcher.started == []


def test_an_authorized_order_does_not_start_once_its_task_is_no_longer_watched(launcher):
    launcher.launch(order={"authorization": "a1"})
    assert "no readable handoff for task task-1" in launcher.await_note()["text"]
    assert launcher.started == []


@pytest.mark.parametrize("missing", ["agent", "worktree"])
def test_an_agent_that_cannot_be_started_is_reported(box, launcher, missing):
    (box.root / missing).rename(box.root / "elsewhere")
    launcher.launch()
    text = launcher.await_note()["text"]
    assert "could not be started" in text
    assert str(box.root / missing) in text


def test_old_output_is_removed(launcher):
    put(old := launcher.runs / "task-0.order0.log", b"")
    os.utime(old, (0, time.time() - 31 * 86400))
    launcher.release()
    launcher.launch()
    until(lambda: not old.exists())
    assert launcher.output() == ""


@pytest.mark.parametrize(
    ("envelope", "cause"),
    [
        ("{", "is not JSON"),
        ("[]", "does not have the shape"),
        ('{"to": "agent"}', "id: is required"),
        (json.dumps(envelope_for("/", to="chair")), "is not addressed to an agent"),
        (json.dumps(envelope_for("/", id="../up")), "id: should be letters and digits"),
        (json.dumps(envelope_for("/", task_id="../up")), "task_id: should be"),
    ],
)
def test_a_bad_envelope_is_refused(box, envelope, cause):
    assert cause in box.cli("launch", "--", "true", stdin=envelope, status=2).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs two real accounts")
def test_the_watchers_account_never_runs_an_agent_in_another_accounts_worktree(launcher):
    os.chown(launcher.worktree, 61002, 61000)
    assert "is another account's" in launcher.launch(status=2).stderr


needs_activation = pytest.mark.skipif(not shutil.which("systemd-socket-activate"), reason="systemd is not installed")


@needs_activation
def test_under_systemd_an_agent_has_the_environment_of_its_own_unit(box, launcher):
    launcher.use("env" + WAITING_AGENT)
    with agents_socket(box) as address:
        box.env |= {"ANU_WATCHER_AGENT_SOCKET": address, "ONLY_THE_WATCHERS": "1"}
        launcher.launch()
        launcher.launch()
        launcher.await_start()
        launcher.release()
        launcher.await_rest()
    assert "ONLY_THE_WATCHERS" not in launcher.output()
    assert len(launcher.started) == 1


@needs_activation
def test_the_hook_fails_if_the_agents_unit_does_not_take_the_order(box, launcher):
    with agents_socket(box, [*PROGRAM, "--config", box.root / "missing.toml"]) as address:
        box.env["ANU_WATCHER_AGENT_SOCKET"] = address
        assert "missing.toml: does not exist" in launcher.launch(status=3).stderr


def test_the_hook_fails_if_the_agents_socket_is_missing(box, launcher):
    box.env["ANU_WATCHER_AGENT_SOCKET"] = str(box.root / "missing.sock")
    assert "missing.sock: No such file" in launcher.launch(status=3).stderr


def test_ask_drops_a_note_with_the_marker_as_given(box):
    box.task()
    note_id = box.json("ask", "task-1", "--marker", "9c1", "--why", "빈 목록은 오지 않습니다.")["id"]
    assert box.written("agent-notes") == [
        {"task_id": "task-1", "id": note_id, "kind": "ask", "text": "빈 목록은 오지 않습니다.", "markers": ["9c1"]}
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["task-2", "--why", "Why?"], "no readable handoff for task task-2"),
        (["task-1", "--why", " "], "--why: should say"),
        (["task-1", "--why", "x" * 4001], "at most 4,000"),
        (["task-1", "--why", "Why?", "--marker", ""], "--marker: should be"),
    ],
)
def test_ask_refuses_a_question_that_the_chair_could_not_use(box, words, cause):
    assert cause in box.cli("ask", *words, status=2).stderr
    assert box.written("agent-notes") == []
