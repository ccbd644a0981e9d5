"""Child processes. Each has a time limit, and is ended together with all that it started."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Condition, Thread

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import excerpt, to_text

Process = subprocess.Popen[bytes]
_deadlines: dict[Process, float] = {}  # of all that are running, on the monotonic clock
_changed = Condition()
_wakes_at = [float("inf")]


def kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def kill_all() -> None:
    for process in list(_deadlines):
        kill(process)


@contextmanager
def limited(process: Process, seconds: float) -> Iterator[None]:
    """For a process that leads its own session. Raises TimeoutError if it had to be killed."""
    _start_reaper()
    with _changed:
        _deadlines[process] = deadline = time.monotonic() + seconds
        if deadline < _wakes_at[0]:
            _changed.notify()
    try:
        yield
    except BaseException:
        kill(process)
        raise
    finally:
        process.wait()
        with _changed:
            expired = _deadlines.pop(process, None) is None
    if expired:
        raise TimeoutError(f"no answer in {seconds:g} seconds")


@cache
def _start_reaper() -> None:
    """One thread for all: a timer for each would cost a third of a short git call."""

    def reap() -> None:
        with _changed:
            while True:
                for process in [each for each, deadline in _deadlines.items() if deadline <= time.monotonic()]:
                    kill(process)
                    del _deadlines[process]
                _wakes_at[0] = min(_deadlines.values(), default=time.monotonic() + 60)
                _changed.wait(_wakes_at[0] - time.monotonic())

    Thread(target=reap, daemon=True).start()


def run_command(name: str, command: Sequence[str], stdin: str, seconds: float, cwd: Path | None = None) -> str:
    """Runs a site's own program and gives the start of its output. No shell is involved."""
    from tempfile import TemporaryFile

    try:
        # Files, not pipes: a hook may start an agent that outlives it and keeps them open.
        with TemporaryFile() as source, TemporaryFile() as output, TemporaryFile() as errors:
            source.write(stdin.encode())
            source.seek(0)
            process = subprocess.Popen(
                command, stdin=source, stdout=output, stderr=errors, cwd=cwd, start_new_session=True
            )
            with limited(process, seconds):
                process.wait()
            if process.returncode:
                said = excerpt(to_text(os.pread(errors.fileno(), 4096, 0)), 4096)
                raise Unavailable(name, f"exit status {process.returncode}" + (f": {said}" if said else ""))
            return to_text(os.pread(output.fileno(), 65536, 0))
    except OSError as error:
        raise Unavailable(name, error.strerror or str(error)) from None
