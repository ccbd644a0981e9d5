"""Child processes. Each has a time limit, and is ended together with all that it started."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Timer

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import excerpt, to_text

Process = subprocess.Popen[bytes]
_running: set[Process] = set()


def kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def kill_all() -> None:
    for process in list(_running):
        kill(process)


@contextmanager
def limited(process: Process, seconds: float) -> Iterator[None]:
    """For a process that leads its own session. Raises TimeoutError if it had to be killed."""
    expired = Event()

    def expire() -> None:
        expired.set()
        kill(process)

    timer = Timer(seconds, expire)
    timer.daemon = True
    _running.add(process)
    timer.start()
    try:
        yield
    except BaseException:
        kill(process)
        raise
    finally:
        process.wait()
        timer.cancel()
        _running.discard(process)
    if expired.is_set():
        raise TimeoutError(f"no answer in {seconds:g} seconds")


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
