"""Runs a worktree's orders, one agent at a time, and tells the watcher how each ended."""

import os
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from anu_watcher.agents.notes import drop_note
from anu_watcher.agents.order import Order
from anu_watcher.agents.queue import OrderQueue
from anu_watcher.model.agent_note import AgentNote
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.handoff import Authorization
from anu_watcher.sources.handoff_files import handoffs_of_chain
from anu_watcher.system import process
from anu_watcher.system.files import write_file
from anu_watcher.system.program import PROGRAM


class Runner:
    def __init__(self, folders: Folders, config_file: Path, queue: OrderQueue) -> None:
        self._folders = folders
        self._config_file = config_file
        self._queue = queue
        self._agent: process.Process | None = None
        self._is_stopping = False

    def run(self) -> None:
        """Returns when the queue is empty, or is another runner's to empty."""
        with self._queue.turn() as lock:
            if lock is None:
                return
            signal.signal(signal.SIGTERM, self._stop)
            while order := self._queue.oldest():
                ending = self._carry_out(order, lock)
                note = AgentNote(order.task_id, order.id, "exit", ending, tuple(order.markers))
                drop_note(self._folders, note)
                self._queue.remove(order)

    def _stop(self, *_: object) -> None:
        """Ends the agent. The orders that wait are then reported, not started."""
        self._is_stopping = True
        if self._agent:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._agent.pid, signal.SIGTERM)

    def _carry_out(self, order: Order, lock: BinaryIO) -> str:
        """Returns how it ended. That never quotes the output, which may hold secrets."""
        where = f"Its output is in {self._queue.output_file(order)}"
        if self._queue.is_taken(order):
            return f"The agent is gone. How it ended is unknown, since its launcher was killed. {where}"
        try:
            self._queue.take(order)
            if objection := self._objection(order):
                return f"The agent was not started: {objection}."
            status = self._run_agent(order, lock)
        except (OSError, ValueError, InputError, Unavailable) as error:
            return f"The agent could not be started: {error}."
        if status < 0:
            return f"The agent was killed by signal {-status} ({signal.strsignal(-status)}). {where}"
        return f"The agent exited with status {status}. {where}"

    def _objection(self, order: Order) -> str | None:
        if self._is_stopping:
            return "its launcher was stopped"
        if order.authorization and _is_revoked(self._folders, order.task_id, order.authorization):
            return "its authorization was revoked, or the task's ledger cannot be read"
        return None

    def _run_agent(self, order: Order, lock: BinaryIO) -> int:
        with (
            open(self._queue.prompt_file(order), "rb") as prompt,
            open(self._queue.output_file(order), "ab") as output,
        ):
            agent = subprocess.Popen(
                order.command,
                cwd=order.worktree,
                env=self._environment(order),
                stdin=prompt,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],  # if we are killed, the worktree stays taken while the agent lives
                start_new_session=True,
            )
        self._agent = agent
        if self._is_stopping:  # the signal came while the agent was starting
            self._stop()
        status = agent.wait()
        self._agent = None
        process.kill(agent)  # what it left running must not work beside the next agent
        return status

    def _environment(self, order: Order) -> dict[str, str]:
        return os.environ | {
            "PATH": os.pathsep.join([str(self._folder_with_our_command()), *os.get_exec_path()]),
            "PWD": order.worktree,
            "ANU_WATCHER_CONFIG": str(self._config_file),
            "ANU_WATCHER_TASK": order.task_id,
        }

    def _folder_with_our_command(self) -> Path:
        """Holds `anu-watcher` alone. Our own folder of scripts would also hide the project's `python`."""
        script = self._queue.folder / "bin" / "anu-watcher"
        write_file(script, f'#!/bin/sh\nexec {shlex.join(PROGRAM)} "$@"\n')
        script.chmod(0o755)
        return script.parent


def _is_revoked(folders: Folders, task: str, authorization: str) -> bool:
    """A ledger that cannot be read revokes everything. Raises InputError for a task that is no longer watched."""
    from anu_watcher.sources.ledger import read_ledger  # it loads pydantic, for which the hook should not wait

    chain = handoffs_of_chain(folders, None, None, task)
    ledger = read_ledger(folders, [file.assignment.task_id for file in chain], [Authorization(authorization)])
    return authorization in ledger.rounds.revoked
