"""One process at a time judges tasks: the daemon, `run --once`, or a decision made while neither runs."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POKE = "commands/poke"  # in a folder of its own, where the database and the log make no noise


def poke_file(state_dir: Path) -> Path:
    """A command touches it, and the daemon looks for new decisions."""
    (file := state_dir / _POKE).parent.mkdir(parents=True, exist_ok=True)
    return file


@contextmanager
def judging(state_dir: Path, wait: float) -> Iterator[bool]:
    """Yields whether the lock was had. The kernel frees it when its holder dies."""
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(state_dir / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + wait
        while not (held := _try(descriptor, fcntl.LOCK_EX)) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield held
    finally:
        os.close(descriptor)


def is_held(state_dir: Path) -> bool:
    try:
        with open(state_dir / "lock", "rb") as file:
            return not _try(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
