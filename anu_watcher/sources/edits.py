"""Reads a change's files from a repository, and puts them before the diff judge."""

import re
import sys
from collections.abc import Collection, Sequence

from anu_watcher.model.change import ABSENT, Change, Edit
from anu_watcher.model.errors import TooLarge
from anu_watcher.model.fix import FixContext, JudgedFix
from anu_watcher.model.text import to_text
from anu_watcher.rules.diff.judge import Judge, uses
from anu_watcher.system.files import MIB
from anu_watcher.system.git import Git

MAX_JUDGED_FILES = 200
MAX_JUDGED_BYTES = 2 * MIB


def judge_fix(git: Git, judge: Judge, changes: Sequence[Change], context: FixContext) -> JudgedFix:
    """All that the content of these changes says against them. Their paths and the budget are Rule 2's to check."""
    judgement = judge.edits(with_text(git, changes), sys.maxsize)
    objections = judgement.given(in_use(git, context.start, judgement.if_new))
    return JudgedFix(tuple(objections), lines=sum(change.lines or 0 for change in changes))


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
