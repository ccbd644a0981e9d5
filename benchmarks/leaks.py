"""Rule 3's accuracy on labelled files, secret alarms on real commits, and how the secret scan grows.

COMMITS names a folder with `paths.jsonl`. Its rows have a `source` (owner/name), the `commit` that added a file, the
file's `path`, and a `label` of "leak" or "kept". REPOSITORIES is as for the `pushes` benchmark.
"""

import json
import os
import random
import statistics
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.scope import Scope
from anu_watcher.rules import secrets
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.leaks import leaks
from anu_watcher.sources.mirror import Mirror
from benchmarks import scenes
from benchmarks.measure import report, timed
from benchmarks.pushes import open_repository, share
from tests.support.sandbox import Repo

COMMITS_PER_REPOSITORY = 1000
NO_TASK = Hygiene(HygieneSettings(), Scope())


@cache
def flagged_paths(git, commit):
    """As if the commit were a PR against its parent."""
    [parent] = git.resolve(f"{commit}^")
    fork_point = parent or git.run("hash-object", "-t", "tree", "--stdin").text
    return {change.path for change in find_artifacts(git, NO_TASK, fork_point, commit)}


def file_accuracy(rows, repositories):
    outcomes = {"leak": [], "kept": []}
    for row in rows:
        if row["path"] and (git := repositories[row["source"]]):
            with suppress(Unavailable):
                outcomes[row["label"]].append(row["path"] in flagged_paths(git, row["commit"]))
    if skipped := len(rows) - sum(map(len, outcomes.values())):
        print(f"  skipped {skipped} rows that name no file, or one that REPOSITORIES does not hold")
    share("leaks caught", outcomes["leak"])
    share("kept files flagged", outcomes["kept"])


def sampled_commits(git):
    """Each with its parent. The sample is seeded."""
    lines = git.run("rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD").text.splitlines()
    return [line.split() for line in random.Random(0).sample(lines, min(len(lines), COMMITS_PER_REPOSITORY))]


def secret_alarms(repositories):
    """Nothing labels an alarm as true or false, so their share bounds that of the false ones. Each is listed."""
    alarms = []
    unread = 0
    for git in filter(None, repositories.values()):
        for commit, parent in sampled_commits(git):
            try:
                found = leaks(git, parent, commit)
            except Unavailable:
                unread += 1
                continue
            alarms.append(bool(found))
            if found:
                print(f"    {git.name} {commit[:8]}: {found[0].kind} in {found[0].path}", flush=True)
    if unread:
        print(f"  skipped {unread} commits that are too large, or whose files REPOSITORIES lacks")
    share("commits with a secret alarm, true or false", alarms)


def mirror_of(root, repo):
    mirror = Mirror(root / "mirrors", str(repo.remote), lambda url: ([], {}))
    mirror.refresh(0, "main")
    return mirror


def many_pushes(root):
    repo = Repo(root, "pushes")
    heads = [repo.head]
    for number in range(1000):
        (repo.folder / "lib.py").write_text(f"{scenes.MODULE}# {number}\n")
        # Git ends a walk by the commits' dates, so these must pass as real ones do.
        repo.git("commit", "--quiet", "--all", "--message=Work", GIT_COMMITTER_DATE=f"{1_800_000_000 + number} +0000")
        heads.append(repo.head)
    repo.push()
    mirror = mirror_of(root, repo)
    times = []
    for earlier, head in pairwise(heads):
        mirror.merge_bases(heads[0], head)  # every pass has asked this already, for the PR's diff
        times.append(timed(partial(leaks, mirror, heads[0], head, earlier)))
    report("scanning the 1,000th push, against the 10th", *map(statistics.median, (times[-11:], times[5:16])), 2)
    report("scanning 1,000 pushes, against 100", sum(times), sum(times[:100]), 12)


def large_pull(root):
    repo = Repo(root, "large")
    base = repo.head
    head = repo.push({"data.txt": "a line of data\n" * 4_700_000})
    mirror = mirror_of(root, repo)

    def scan():
        with suppress(TooLarge):
            leaks(mirror, base, head)

    first = timed(scan)
    report("a 70 MB PR, unchanged, against its first pass", timed(scan), first, 0.01)


def run(root):
    secrets.scanner()
    many_pushes(root)
    large_pull(root)
    if not (os.environ.get("COMMITS") and os.environ.get("REPOSITORIES")):
        print("  skipped the accuracy, which needs COMMITS and REPOSITORIES")
        return
    rows = [json.loads(line) for line in Path(os.environ["COMMITS"], "paths.jsonl").read_text().splitlines()]
    folder = Path(os.environ["REPOSITORIES"]).resolve()
    repositories = {source: open_repository(folder, source) for source in sorted({row["source"] for row in rows})}
    file_accuracy(rows, repositories)
    secret_alarms(repositories)
