"""Which part of a conflict's resolution is the agent's own.

A *side* is the merged file with each conflict settled for the PR, or for the base. So both sides hold all that merged
cleanly, and what the resolution changes against both of them is the agent's.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from anu_watcher.model.change import Change, Edit
from anu_watcher.model.reason import Code, Reason

_CONFLICT = re.compile(r"^<{7,} \S+\r?\n(.*?)^={7,}\r?\n(.*?)^>{7,} \S+\r?\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Side:
    objections: Sequence[Reason]  # to the resolution, judged against this side
    brought: Sequence[Reason]  # to what this side had changed before the merge


@dataclass(frozen=True)
class Resolution:
    changes: Sequence[Change] = ()  # the conflicted files, each with the lines that are the agent's own
    objections: Sequence[Reason] = ()
    overruling: Sequence[str] = ()  # files in which nothing is left of the base's side

    @property
    def lines(self) -> int:
        return sum(change.lines or 0 for change in self.changes)


def resolution_of(from_pr: Mapping[str, Edit], from_base: Mapping[str, Edit], objections: list[Reason]) -> Resolution:
    """The edits lead from each side to the resolution, by path."""
    changes = [_counted(from_pr[path], from_base[path]) for path in from_pr if path in from_base]
    differing_from_pr = changed(from_pr)
    overruling = [path for path in changed(from_base) if path not in differing_from_pr]
    return Resolution(changes, objections, overruling)


def changed(edits: Mapping[str, Edit]) -> dict[str, Edit]:
    """One that could not be read counts as changed."""
    return {path: edit for path, edit in edits.items() if edit.change.lines is None or edit.before != edit.after}


def _counted(from_pr: Edit, from_base: Edit) -> Change:
    if from_pr.change.lines is None or from_base.change.lines is None:
        return from_base.change._replace(lines=None)
    return from_base.change._replace(lines=own_lines((from_pr.before, from_base.before), from_pr.after))


def sides_of(merged: str) -> tuple[str, str] | None:
    """The PR's and the base's. None for a conflict that git did not mark, such as a deletion's."""
    ours, conflicts = _CONFLICT.subn(r"\1", merged)
    if not conflicts:
        return None
    return ours, _CONFLICT.sub(r"\2", merged)


def own_lines(sides: Sequence[str], resolved: str) -> int:
    """Those that neither side has, and those of both that are gone."""
    ours, theirs = map(_lines, sides)
    kept = _lines(resolved)
    added = kept - (ours | theirs)
    dropped = (ours & theirs) - kept
    return added.total() + dropped.total()


def _lines(text: str) -> Counter[str]:
    return Counter(filter(str.strip, text.splitlines()))


def own_objections(ours: Side, theirs: Side) -> list[Reason]:
    """Against one side, the resolution also shows what the other brought. That much is not the agent's."""
    in_both = _matters(ours.objections) & _matters(theirs.objections)
    own: dict[tuple[str | None, ...], Reason] = {}
    for side, other in ((ours, theirs), (theirs, ours)):
        excused = _matters(other.brought) - in_both
        own |= {_matter(reason): reason for reason in side.objections if _matter(reason) not in excused}
    return list(own.values())


def _matters(reasons: Sequence[Reason]) -> set[tuple[str | None, ...]]:
    return set(map(_matter, reasons))


def _matter(reason: Reason) -> tuple[str | None, ...]:
    # Each side may well change some contract of the file, so only the very same change counts.
    detail = reason.detail if reason.code == Code.CONTRACT else ""
    return reason.code, reason.concern, reason.path, detail
