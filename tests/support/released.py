"""The first release, run from this repository's own history."""

import io
import json
import os
import subprocess
import sys
import tarfile

from tests.support.sandbox import ROOT

COMMIT = "069be7a"
# One process runs every command, which saves a second of imports each time.
_SERVER = """
import json, sys
from click.testing import CliRunner
from anu_watcher.cli import main, recording
for line in sys.stdin:
    waits, words = json.loads(line)
    recording._PATIENCE = 30 if waits else -1
    result = CliRunner().invoke(main, words)
    print(json.dumps([result.exit_code, result.stdout]), flush=True)
"""


def unpack(folder):
    """False if the history is not here, as in a shallow clone."""
    archive = subprocess.run(["git", "archive", COMMIT, "anu_watcher"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return False
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return True


class Released:
    def __init__(self, folder, config):
        self._config = str(config)
        pipe = subprocess.PIPE
        environment = os.environ | {"PYTHONPATH": str(folder)}
        command = [sys.executable, "-P", "-c", _SERVER]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)

    def run(self, *words, waits=True):
        """Without `waits`, a decision is only recorded, as when the daemon has yet to get to it."""
        print(json.dumps([waits, ["--config", self._config, *words]]), file=self._process.stdin, flush=True)
        status, output = json.loads(self._process.stdout.readline())
        assert status == 0, output
        return output

    def close(self):
        self._process.communicate()
