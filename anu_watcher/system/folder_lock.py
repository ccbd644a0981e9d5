"""The lock of the handoffs folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

LOCK_NAME = ".lock"
_LOCK_SECONDS = 5
_threads = Lock()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the lock that dispatchers are asked to take before they change a handoff."""
    from filelock import FileLock  # slow to load, and most commands take no lock

    try:
        with _our_turn() as seconds, FileLock(folder / LOCK_NAME, timeout=seconds, mode=0o664):
            yield
    except TimeoutError:
        raise OSError(f"{folder / LOCK_NAME} was held for {_LOCK_SECONDS} seconds") from None


@contextmanager
def _our_turn() -> Iterator[float]:
    """Yields the seconds that are left. Our threads queue here, since the file's lock can only be polled."""
    deadline = time.monotonic() + _LOCK_SECONDS
    if not _threads.acquire(timeout=_LOCK_SECONDS):
        raise TimeoutError
    try:
        yield max(deadline - time.monotonic(), 0)
    finally:
        _threads.release()
