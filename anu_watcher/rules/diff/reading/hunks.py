"""Compares two versions' statements."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from anu_watcher.rules.diff.reading.statements import Statement

T = TypeVar("T")
_MAX_PAIRS = 250_000  # aligning takes quadratic time, so longer runs are compared without regard to order


class Hunk(NamedTuple):
    """Neighbouring statements that were removed, and those that stand in their place."""

    removed: list[Statement]
    added: list[Statement]


class _Mark(NamedTuple):
    """Where a statement starts or ends. An end that moves shows that a condition now covers more, or less."""

    statement: Statement
    is_end: bool


def compare(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[Hunk]:
    for removed, added in _gaps(old, new, lambda statement: statement.source):
        if [each.key for each in removed] == [each.key for each in added]:
            for before, after in zip(removed, added, strict=True):
                yield from compare(before.children, after.children)
        else:
            yield from _compare_flat(removed, added)


def surplus(items: Iterable[T], others: Iterable[T], identity: Callable[[T], Hashable]) -> list[T]:
    """The items that are left when each of the others has cancelled one like it."""
    spare = Counter(map(identity, others))
    left = []
    for item in items:
        key = identity(item)
        spare[key] -= 1
        if spare[key] < 0:
            left.append(item)
    return left


def _compare_flat(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[Hunk]:
    seen: set[Statement] = set()

    def unseen(marks: Sequence[_Mark]) -> list[Statement]:
        statements = list(dict.fromkeys(mark.statement for mark in marks if mark.statement not in seen))
        seen.update(statements)
        return statements

    for removed, added in _gaps(_marks(old), _marks(new), lambda mark: (mark.statement.key, mark.is_end)):
        hunk = Hunk(unseen(removed), unseen(added))
        if hunk.removed or hunk.added:
            yield hunk


def _marks(statements: Sequence[Statement]) -> list[_Mark]:
    marks = []
    pending = [_Mark(statement, is_end=False) for statement in reversed(statements)]
    while pending:
        mark = pending.pop()
        marks.append(mark)
        if not mark.is_end and mark.statement.children:
            pending.append(_Mark(mark.statement, is_end=True))
            pending += [_Mark(child, is_end=False) for child in reversed(mark.statement.children)]
    return marks


def _gaps(
    old: Sequence[T], new: Sequence[T], identity: Callable[[T], Hashable]
) -> Iterator[tuple[Sequence[T], Sequence[T]]]:
    """The runs of each sequence that have no match in the other."""
    old_keys = [identity(item) for item in old]
    new_keys = [identity(item) for item in new]
    start = shared_start(old_keys, new_keys)
    end = shared_start(old_keys[start:][::-1], new_keys[start:][::-1])
    old_middle = slice(start, len(old) - end)
    new_middle = slice(start, len(new) - end)
    old = old[old_middle]
    new = new[new_middle]
    if len(old) * len(new) > _MAX_PAIRS:
        # With nothing left over, only the order has changed, and that must not pass for no change.
        left = surplus(old, new, identity), surplus(new, old, identity)
        yield left if any(left) else (old, new)
        return
    matcher = SequenceMatcher(None, old_keys[old_middle], new_keys[new_middle])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield old[old_start:old_end], new[new_start:new_end]


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items the two sequences start with alike."""
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))
