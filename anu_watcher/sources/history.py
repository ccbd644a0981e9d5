"""What the rules need to know about commits, asked of a mirror."""

import re

from anu_watcher.model.change import Change
from anu_watcher.system.git import Git


class Tangled(Exception):
    """The agent's own change cannot be told from the base's."""


def fork_point(git: Git, base: str, head: str) -> str:
    """The merge base. For unrelated histories it is the empty tree, so that everything counts as new."""
    return next(iter(git.merge_bases(base, head)), None) or git.ask("hash-object", "-w", "-t", "tree", "--stdin").text


def pr_diff(git: Git, base: str, head: str) -> dict[str, Change]:
    return {change.path: change for change in git.changes(fork_point(git, base, head), head)}


def merges_base(git: Git, base: str, old: str, new: str) -> bool:
    return git.merge_bases(base, old) != git.merge_bases(base, new)


def own_change(git: Git, base: str, old: str, new: str) -> list[Change]:
    """`new` against a clean merge of `old` and the base. This sees edits inside a merge, and `merge -s ours`."""
    if merges_base(git, base, old, new):
        if len(bases := git.merge_bases(base, new)) != 1:
            raise Tangled(f"the head has {len(bases)} merge bases with the base branch")
        merge = git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", old, bases[0], fine=(0, 1))
        old, *conflicts = merge.text.split("\n")
        if merge.status:
            raise Tangled(f"merging the base conflicts in {', '.join(conflicts) or 'the tree'}")
    return git.changes(old, new, count_lines=True)


def paths_touched(git: Git, base: str, old: str, new: str) -> set[str]:
    """By any commit between the two, even if a later one undid it."""
    listing = git.ask("log", "--format=", "--name-only", "--no-renames", "-z", new, f"^{old}", f"^{base}")
    return set(filter(None, listing.text.split("\0")))


def same_diff(git: Git, base: str, one: str, other: str) -> bool:
    """Whether two heads make the same edits to their bases, wherever the lines now lie."""

    def edits(head: str) -> bytes:
        patch = git.ask("diff-tree", "-p", "-U0", "--binary", "--no-renames", fork_point(git, base, head), head).output
        return re.sub(rb"(?m)^(index |@@ ).*", b"", patch)

    return edits(one) == edits(other)


def touches(git: Git, old: str, new: str, path: str, lines: tuple[int, int] | None) -> bool:
    """Whether the file changed at or right beside these lines of `old`."""
    patch = git.ask("diff-tree", "-p", "-U0", "--no-renames", old, new, "--", path).output
    if not lines:
        return bool(patch)
    for start, length in re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", patch):
        first, size = int(start), int(length or 1)
        if first <= lines[1] and (first + size - 1 if size else first + 1) >= lines[0]:
            return True
    return False
