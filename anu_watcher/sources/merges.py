"""Whether, and how, a base branch took in a head, where no forge says so."""

from collections.abc import Iterator
from typing import NamedTuple

from anu_watcher.system.git import Git

_MOST_PATHS = 200  # of a PR, by which the base's commits are searched
_MOST_CANDIDATES = 32  # each costs a merge


class _Commit(NamedTuple):
    id: str
    tree: str
    parent: str
    paths: set[str]


def is_on_mainline(git: Git, commit: str, base: str) -> bool:
    """For an ancestor of the base: whether first parents alone lead to it."""
    newer = git.ask("rev-list", "--first-parent", "--parents", base, f"^{commit}").text
    if not newer:
        return True
    _, *parents_of_oldest = newer.rpartition("\n")[2].split()
    return parents_of_oldest[:1] == [commit]


def merged_head(git: Git, last_seen: str, base: str) -> str:
    """The head that was merged. The branch may have been pushed again, merged and deleted between two polls."""
    descendants = {last_seen, *git.ask("rev-list", "--ancestry-path", f"{last_seen}..{base}").text.split()}
    mainline = git.ask("rev-list", "--first-parent", "--parents", f"{last_seen}..{base}").text
    for line in mainline.splitlines():
        parents = line.split()[1:]
        for merged in parents[1:]:
            if merged in descendants and parents[0] not in descendants:
                return merged
    return last_seen


def was_squashed(git: Git, head: str, base: str) -> bool:
    """Whether the base took in exactly the head's change, as one new commit or as a copy of each of its commits.

    The proof is a commit of the base whose tree is what merging the head would have given at that point.
    It holds whatever the base did later, and fails for a head that has more in it, or less.
    """
    forks = git.merge_bases(base, head)
    if len(forks) != 1 or forks == [base]:
        return False
    paths = [change.path for change in git.changes(forks[0], head)]
    if not paths:
        return False
    searched = paths[:_MOST_PATHS]
    commits = {commit.id: commit for commit in _touching(git, forks[0], base, searched)}
    if not {path for commit in commits.values() for path in commit.paths}.issuperset(searched):
        return False
    own_commits = int(git.ask("rev-list", "--count", "--no-merges", f"{forks[0]}..{head}").text)
    own_paths = set(paths)
    candidates = [commit for commit in commits.values() if commit.paths <= own_paths]
    for commit in candidates[:_MOST_CANDIDATES]:
        for before in {commit.parent, _ancestor(commits, commit, own_commits)}:
            if git.merge(before, head, base) == (commit.tree, ()):
                return True
    return False


def _touching(git: Git, fork: str, base: str, paths: list[str]) -> Iterator[_Commit]:
    """The base's own commits since the fork that change any of these paths, newest first."""
    flags = ("--first-parent", "--min-parents=1", "--full-diff", "--name-only", "--no-renames", "-z")
    # A path is never empty, so two NULs in a row can only begin a commit.
    log = git.ask("log", "--format=%x00%H %T %P", *flags, f"{fork}..{base}", "--", *paths).text
    for entry in filter(None, log.strip("\0").split("\0\0")):
        header, _, names = entry.partition("\0\n")
        commit, tree, parent, *_ = header.split()
        yield _Commit(commit, tree, parent, set(names.split("\0")))


def _ancestor(commits: dict[str, _Commit], commit: _Commit, steps: int) -> str:
    """The commit that many first parents back, or fewer if the way leaves `commits`."""
    found = commit.parent
    for _ in range(steps - 1):
        if found not in commits:
            break
        found = commits[found].parent
    return found
