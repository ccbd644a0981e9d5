"""How much a change costs of its budget. Tests, docs, lock files, comments and formatting are free, up to a limit."""

from collections.abc import Iterator, Sequence

from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.hunks import Hunk, surplus
from anu_watcher.rules.diff.reading.statements import Statement

MAX_FREE_LINES = 2000


def source_lines(diffs: Sequence[FileDiff]) -> int:
    """Removed plus added. Of a long statement, only the lines that differ count."""
    return sum(_cost(hunk) for diff in diffs for hunk in diff.source_hunks)


def free_line_reasons(diffs: Sequence[FileDiff]) -> Iterator[Reason]:
    free = sum(diff.change.lines or 0 for diff in diffs) - source_lines(diffs)
    if free > MAX_FREE_LINES:
        detail = f"{free} lines of tests, docs, lock files, comments and formatting, and the limit is {MAX_FREE_LINES}"
        yield Reason(Code.SCOPE, detail, concern=Concern.SIZE)


def _cost(hunk: Hunk) -> int:
    removed = _lines(hunk.removed)
    added = _lines(hunk.added)
    return max(1, len(surplus(removed, added, str)) + len(surplus(added, removed, str)))


def _lines(statements: Sequence[Statement]) -> list[str]:
    """Lines of nothing but brackets are formatting."""
    return [line for statement in statements for line in statement.lines if line.strip("()[]{},; ")]
