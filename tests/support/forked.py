"""The real program in a process of its own, forked from one that has loaded it, which saves a second each time."""

import multiprocessing
import os
from contextlib import suppress

from anu_watcher.cli import main

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])
Pipe = _forks.Pipe


class Forked:
    """Stands where a `subprocess.Popen` would. The child calls `prepare` before the program starts."""

    def __init__(self, words, env, stderr_file, prepare=None):
        arguments = ([*map(str, words)], dict(env), stderr_file, prepare)
        self._process = _forks.Process(target=_run, args=arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def is_alive(self):
        return self._process.is_alive()

    def send_signal(self, number):
        if self.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def ends_within(self, seconds):
        self._process.join(seconds)
        return not self.is_alive()

    def wait(self, seconds):
        assert self.ends_within(seconds), "the program did not end"
        return self._process.exitcode

    def kill(self):
        self._process.kill()
        self._process.join()


def _run(words, env, stderr_file, prepare):
    os.environ.clear()
    os.environ.update(env)
    with open(stderr_file, "ab") as stderr:
        os.dup2(stderr.fileno(), 2)
    if prepare:
        prepare()
    main(words, prog_name="anu-watcher")
