"""The lock of the handoffs folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LOCK_NAME = ".lock"
_LOCK_SECONDS = 5


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the lock that dispatchers are asked to take before they change a handoff."""
    from filelock import FileLock, Timeout  # slow to load, and most commands take no lock

    try:
        with FileLock(folder / LOCK_NAME, timeout=_LOCK_SECONDS, mode=0o664):
            yield
    except Timeout:
        raise OSError(f"{folder / LOCK_NAME} was held for {_LOCK_SECONDS} seconds") from None
