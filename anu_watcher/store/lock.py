"""One process at a time judges tasks: the daemon, `run --once`, or a decision made while neither runs."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POKE = "commands/poke"  # in a folder of its own, where the database and the log make no noise


def poke_file(state_dir: Path) -> Path:
    """A command touches it, and the daemon looks for new decisions."""
    file = state_dir / _POKE
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


@contextmanager
def judging(state_dir: Path, wait: float) -> Iterator[bool]:
    """Yields whether the lock was had. The kernel frees it when its holder dies."""
    from filelock import FileLock, Timeout

    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(state_dir / "lock", timeout=wait, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


def is_held(state_dir: Path) -> bool:
    """A shared probe, so that two commands that look at once do not take each other for the daemon."""
    try:
        with open(state_dir / "lock", "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
