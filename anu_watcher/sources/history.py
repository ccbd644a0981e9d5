"""What the rules need to know about commits."""

import re

from anu_watcher.model.change import Change
from anu_watcher.model.merge import OwnChange
from anu_watcher.system.git import Git


class Tangled(Exception):
    """The agent's own change cannot be told from the base's."""


def fork_point(git: Git, base: str, head: str) -> str:
    """The merge base. For unrelated histories it is the empty tree, so that everything counts as new."""
    if bases := git.merge_bases(base, head):
        return bases[0]
    return git.ask("hash-object", "-t", "tree", "--stdin").text


def pr_diff(git: Git, base: str, head: str, count_lines: bool = False) -> dict[str, Change]:
    return {change.path: change for change in git.changes(fork_point(git, base, head), head, count_lines)}


def own_change(git: Git, base: str, old: str, new: str, old_fork: str | None = None) -> OwnChange:
    """`new` against a merge of `old` and the base. This sees edits inside a merge, and `merge -s ours`.

    With `old_fork`, the merge carries over only what `old` changed since that commit, as a rebase does.
    """
    forks = git.merge_bases(base, new)
    old_forks = [old_fork] if old_fork else git.merge_bases(base, old)
    if forks == old_forks:
        return OwnChange(tuple(git.changes(old, new, count_lines=True)))
    if len(forks) != 1:
        raise Tangled(f"the head has {len(forks)} merge bases with the base branch")
    merge = git.merge(old, forks[0], attributes_from=base, fork=old_fork)
    if "." in merge.conflicts:
        raise Tangled("merging the base conflicts in the layout of the tree")
    changes = git.changes(merge.tree, new, count_lines=True)
    return OwnChange(tuple(c for c in changes if c.path not in merge.conflicts), merge.conflicts, merge.tree)


def conflicts(git: Git, base: str, head: str) -> tuple[str, ...]:
    """The files in which merging the head into the base would conflict."""
    if git.merge_bases(base, head) in ([base], [head]):
        return ()
    return git.merge(head, base, attributes_from=base).conflicts


def paths_touched(git: Git, base: str, old: str, new: str) -> set[str]:
    """By any commit between the two, even if a later one undid it."""
    listing = git.ask("log", "--format=", "--name-only", "--no-renames", "-z", new, f"^{old}", f"^{base}")
    return set(filter(None, listing.text.split("\0")))


def touches(git: Git, old: str, new: str, path: str, lines: tuple[int, int]) -> bool:
    """Whether the file changed at or right beside these lines of `old`."""
    patch = git.ask("diff-tree", "-p", "-U0", "--no-renames", old, new, "--", path).output
    for start, length in re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", patch):
        first = int(start)
        size = int(length or 1)
        last = first + size - 1 if size else first + 1  # an insertion lies between two lines
        if first <= lines[1] and last >= lines[0]:
            return True
    return False
