"""The processes around a runner: one that leaves the hook behind, and one that replaces a runner that is killed."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from anu_watcher.model.errors import Unavailable

Work = Callable[[], object]


def detach(work: Work, log_file: Path) -> None:
    """Starts `work` in a session of its own. Returns once nothing that ends the caller's session can end it."""

    def leave() -> None:
        os.setsid()
        release_streams(log_file)
        _fork(work)

    if _wait(_fork(leave)) != 0:
        raise Unavailable("the launcher", "it could not be started", f"See {log_file}")


def release_streams(log_file: Path) -> None:
    """Lets go of the caller's pipes or socket. Our own errors go to `log_file` from now on."""
    with open(os.devnull, "rb") as nothing, open(log_file, "ab") as log:
        os.dup2(nothing.fileno(), 0)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)


def repeat_if_killed(work: Work) -> None:
    """Does `work` in a child process, and again each time that a signal ends it."""
    while _wait(_fork(work)) < 0:
        pass


def _fork(work: Work) -> int:
    """Returns the id of a child process that does `work`, and exits."""
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    os._exit(0)


def _wait(child: int) -> int:
    _, status = os.waitpid(child, 0)
    return os.waitstatus_to_exitcode(status)
