"""The program as another account. Run as root:  python -P accounts.py UID [ARGUMENT...]

With no arguments it is a shell of that account, which runs one command of ours for each line of JSON that it reads.
"""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
from collections import namedtuple

from click.testing import CliRunner

import anu_watcher
from anu_watcher.cli import main
from anu_watcher.model.config import Config
from anu_watcher.model.validation import adapter
from anu_watcher.rules import secrets

WATCHER = 61001
AGENT = 61002
GROUP = 61000
_LOADED_LATE = ("apscheduler.triggers.date", "apscheduler.triggers.interval", "difflib", "getpass", "_strptime")

Outcome = namedtuple("Outcome", "status output")


def as_account(uid):
    return [sys.executable, "-P", __file__, str(uid)]


class Shell:
    def __init__(self, box, uid):
        self._config = str(box.config)
        self._process = subprocess.Popen(
            as_account(uid), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | box.env
        )

    def run(self, folder, *words):
        print(json.dumps([str(folder), "--config", self._config, *words]), file=self._process.stdin, flush=True)
        return Outcome(*json.loads(self._process.stdout.readline()))

    def close(self):
        self._process.communicate()


def _load_everything():
    """This Python may be installed where only root can read it."""
    for module in pkgutil.walk_packages(anu_watcher.__path__, "anu_watcher."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    for name in _LOADED_LATE:
        importlib.import_module(name)
    secrets.scanner()
    adapter(Config)


def _serve():
    for line in sys.stdin:
        folder, *words = json.loads(line)
        os.chdir(folder)
        result = CliRunner().invoke(main, words)
        print(json.dumps([result.exit_code, result.output]), flush=True)


if __name__ == "__main__":
    uid, *arguments = sys.argv[1:]
    _load_everything()
    os.environ["HOME"] = "/nonexistent"  # only now, so that the scanner has found its cache
    os.setgroups([])
    os.setgid(GROUP)
    os.setuid(int(uid))
    os.umask(0o027)
    if arguments:
        main(arguments)
    else:
        _serve()
