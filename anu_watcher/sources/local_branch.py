"""Rule 3 on a worktree's commits, where there is no PR yet to say what the base is."""

from collections.abc import Sequence
from typing import NamedTuple

from anu_watcher.model.change import Change
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.worktree import Worktree

_ADVICE = "Fetch the base, or name it with --base or the handoff's base_branch"
_MOST_PARENTS = 10


class Comparison(NamedTuple):
    fork_point: str
    head: str
    artifacts: dict[Change, str]


def likely_bases(base_branch: str | None, remote: str) -> list[str]:
    """The refs that may stand for the base, best first."""
    branches = [base_branch] if base_branch else ["HEAD", "main", "master"]
    remotes = dict.fromkeys((remote, "origin"))
    tracking = [f"refs/remotes/{each}/{branch}" for each in remotes for branch in branches]
    return [*tracking, *(f"refs/heads/{branch}" for branch in branches)]


def compare_with_named(worktree: Worktree, hygiene: Hygiene, tip: str, base: str) -> Comparison:
    """The base may also be a tree, such as the empty one, against which every file is new."""
    head, (commit, tree) = _resolve(worktree, tip, [f"{base}^{{commit}}", f"{base}^{{tree}}"])
    if commit:
        return _compare(worktree, hygiene, _fork_point(worktree, commit, head), head)
    if tree:
        return _compare(worktree, hygiene, tree, head)
    raise InputError(f"{base} names no commit in {worktree.top}", field="--base")


def compare_with_first(worktree: Worktree, hygiene: Hygiene, tip: str, bases: Sequence[str]) -> Comparison:
    """Against the first of the bases that exists."""
    head, commits = _resolve(worktree, tip, [f"{base}^{{commit}}" for base in bases])
    commit = next(filter(None, commits), None)
    if not commit:
        raise Unavailable(worktree.name, f"it has no {bases[0]} to compare with", _ADVICE)
    return _compare(worktree, hygiene, _fork_point(worktree, commit, head), head)


def without_inherited(worktree: Worktree, hygiene: Hygiene, comparison: Comparison, branch: str) -> Comparison:
    """Leaves out what came from another pushed branch, on which this one may be stacked."""
    if not comparison.artifacts:
        return comparison
    others = ("--not", f"--exclude=*/{branch}", "--remotes")
    own = worktree.run("rev-list", "--boundary", comparison.head, *others, "--").text.split()
    if not own:
        return comparison._replace(artifacts={})
    parents = [line.removeprefix("-") for line in own if line.startswith("-")][:_MOST_PARENTS]
    views = [*(_compare(worktree, hygiene, parent, comparison.head) for parent in parents), comparison]
    in_all = set.intersection(*({change.path for change in view.artifacts} for view in views))
    nearest = min(views, key=lambda view: len(view.artifacts))
    return nearest._replace(artifacts={each: why for each, why in nearest.artifacts.items() if each.path in in_all})


def _resolve(worktree: Worktree, tip: str, others: Sequence[str]) -> tuple[str, list[str | None]]:
    if not all(name.isprintable() for name in (tip, *others)):
        raise InputError("a ref's name cannot hold control characters")
    head, *found = worktree.resolve(f"{tip}^{{commit}}", *others)
    if not head:
        raise InputError(f"{tip} names no commit in {worktree.top}", field="--head")
    return head, found


def _fork_point(worktree: Worktree, base: str, head: str) -> str:
    shared = worktree.merge_bases(base, head)
    if not shared:
        raise Unavailable(worktree.name, "it shares no history with its base, or is a shallow clone", _ADVICE)
    return shared[0]


def _compare(worktree: Worktree, hygiene: Hygiene, fork_point: str, head: str) -> Comparison:
    return Comparison(fork_point, head, find_artifacts(worktree, hygiene, fork_point, head))
