"""The real daemon, which kills itself at a chosen write."""

import itertools
import os
import signal
from functools import partial, wraps

from anu_watcher.daemon.systemd import Systemd
from anu_watcher.store.database import Database
from tests.support.forked import Forked, Pipe


def start(config, boundary):
    """Returns once it is up, or dead. A boundary is the moment before or after a commit, a sync or a rename."""
    ours, theirs = Pipe()
    process = Forked(["--config", config, "run"], os.environ, os.devnull, partial(_doom, boundary, theirs))
    theirs.close()
    ours.poll(60)
    return process


def _doom(boundary, up):
    passed = itertools.count(1)

    def cross():
        if next(passed) == boundary:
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
    Systemd.tell = lambda *args: up.close()
