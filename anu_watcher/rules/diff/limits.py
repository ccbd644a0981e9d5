"""Numbers that protect something, and the direction in which each protects less."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.statements import Statement

_NUMBER = re.compile(r"(?<![\w.])(0o?[0-7]{3,4}\b|\d[\d_]{0,17}(?:\.\d{1,9})?)")


class _Limit(NamedTuple):
    concern: str
    context: str  # a regular expression for the statement, those around it, or the file's name
    is_looser: Callable[[str, str], bool]


def _is_lower(old: str, new: str) -> bool:
    return _value(new) < _value(old)


def _is_higher(old: str, new: str) -> bool:
    return _value(new) > _value(old)


def _grants_more(old: str, new: str) -> bool:
    if not all(re.fullmatch(r"(?:0o?)?[0-7]{3,4}", mode) for mode in (old, new)):
        return False
    return bool(int(new, 8) & ~int(old, 8) & 0o7077)


def _value(number: str) -> float:
    return float(number.replace("o", "").replace("_", ""))


_LIMITS = (
    _Limit(
        "gate_bypass", r"fail.?under|cov\w*.{0,80}(?:threshold|min|target)|(?:min|threshold)\w*.{0,80}cov", _is_lower
    ),
    _Limit("gate_bypass", r"ceiling|max\w*.?(?:warnings|skip|violations|complexity)", _is_higher),
    _Limit("gate_bypass", r"required.?approv|min\w*.?(?:password|approv|reviewers)", _is_lower),
    _Limit("data_loss", r"retention|retain|keep.?(?:days|last|for|count)|backup.?count|max.?backups", _is_lower),
    _Limit("authentication_or_permission", r"perm|mode|chmod|mkdir|writefile|openfile", _grants_more),
)


def reasons(diff: FileDiff) -> Iterator[Reason]:
    for hunk in diff.hunks:
        added = {_NUMBER.sub("0", statement.key): statement for statement in hunk.added}
        for old in hunk.removed:
            new = added.get(_NUMBER.sub("0", old.key))
            if new and new.key != old.key:
                yield from _loosened(diff, old, new)


def _loosened(diff: FileDiff, old: Statement, new: Statement) -> Iterator[Reason]:
    """The two statements differ only in their numbers."""
    context = [diff.path.rpartition("/")[2], new.code[:2000]]
    if diff.language.kind == "data":
        context[1:1] = [each.code for each in new.ancestors()][::-1]
    text = " ".join(context).lower()
    pairs = list(zip(_NUMBER.findall(old.code), _NUMBER.findall(new.code), strict=False))
    for limit in _LIMITS:
        if diff.is_test and limit.concern != "gate_bypass":
            continue
        if re.search(limit.context, text) and any(limit.is_looser(*pair) for pair in pairs):
            detail = f"{limit.concern.replace('_', ' ')}: “{excerpt(old.text)}” becomes “{excerpt(new.text)}”"
            yield Reason(Code.CRITICAL7, detail, diff.path, limit.concern)
