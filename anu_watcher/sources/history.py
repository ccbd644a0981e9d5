"""What the rules need to know about commits, asked of a mirror."""

import re
from collections.abc import Collection, Sequence

from anu_watcher.model.change import ABSENT, Change, Edit
from anu_watcher.model.errors import TooLarge
from anu_watcher.model.text import to_text
from anu_watcher.rules.diff.judge import uses
from anu_watcher.system.files import MIB
from anu_watcher.system.git import Git

MAX_JUDGED_FILES = 200
MAX_JUDGED_BYTES = 2 * MIB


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


def with_text(git: Git, changes: Sequence[Change]) -> list[Edit]:
    """What is too large to read comes back marked like a binary."""
    readable = [
        c for c in changes[:MAX_JUDGED_FILES] if c.lines is not None and "160000" not in (c.old_mode, c.new_mode)
    ]
    sides = [(c.old_mode, c.old_blob) for c in readable] + [(c.new_mode, c.new_blob) for c in readable]
    texts: dict[str, str | None] = {blob: "" for mode, blob in sides if mode == ABSENT}
    blobs = [blob for mode, blob in sides if mode != ABSENT]
    texts |= zip(blobs, _contents(git, blobs), strict=True)
    edits = []
    for change in changes:
        before, after = texts.get(change.old_blob), texts.get(change.new_blob)
        edits.append(
            Edit(change._replace(lines=None)) if before is None or after is None else Edit(change, before, after)
        )
    return edits


def file_at(git: Git, commit: str, path: str) -> str:
    return (_contents(git, [f"{commit}:{path}"])[0] or "") if path.isprintable() else ""


def _contents(git: Git, names: Sequence[str]) -> list[str | None]:
    try:
        output = git.ask("cat-file", "--batch", stdin="".join(f"{name}\n" for name in names)).output if names else b""
    except TooLarge:
        return [None] * len(names)
    texts: list[str | None] = []
    position = 0
    for _ in names:
        end = output.index(b"\n", position)
        found = re.fullmatch(rb"\w+ (\w+) (\d+)", output[position:end])
        size = int(found[2]) if found else -1
        is_text = found and found[1] == b"blob" and size <= MAX_JUDGED_BYTES
        texts.append(to_text(output[end + 1 : end + 1 + size]) if is_text else None)
        position = end + size + 2
    return texts


def in_use(git: Git, commit: str, names: Collection[str]) -> set[str]:
    """Which of these credentials and packages the commit's code already uses."""
    if not names:
        return set()
    patterns = [word for name in sorted(names) for word in ("-e", name)]
    found = git.ask("grep", "-I", "-z", "-w", "-F", "--max-count=20", *patterns, commit, fine=(0, 1)).text
    lines = [line.removeprefix(f"{commit}:").partition("\0") for line in found.split("\n")]
    return {name for name in names if any(name in line and uses(name, path, line[:2000]) for path, _, line in lines)}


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
