"""What a push costs the mirror as the remote's branches, and the PR's commits, grow. And what a sweep costs it."""

import resource
import statistics
import subprocess
import time

from anu_watcher.forges.plain_git import PlainGit
from anu_watcher.model.pull import Target
from anu_watcher.sources.mirror import Mirror
from benchmarks import scenes
from benchmarks.measure import Arrivals, report, timed
from tests.support.sandbox import APP, GRANT, git

PUSHES = 30
SWEEPS = 30


def run(root):
    few, many = (_with_branches(root / f"local-{size}", size) for size in (10, 10_000))
    report("push to marker, 10,000 branches, against 10: local remote", *_push_to_marker(many, few), 2)
    few, many = (_over_ssh(_with_branches(root / f"ssh-{size}", size)) for size in (10, 10_000))
    report("the same by git's SSH protocol, with the remote's refs packed", *_push_to_marker(many, few), 2)

    short, long = (_with_pushes(root / f"pushes-{size}", size) for size in (10, 1000))
    turns = [(short(), long()) for _ in range(PUSHES)]
    short_time, long_time = map(statistics.median, zip(*turns, strict=True))
    report("the mirror's work on a PR's 1,000th push, against its 10th", long_time, short_time, 2)

    task = _with_branches(root / "idle", 50)
    report("CPU for a sweep of a quiet remote on this machine", _sweep_cpu(task, str(task.repo.remote)))
    report("the same by ls-remote, as for any URL, its server included", _sweep_cpu(task, task.repo.remote.as_uri()))


def _with_branches(root, branches):
    """A task whose remote has this many other branches, each with a commit of its own, in the same folder of refs."""
    task = scenes.sandbox(root).task(authorizations=[GRANT])
    base = task.repo.head
    commits = (
        f"commit refs/heads/work/task-{number + 2}\ncommitter a <a> {number} +0000\ndata 0\nfrom {base}\n"
        for number in range(branches)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=task.repo.remote, input="".join(commits).encode(), check=True)
    return task


def _over_ssh(task):
    """A script stands in for ssh, so there is no network. The refs are packed, as a server keeps them."""
    git(task.repo.remote, "pack-refs", "--all")
    ssh = task.box.script("ssh", 'for command; do :; done; exec sh -c "$command"')
    task.box.env |= {"GIT_SSH_COMMAND": ssh, "GIT_SSH_VARIANT": "ssh"}
    task.amend(remote=f"host:{task.repo.remote}")
    return task


def _push(task):
    task.push({"app.py": APP.replace("items[0]", f"items[{time.time_ns()} % 1]")})


def _push_to_marker(*tasks):
    """The median for each task, under a daemon of its own. They push in turns."""
    try:
        for task in tasks:
            scenes.start_and_judge(task.box)
        arrivals = {task: Arrivals(task.box.memory / "events") for task in tasks}
        times = {task: [] for task in tasks}
        for _ in range(PUSHES):
            for task in tasks:
                _push(task)
                pushed = time.perf_counter()
                times[task].append(arrivals[task].next("HEAD_ADVANCED") - pushed)
                time.sleep(0.05)
        return [statistics.median(times[task]) for task in tasks]
    finally:
        for task in tasks:
            task.box.close()


def _with_pushes(root, pushes):
    """Makes this many pushes, each fetched on its own. Returns a function that makes one more, and times it."""
    task = scenes.sandbox(root).task()
    mirror = _mirror(task, str(task.repo.remote))
    first = mirror.tip(task.branch, time.monotonic())
    task.repo.push({"lib.py": "LIMIT = 2\n"})

    def read_push():
        old = mirror.tips[task.branch]
        pull = PlainGit(mirror).observe(Target(task.id, mirror.remote, task.branch), time.monotonic()).pull
        assert mirror.is_ancestor(old, pull.head)
        assert mirror.is_ancestor(first, pull.head)
        assert mirror.changes(old, pull.head)
        assert not mirror.merge(pull.head, pull.base, pull.base).conflicts

    def push():
        _push(task)
        return timed(read_push)

    for _ in range(pushes):
        push()
    return push


def _sweep_cpu(task, remote):
    forge = PlainGit(_mirror(task, remote))
    targets = [Target(f"task-{number}", remote, f"work/task-{number + 2}") for number in range(50)]
    time.sleep(2.1)  # until the remote counts as quiet
    forge.sweep(targets)
    before = _cpu_seconds()
    for _ in range(SWEEPS):
        forge.sweep(targets)
    return (_cpu_seconds() - before) / SWEEPS


def _cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _mirror(task, remote):
    return Mirror(task.box.root / "mirrors", remote, lambda url: ([], {}))
