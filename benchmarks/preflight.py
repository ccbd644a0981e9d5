"""The push guard, against pre-commit and lefthook refusing the same path."""

import json
import os
from pathlib import Path

import lefthook

from benchmarks import scenes
from benchmarks.measure import BIN, command, medians, report

PRE_COMMIT = {"id": "leak", "name": "leak", "entry": "a leak", "language": "fail", "files": r"-evidence\.md$"}
LEFTHOOK = {"files": "git diff --name-only origin/main...HEAD", "glob": "*-evidence.md", "run": "false {files}"}


def run(root):
    os.environ["PRE_COMMIT_HOME"] = str(root / "pre-commit")
    box, repo = scenes.sandbox(root), scenes.large_repo(root)
    peers = {".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [PRE_COMMIT]}]}}
    peers["lefthook.yml"] = {"pre-push": {"commands": {"leak": LEFTHOOK}}}
    repo.push({name: json.dumps(config) for name, config in peers.items()})
    native = next(
        Path(lefthook.__file__).parent.glob(f"bin/*linux-{os.uname().machine.replace('aarch', 'arm')}/lefthook")
    )
    for size in (10, 2000):
        files = {f"src/p{n % 200}/m{n}.py": "VALUE = 0.5\n" for n in range(size - 1)} | {"a-evidence.md": "x\n"}
        task = box.task(f"task-{size}", files, repo, pushed=False, expected_files=["src/**"])
        commands = (
            [BIN / "anu-watcher", "--config", box.config, "preflight"],
            [BIN / "pre-commit", "run", "--hook-stage=pre-push", "--from-ref=origin/main", "--to-ref=HEAD"],
            [native, "run", "pre-push", "--no-auto-install"],
        )
        ours, pre_commit, left = medians(*(command(words, task.folder, status=1) for words in commands), runs=30)
        report(f"preflight, {size} files, against pre-commit", ours, pre_commit, 0.5)
        report(f"preflight, {size} files, against lefthook", ours, left)
