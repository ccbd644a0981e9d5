"""Child processes. Each has a time limit, and is ended together with all that it started."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Condition, Thread

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import excerpt, to_text

Process = subprocess.Popen[bytes]
_QUOTED_BYTES = 4096
_OUTPUT_BYTES = 65536


def kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


class _Reaper:
    """Kills each process at its deadline. One thread serves all: a timer each would cost a third of a git call."""

    def __init__(self) -> None:
        self._deadlines: dict[Process, float] = {}  # on the monotonic clock
        self._changed = Condition()
        self._wakes_at = float("inf")
        self._thread = Thread(target=self._reap, daemon=True)

    def watch(self, process: Process, seconds: float) -> None:
        with self._changed:
            if self._thread.ident is None:
                self._thread.start()
            self._deadlines[process] = time.monotonic() + seconds
            if self._deadlines[process] < self._wakes_at:
                self._changed.notify()

    def release(self, process: Process) -> bool:
        """Returns whether the process ended before its deadline."""
        with self._changed:
            return self._deadlines.pop(process, None) is not None

    def running(self) -> list[Process]:
        return list(self._deadlines)

    def _reap(self) -> None:
        with self._changed:
            while True:
                now = time.monotonic()
                overdue = [process for process, deadline in self._deadlines.items() if deadline <= now]
                for process in overdue:
                    kill(process)
                    del self._deadlines[process]
                self._wakes_at = min(self._deadlines.values(), default=now + 60)
                self._changed.wait(self._wakes_at - now)


_reaper = _Reaper()


def kill_all() -> None:
    for process in _reaper.running():
        kill(process)


@contextmanager
def limited(process: Process, seconds: float) -> Iterator[None]:
    """For a process that leads its own session. Raises TimeoutError if it had to be killed."""
    _reaper.watch(process, seconds)
    try:
        yield
    except BaseException:
        kill(process)
        raise
    finally:
        process.wait()
        in_time = _reaper.release(process)
    if not in_time:
        raise TimeoutError(f"no answer in {seconds:g} seconds")


def run_command(name: str, command: Sequence[str], stdin: str, seconds: float, cwd: Path | None = None) -> str:
    """Runs a site's own program, with no shell, and returns the start of its output. Raises Unavailable if it fails."""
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
                raise Unavailable(name, _failure(process.returncode, errors.fileno()))
            return to_text(os.pread(output.fileno(), _OUTPUT_BYTES, 0))
    except OSError as error:
        raise Unavailable(name, error.strerror or str(error)) from None


def _failure(status: int, errors: int) -> str:
    """The exit status, and the end of what was written to the descriptor `errors`, where a program gives its cause."""
    start = max(0, os.fstat(errors).st_size - _QUOTED_BYTES)
    said = to_text(os.pread(errors, _QUOTED_BYTES, start))
    if start:
        said = "… " + "".join(said.split(maxsplit=1)[1:])  # half of a secret would escape masking
    if not said.strip():
        return f"exit status {status}"
    return f"exit status {status}: {excerpt(said, 2 * _QUOTED_BYTES)}"
