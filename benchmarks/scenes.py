"""Large repositories and fleets, built quickly."""

import subprocess
import time

from benchmarks.measure import command, timed
from tests.support.sandbox import APP, GRANT, Repo, Sandbox, Task, git, until

# A module of ordinary size, since the judge parses what a push changes.
MODULE = APP + "".join(
    f"\n\ndef step_{n}(items):\n    kept = [i for i in items if i > {n}]\n    return kept\n" for n in range(60)
)


def sandbox(root):
    root.mkdir(exist_ok=True)
    box = Sandbox(root)
    box.configure(poll_seconds=10)
    return box


def _import(repo, commits):
    """Each commit is a branch and its files, on top of main."""
    stream = ""
    for branch, files in commits:
        stream += f"commit refs/heads/{branch}\ncommitter a <a> 1 +0000\ndata 0\nfrom {repo.head}\n"
        stream += "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.folder, input=stream.encode(), check=True)


def large_repo(root):
    repo = Repo(root, "large")
    _import(repo, [("main", {f"src/p{n % 200}/m{n}.py": f"VALUE = {n}\n" for n in range(20_000)})])
    repo.git("reset", "--quiet", "--hard")
    repo.push()
    return repo


def fleet(box, size, **keys):
    """Tasks in 20 repositories, each with a worktree and a pushed branch."""
    tasks = []
    for number in range(min(20, size)):
        repo, names = Repo(box.root, f"repo-{number}"), [f"task-{n}" for n in range(number, size, 20)]
        _import(repo, [(f"work/{name}", {"app.py": f"{MODULE}# {name}\n"}) for name in names])
        repo.git("push", "--quiet", "--all", "origin")
        for name in names:
            repo.git("worktree", "add", "--quiet", folder := box.root / "agents" / name, f"work/{name}")
            tasks.append(Task(box, repo, name, folder, f"work/{name}").hand_off(authorizations=[GRANT], **keys))
    return tasks


def start_and_judge(box):
    """The daemon, and the seconds until it had judged every task."""
    started, daemon = time.perf_counter(), box.start()
    until(lambda: all(task["checked_at"] for task in box.json("status")["tasks"]), 600, pause=0.5)
    return daemon, time.perf_counter() - started


class BareGit:
    """What any watcher must do about a push: fetch it, find the merge base, and list the changes."""

    def __init__(self, repo):
        self.remote, self.folder = repo.remote, repo.remote.with_suffix(".baseline")
        git(repo.folder, "clone", "--quiet", "--bare", "--no-local", repo.remote, self.folder)

    def judge(self, branch):
        fetch = ["git", "fetch", "--quiet", "--no-auto-gc", self.remote, f"+{branch}:{branch}", "+main:main"]
        steps = (fetch, ["git", "merge-base", "main", branch], ["git", "diff", "--name-status", f"main...{branch}"])
        return sum(timed(command(step, self.folder)) for step in steps)
