"""The real daemon, forked with its imports done, that kills itself at a chosen write."""

import itertools
import multiprocessing
import os
import signal
from functools import wraps

import anu_watcher.daemon.service  # noqa: F401 (loaded once, in the fork server)
from anu_watcher.cli import main
from anu_watcher.daemon.systemd import Systemd
from anu_watcher.rules import secrets
from anu_watcher.store.database import Database

secrets.scanner()
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__])


def start(config, boundary):
    """Returns once it is up, or dead. A boundary is the moment before or after a commit, a sync or a rename."""
    ours, theirs = _forks.Pipe()
    (process := _forks.Process(target=_run, args=(str(config), boundary, theirs))).start()
    theirs.close()
    ours.poll(60)
    return process


def _run(config, boundary, up):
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

    os.replace, os.fsync = guarded(os.replace), guarded(os.fsync)
    Database.rows = guarded(Database.rows, lambda _, sql, *values: sql.startswith(("COMMIT", "DELETE FROM outbox")))
    Systemd.tell = lambda *args: up.close()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    main(["--config", config, "run"])
