"""A scripted agent, and the `launch` hook around it."""

import json
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.sandbox import PROGRAM, ROOT, until

# It signs in, and works until it is released, or its sandbox is removed.
WAITING_AGENT = """
echo $$ >> "$0.started"
until [ -e "$0.released" ] || [ ! -e "$0" ]; do sleep 0.02; done
"""


def launch_hook(*command):
    return {"to": "agent", "command": ["anu-watcher", "launch", "--", *command]}


def envelope_for(worktree, number=1, **fields):
    marker = {"id": f"marker{number}", "kind": "EXPECTED_FILES_MICRO_FIX", "summary": "Fix it", "reasons": []}
    envelope = {
        "id": f"order{number}",
        "task_id": "task-1",
        "to": "agent",
        "target_worktree": str(worktree),
        "markers": [marker | {"details": {}}],
        "next_steps": [f"Do step {number}."],
    }
    return envelope | fields


class Launcher:
    """Calls `launch` as the daemon would."""

    def __init__(self, box):
        self.box = box
        self.worktree = box.root / "worktree"
        self.worktree.mkdir()
        self.runs = box.memory / "agent-runs"
        self.agent = None
        self.use(WAITING_AGENT)

    def use(self, script):
        self.agent = self.box.script("agent", script)

    def launch(self, number=1, status=0, **fields):
        envelope = envelope_for(self.worktree, number, **fields)
        done = self.box.spawn("launch", "--", self.agent, input=json.dumps(envelope))
        assert done.returncode == status, done.stderr
        return done

    @property
    def started(self):
        """The process ids of the waiting agents so far."""
        file = self.box.root / "agent.started"
        return [int(line) for line in file.read_text().split()] if file.exists() else []

    def await_start(self, number=1):
        return until(lambda: self.started[number - 1 :])[0]

    def release(self):
        (self.box.root / "agent.released").touch()

    def close(self):
        """No agent outlives its test."""
        self.release()
        self.await_rest()

    def await_note(self, number=1):
        return until(lambda: self.box.written("agent-notes")[number - 1 :])[0]

    def await_rest(self):
        until(lambda: not list(self.runs.glob(".queues/*/*.json")))

    def output(self, number=1):
        return (self.runs / f"task-1.order{number}.log").read_text()


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@contextmanager
def agents_socket(box, program=PROGRAM):
    """Stands in for anu-watcher-agent.socket, with systemd's own tool for trying one. Yields its address."""
    address = box.root / "agents.sock"
    variables = {"ANU_WATCHER_CONFIG": box.config, "PYTHONPATH": ROOT, "HOME": Path.home()}
    command = ["systemd-socket-activate", "--accept", "--inetd", f"--listen={address}"]
    command += [f"--setenv={name}={value}" for name, value in variables.items()]
    command += ["/bin/sh", "-c", '"$@" 2>&1; exit', "sh"]  # like systemd, the shell keeps the connection open
    with subprocess.Popen([*command, *program, "launch", "--from-socket"], stderr=subprocess.PIPE) as listener:
        try:
            listener.stderr.readline()  # "Listening on …"
            yield str(address)
        finally:
            listener.send_signal(signal.SIGKILL)
