"""The push guard, against pre-commit and lefthook refusing the same path."""

import json
import os
import re
from pathlib import Path

import lefthook

from benchmarks import scenes
from benchmarks.measure import BIN, command, medians, report
from tests.support.sandbox import GRANT

PRE_COMMIT = {"id": "leak", "name": "leak", "entry": "a leak", "language": "fail", "files": r"-evidence\.md$"}
LEFTHOOK = {"files": "git diff --name-only origin/main...HEAD", "glob": "*-evidence.md", "run": "false {files}"}


def history(length):
    step = {"from": "a" * 40, "to": "b" * 40, "at": "2027-01-02T09:00:00Z", "authority": "EXCEPTIONAL_OWNER_TRIGGER"}
    return {"head_sha_history": [step] * length, "authorizations": [GRANT | {"expires_at": "2037-01-01T00:00:00Z"}]}


def native_lefthook():
    machine = os.uname().machine.replace("aarch", "arm")
    return next(Path(lefthook.__file__).parent.glob(f"bin/*linux-{machine}/lefthook"))


def compare(box, repo, name, size, **keys):
    files = {f"src/p{n % 200}/m{n}.py": "VALUE = 0.5\n" for n in range(size - 1)}
    files["a-evidence.md"] = "x\n"
    task = box.task(re.sub(r"\W+", "-", name), files, repo, pushed=False, expected_files=["src/**"], **keys)
    commands = (
        [BIN / "anu-watcher", "--config", box.config, "preflight"],
        [BIN / "pre-commit", "run", "--hook-stage=pre-push", "--from-ref=origin/main", "--to-ref=HEAD"],
        [native_lefthook(), "run", "pre-push", "--no-auto-install"],
    )
    ours, pre_commit, native = medians(*(command(words, task.folder, status=1) for words in commands), runs=30)
    report(f"preflight, {name}, against pre-commit", ours, pre_commit, 0.5)
    report(f"preflight, {name}, against lefthook", ours, native)


def run(root):
    os.environ["PRE_COMMIT_HOME"] = str(root / "pre-commit")
    box = scenes.sandbox(root)
    repo = scenes.large_repo(root)
    peers = {
        ".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [PRE_COMMIT]}]},
        "lefthook.yml": {"pre-push": {"commands": {"leak": LEFTHOOK}}},
    }
    repo.push({name: json.dumps(config) for name, config in peers.items()})
    compare(box, repo, "10 files", 10)
    compare(box, repo, "2,000 files", 2000)
    compare(box, repo, "1,000 advances", 10, **history(1000))
