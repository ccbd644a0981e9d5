"""The set-up of docs/service.md, with the watcher and the agents as two real accounts."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.accounts import AGENT, GROUP, WATCHER, Shell, as_account
from tests.support.agents import agents_socket, envelope_for
from tests.support.sandbox import FIXED, GRANT, Sandbox, until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="it needs two real accounts")


@pytest.fixture
def box():
    """Outside pytest's own folder, which is closed to other accounts."""
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder).resolve())
        box.env["GIT_CONFIG_COUNT"] = "0"
        yield box
        box.close()


@pytest.fixture
def task(box):
    task = box.task(authorizations=[GRANT])
    box.cli("init")
    subprocess.run(["chown", "-R", f"{AGENT}:{GROUP}", box.root], check=True)
    subprocess.run(["chown", "-R", f"{WATCHER}:{GROUP}", box.memory, box.config], check=True)
    os.chown(box.root, WATCHER, GROUP)
    os.chmod(box.root, 0o750)
    for name in ("callbacks", "agent-notes", "agent-runs"):
        os.chmod(box.memory / name, 0o3770)
    return task


@pytest.fixture
def agent(box):
    shell = Shell(box, AGENT)
    yield shell
    shell.close()


def in_the_agents_shell(task, script):
    environment = os.environ | task.box.env | {"HOME": str(task.box.root)}
    subprocess.run(script, shell=True, cwd=task.folder, user=AGENT, group=GROUP, env=environment, check=True)


def test_agents_check_ask_and_finish_but_cannot_decide(box, task, agent):
    """One story, since each account takes a second to start."""

    def agent_runs(*words):
        return agent.run(task.folder, *words)

    box.start(program=as_account(WATCHER))
    until(lambda: "head_sha" in task.handoff)
    assert "the daemon's account" in agent_runs("authorize", task.id).output
    assert "Permission denied" in agent_runs("track", "--task", "mine", "--expected", "**").output

    in_the_agents_shell(task, "echo 'LIMIT = 2' > lib.py && git commit -qam Stray")
    assert agent_runs("check", "--task", task.id).status == 1
    assert agent_runs("ask", task.id, "--why", "The fix needs lib.py.").status == 0
    assert task.await_marker("AGENT_ASKS")["details"]["quoted_agent_text"] == "The fix needs lib.py."

    in_the_agents_shell(task, "git reset -q --hard HEAD~1")
    (task.folder / "app.py").write_text(FIXED)
    in_the_agents_shell(task, "git commit -qam Fix")
    assert agent_runs("check", "--task", task.id).status == 0

    os.chmod(task.file.parent, 0o550)
    in_the_agents_shell(task, "git push -q origin HEAD")
    task.await_marker("HANDOFF_STALE")
    os.chmod(task.file.parent, 0o750)
    task.await_marker("HEAD_ADVANCED")
    assert agent_runs("envelope", "write", "--task", task.id).status == 0
    task.await_marker("CALLBACK_ACCEPTED")


@pytest.mark.skipif(not shutil.which("systemd-socket-activate"), reason="systemd is not installed")
def test_an_order_starts_its_agent_as_the_agents_account(box, task):
    with agents_socket(box, as_account(AGENT)) as address:
        box.env["ANU_WATCHER_AGENT_SOCKET"] = address
        envelope = json.dumps(envelope_for(task.folder, order={"authorization": "a1"}))
        box.spawn("launch", "--", "touch", "mine", input=envelope, check=True)
        [note] = until(lambda: box.written("agent-notes"))
    assert "status 0" in note["text"]
    assert (task.folder / "mine").stat().st_uid == AGENT
