"""A remote, a worktree and a real daemon, in a folder of their own."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import to_json
from anu_watcher.system.files import write_file
from anu_watcher.system.program import PROGRAM

BRANCH = "task/2712"
_PATIENCE = 30


class Stage:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.clone = root / "repo"
        self.worktree = root / "task-2712"
        self._seen: set[str] = set()
        identity = {f"GIT_{who}_{what}": "agent" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        isolation = {"GIT_CONFIG_GLOBAL": os.devnull, "ANU_WATCHER_CONFIG": str(root / "config.toml")}
        self._env = os.environ | identity | isolation

    def __enter__(self) -> "Stage":
        # The demo itself lives in a temporary folder, which must not count as volatile.
        write_file(self.root / "config.toml", "poll_seconds = 1\n[location]\nvolatile_roots = []\n")
        self._daemon = subprocess.Popen([*PROGRAM, "run"], env=self._env, stderr=subprocess.DEVNULL)
        return self

    def __exit__(self, *_: object) -> None:
        self._daemon.terminate()
        self._daemon.wait()

    def make_repository(self) -> None:
        self.run(self.root, "git", "init", "--bare", "--initial-branch=main", "remote.git")
        self.run(self.root, "git", "clone", "remote.git", "repo")
        self.run(self.clone, "git", "commit", "--allow-empty", "--message=Start")
        self.run(self.clone, "git", "push", "origin", "HEAD:main")
        self.run(self.clone, "git", "worktree", "add", "-b", BRANCH, str(self.worktree))

    def run(self, folder: Path, *command: str) -> str:
        done = subprocess.run(command, cwd=folder, env=self._env, capture_output=True, text=True, timeout=_PATIENCE)
        if done.returncode:
            raise Unavailable("the demo", f"`{' '.join(command)}` failed: {done.stderr.strip()}")
        return done.stdout

    def watcher(self, folder: Path, *args: str) -> str:
        return self.run(folder, *PROGRAM, *args)

    def push(self, message: str, files: dict[str, str]) -> None:
        for path, text in files.items():
            write_file(self.worktree / path, text)
            self.run(self.worktree, "git", "add", "--", path)
        self.run(self.worktree, "git", "commit", "--message", message)
        self.run(self.worktree, "git", "push", "origin", BRANCH)

    def post(self, findings: Sequence[dict[str, Any]]) -> None:
        write_file(self.root / "memory/findings/task-2712.json", to_json(findings))

    def written(self, folder: str) -> list[dict[str, Any]]:
        files = (self.root / "memory" / folder).glob("[!.]*.json")
        return sorted((json.loads(file.read_bytes()) for file in files), key=lambda each: each["id"])

    def await_envelope(self, to: str) -> dict[str, Any]:
        deadline = time.monotonic() + _PATIENCE
        while not (new := [e for e in self.written("envelopes") if e["to"] == to and e["id"] not in self._seen]):
            if time.monotonic() > deadline or self._daemon.poll() is not None:
                raise Unavailable("the demo", f"the daemon sent the {to} nothing", "`anu-watcher doctor` may say why")
            time.sleep(0.01)
        self._seen.add(new[0]["id"])
        return new[0]

    def new_markers(self) -> list[dict[str, Any]]:
        markers = [marker for marker in self.written("events") if marker["id"] not in self._seen]
        self._seen |= {marker["id"] for marker in markers}
        return markers
