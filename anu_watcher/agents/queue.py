"""The orders of one worktree, kept in files so that any process may be killed.

| queue file | output file | the order                                                |
| yes        | no          | waits                                                    |
| yes        | yes         | has been taken; it runs, unless its runner has been lost |
| no         | yes         | is over, and has been reported                           |
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from anu_watcher.agents.order import Order
from anu_watcher.model.config import Folders
from anu_watcher.model.text import digest
from anu_watcher.system.files import input_names, write_file

RUNS = "agent-runs"


class OrderQueue:
    def __init__(self, folders: Folders, worktree: str) -> None:
        self._runs = folders.folder(RUNS)
        self.folder = self._runs / ".queues" / digest(os.path.realpath(worktree))

    def output_file(self, order: Order) -> Path:
        return self._runs / f"{order.task_id}.{order.id}.log"

    def prompt_file(self, order: Order) -> Path:
        return self.output_file(order).with_suffix(".prompt")

    def add(self, order: Order) -> None:
        """Does nothing for an order that was added before."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock_file("adding") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._queue_file(order).exists() and not self.is_taken(order):
                write_file(self._queue_file(order), order.as_json())

    def oldest(self) -> Order | None:
        names = input_names(self.folder)
        if not names:
            return None
        return Order.from_json((self.folder / min(names)).read_bytes())  # ids sort by time

    def is_taken(self, order: Order) -> bool:
        return self.output_file(order).exists()

    def take(self, order: Order) -> None:
        write_file(self.prompt_file(order), order.prompt)
        write_file(self.output_file(order), "")

    def remove(self, order: Order) -> None:
        self._queue_file(order).unlink()

    @contextmanager
    def turn(self) -> Iterator[BinaryIO | None]:
        """Waits until the worktree is free, and yields the lock that keeps it.

        Yields None at once if another runner is already waiting, since that one will see every order.
        """
        with self._lock_file("waiting") as waiting, self._lock_file("running") as running:
            try:
                fcntl.flock(waiting, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield None
                return
            fcntl.flock(running, fcntl.LOCK_EX)
            fcntl.flock(waiting, fcntl.LOCK_UN)
            yield running
            # Closing would not be enough if an agent has left a process that inherited the lock.
            fcntl.flock(running, fcntl.LOCK_UN)

    def _queue_file(self, order: Order) -> Path:
        return self.folder / f"{order.id}.json"

    def _lock_file(self, name: str) -> BinaryIO:
        return open(self.folder / f"{name}.lock", "ab")


def remove_old_runs(folders: Folders, retention_seconds: float) -> None:
    """Removes old prompts and output, but not those of an order that is still in a queue."""
    runs = folders.folder(RUNS)
    cutoff = time.time() - retention_seconds
    unfinished = {file.stem for file in runs.glob(".queues/*/*.json")}
    for file in [*runs.glob("*.log"), *runs.glob("*.prompt")]:
        order_id = file.stem.rpartition(".")[2]
        with suppress(FileNotFoundError, PermissionError):
            if order_id not in unfinished and file.stat().st_mtime < cutoff:
                file.unlink()
