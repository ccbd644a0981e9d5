"""Scripted agents, started by `launch` under the real daemon."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.agents import WAITING_AGENT, Launcher, is_alive, launch_hook
from tests.support.sandbox import APP, FIXED, ROOT, until

FINISH = ROOT / "examples/finish-task.sh"
FIX_AND_FINISH = f"""
cp "$0.fix" app.py
git commit -qam 'Handle an empty list'
sed -i 's/"id"/"resolved": true, "id"/' "$(dirname "$ANU_WATCHER_CONFIG")/memory/findings/$ANU_WATCHER_TASK.json"
{FINISH} "$ANU_WATCHER_TASK"
"""


@pytest.fixture
def launcher(box, task):
    launcher = Launcher(box)
    box.configure(hooks=[launch_hook(launcher.agent)])
    (box.root / "agent.fix").write_text(FIXED)
    yield launcher
    box.close()  # first, so that no further order comes
    launcher.close()


def test_an_order_starts_an_agent_that_outlives_the_daemon_and_finishes_unattended(box, task, launcher):
    launcher.use("cat" + WAITING_AGENT + FIX_AND_FINISH)
    daemon = box.start(prepare=os.setsid)
    task.review({})
    agent = launcher.await_start()
    os.killpg(daemon.process.pid, signal.SIGKILL)
    box.start()
    assert is_alive(agent)

    launcher.release()
    note = launcher.await_note()
    task.await_marker("CALLBACK_ACCEPTED")
    box.settle()
    assert "status 0" in note["text"]
    assert task.authorities[-1] == "EXCEPTIONAL_OWNER_TRIGGER"
    assert task.markers("STALLED") == []
    assert launcher.started == [agent]
    [output] = launcher.runs.glob("*.log")
    assert "An empty list raises `IndexError` here." in output.read_text()


def test_an_exit_with_the_order_open_reaches_the_chair_at_once(box, task, launcher):
    launcher.use("echo hunter2; exit 1")
    box.start()
    task.review({})
    envelope = until(lambda: box.envelopes("chair"))[0]
    assert [marker["kind"] for marker in envelope["markers"]] == ["STALLED"]
    assert "exited with status 1" in box.cli("inbox").stdout
    assert "hunter2" not in box.everything_written()


def test_an_agent_that_asks_and_exits_brings_the_chair_its_words_and_no_alarm(box, task, launcher):
    launcher.use("""
marker=$(sed -n 's/^## Marker .*\\(......\\):.*/\\1/p')
anu-watcher ask "$ANU_WATCHER_TASK" --marker "$marker" --why 'The caller checks first.'
""")
    box.start()
    task.review({})
    launcher.await_note(2)
    task.await_marker("AGENT_ASKS")
    box.settle()
    inbox = box.cli("inbox").stdout
    assert "the agent disputes" in inbox
    assert "The caller checks first." in inbox
    assert task.markers("STALLED") == []


def test_revoke_keeps_a_waiting_order_from_starting(box, task, launcher):
    task.review({})
    box.once()
    launcher.await_start()
    task.review({}, {"line": 2})
    box.once()
    box.cli("revoke", task.id)
    launcher.release()
    assert "its authorization was revoked" in launcher.await_note(2)["text"]


def test_the_finish_script_keeps_back_a_push_that_would_be_refused(box, task):
    pushed = task.head
    task.commit({"app.py": APP + "\nimport requests\n", "other.py": "LIMIT = 2\n"})
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    environment = os.environ | {"ANU_WATCHER_CONFIG": str(box.config), "PATH": path}
    assert subprocess.run([FINISH, task.id], cwd=task.folder, env=environment).returncode == 1
    assert task.git("rev-parse", f"origin/{task.branch}") == pushed
    [callback] = (box.memory / "callbacks").glob("*.json")
    assert '"outcome": "failure"' in callback.read_text()
