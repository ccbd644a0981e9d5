"""The real daemon, which kills itself at a chosen write. It can also pause, or raise, at a chosen step of a pass."""

import itertools
import os
import signal
from contextlib import contextmanager, suppress
from functools import partial, wraps
from threading import Event

from anu_watcher.daemon.systemd import Systemd
from anu_watcher.store.database import Database
from tests.support import steps
from tests.support.forked import Forked, Pipe


def start(config, boundary, fails_at=None):
    """Returns once it is up, or dead. A boundary is the moment before or after a commit, a sync or a rename."""
    ours, theirs = Pipe()
    process = _fork(config, partial(_doom_at_once, boundary, fails_at, theirs))
    theirs.close()
    ours.poll(60)
    return process


@contextmanager
def paused(config, step, boundary, fails_at=None):
    """It waits at that step of its first pass. Its boundaries, and its failure, count from when it goes on."""
    ours, theirs = Pipe()
    process = _fork(config, partial(_doom_after_pause, step, boundary, fails_at, theirs))
    theirs.close()
    try:
        assert ours.poll(60), f"no pass came to {step}"
        yield process
    finally:
        ours.close()


def _fork(config, prepare):
    return Forked(["--config", config, "run"], os.environ, os.devnull, prepare)


def _doom_at_once(boundary, fails_at, up):
    arm = _doom(boundary, fails_at)
    arm()
    Systemd.tell = lambda *args: up.close()


def _doom_after_pause(step, boundary, fails_at, test):
    arm = _doom(boundary, fails_at)

    def pause():
        test.send(step)
        with suppress(EOFError, ConnectionResetError):
            test.recv()
        arm()

    steps.before(step, pause).__enter__()


def _doom(boundary, fails_at):
    """Returns the function that makes it count."""
    passed = itertools.count(1)
    armed = Event()

    def arm():
        armed.set()
        if fails_at:
            steps.before(fails_at, steps.fail).__enter__()

    def cross():
        if armed.is_set() and next(passed) == boundary:
            os.kill(os.getpid(), signal.SIGKILL)

    def guarded(function, writes=lambda *args: True):
        @wraps(function)
        def call(*args, **options):
            if not writes(*args):
                return function(*args, **options)
            cross()
            result = function(*args, **options)
            cross()
            return result

        return call

    os.replace = guarded(os.replace)
    os.fsync = guarded(os.fsync)
    Database.rows = guarded(Database.rows, lambda _, sql, *values: sql.startswith(("COMMIT", "DELETE FROM outbox")))
    return arm
