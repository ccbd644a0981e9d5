"""Judges an edit by where it is.

Changed logic in code about access, money, deletion, production or a gate is the chair's, however it is spelled. An
edit scores for how plainly its place speaks of a concern (the path, the enclosing definitions, decorators and guards,
and the changed statements themselves), and for its `Manner`. The bar is higher near a finding that the agent was told
to fix, since that finding has been judged already.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from anu_watcher.model.fix import Spot
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff import dependencies, logic
from anu_watcher.rules.diff.contracts import surface
from anu_watcher.rules.diff.logic import Manner
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.hunks import Hunk
from anu_watcher.rules.diff.reading.messages import without_prose
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import words
from anu_watcher.rules.diff.topics import Topic, topics

_TELLING = 2
_BAR = 4
_BAR_NEAR_A_FINDING = 6
_NEAR_LINES = 15
_LONG_STATEMENT = 6  # lines
_FORGETS_AN_ENTRY = re.compile(r"\.delete\(\w*(?:[iI]d|[kK]ey|[nN]ame)\)|^delete[ (]")  # of a map in memory
_ONLY_TEXT = re.compile(r"(?:^|/)(?:locales?|i18n|translations?|docs?(?=/)|res/values[\w-]*)[/.]")


@dataclass(frozen=True)
class Touch:
    """An edit to the logic of a sensitive place."""

    concern: str
    path: str
    what: str
    is_objection: bool

    @property
    def reason(self) -> Reason:
        return Reason(Code.CRITICAL7, f"{self.concern.replace('_', ' ')}: {self.what}", self.path, self.concern)

    @property
    def place(self) -> str:
        return f"{self.path} ({self.concern.replace('_', ' ')})"


def touches(diffs: Sequence[FileDiff], ordered: Sequence[Spot]) -> Iterator[Touch]:
    programs = [diff for diff in diffs if _may_hold_logic(diff)]
    for diff in programs:
        yield from _unguarded_routes(diff)
        yield from _edited_places(diff, ordered)
    yield from _dropped_checks(programs, ordered)


def _may_hold_logic(diff: FileDiff) -> bool:
    return (
        diff.language.kind != "markup" and not dependencies.is_manifest(diff.path) and not _ONLY_TEXT.search(diff.path)
    )


def _edited_places(diff: FileDiff, ordered: Sequence[Spot]) -> Iterator[Touch]:
    vacated = set(map(_position, diff.source.removed))
    for hunk in map(logic.of, diff.source_hunks):
        if not hunk.removed and not hunk.added:
            continue
        edit = _overtaken(hunk, vacated) or hunk
        manner = logic.manner(edit)
        bar = _BAR_NEAR_A_FINDING if _is_near(diff.path, edit.removed or edit.added, ordered) else _BAR
        for concern, (plainness, line) in _concerns(diff.path, edit).items():
            is_objection = manner != Manner.TIGHTENS and plainness + manner >= bar
            if plainness >= _TELLING:
                yield Touch(concern, diff.path, f"changes the logic at “{excerpt(line)}”", is_objection)


def _dropped_checks(diffs: Sequence[FileDiff], ordered: Sequence[Spot]) -> Iterator[Touch]:
    """Code that refuses bad input is a gate wherever it stands. A check that only moves, or is replaced, is kept."""
    removed = [(diff.path, statement) for diff in diffs for statement in filter(logic.is_check, diff.source.removed)]
    added = [statement.key for diff in diffs for statement in filter(logic.is_check, diff.source.added)]
    if len(removed) <= len(added):
        return
    kept = set(added)
    for path, statement in removed:
        if statement.key not in kept:
            is_objection = not _is_near(path, [statement], ordered)
            yield Touch("gate_bypass", path, f"drops the check “{excerpt(statement.text)}”", is_objection)


def _unguarded_routes(diff: FileDiff) -> Iterator[Touch]:
    """A route that only loses a middleware or a decorator has most likely lost a guard, whatever its name."""
    now = {route: statement for statement in diff.source.added for route in surface.routes(statement)}
    for old in diff.source.removed:
        for new in filter(None, map(now.get, surface.routes(old))):
            lost, gained = logic.changed_tokens(Hunk([old], [new]))
            names = [token for token in lost if token.isidentifier() and token not in ("async", "req", "res", "next")]
            if names and not gained:
                what = f"“{excerpt(old.text)}” loses {names[0]}"
                yield Touch("authentication_or_permission", diff.path, what, is_objection=True)


def _position(statement: Statement) -> tuple[str, str]:
    return statement.key, statement.parent.key if statement.parent else ""


def _overtaken(hunk: Hunk, vacated: set[tuple[str, str]]) -> Hunk | None:
    """A statement that moves up within its block escapes the one that it now precedes, as if that were removed."""
    if hunk.removed:
        return None
    moved = hunk.added[-1]
    if not moved.parent or _position(moved) not in vacated:
        return None
    siblings = moved.parent.children
    following = siblings.index(moved) + 1
    return Hunk([siblings[following]], []) if following < len(siblings) else None


def _concerns(path: str, edit: Hunk) -> dict[str, tuple[int, str]]:
    """For each concern: how plainly the edit is about it, and the line that shows it best."""
    best: dict[str, tuple[int, str]] = {}
    in_path = topics(path)
    for statements, others in ((edit.added, edit.removed), (edit.removed, edit.added)):
        kept = {line for other in others for line in other.lines}
        for statement in statements:
            changed = [line for line in statement.lines if line not in kept] or statement.lines
            quote = changed[0] if _is_long(statement) else statement.text
            for concern, plainness in _plainness(statement, in_path, _within(statement, set(changed))):
                if concern not in best or plainness > best[concern][0]:
                    best[concern] = (plainness, quote)
    return best


def _is_long(statement: Statement) -> bool:
    return len(statement.lines) > _LONG_STATEMENT


def _within(statement: Statement, changed: set[str]) -> set[Topic]:
    """What the statement speaks of. Of a long one, only the first line and those just above a change count."""
    spoken = words(" ".join(logic.spelling(statement)))
    if _FORGETS_AN_ENTRY.search(statement.code):
        spoken.discard("delete")
    if _is_long(statement):
        lines = statement.lines
        near = [" ".join(lines[max(0, index - 2) : index + 1]) for index, line in enumerate(lines) if line in changed]
        spoken &= words(" ".join([lines[0], *near]))
    return topics(" ".join(spoken))


def _plainness(statement: Statement, in_path: set[Topic], within: set[Topic]) -> Iterator[tuple[str, int]]:
    """How plainly the statement is about each concern.

    The path, the enclosing definitions and the statement each score for a telling word. Any other word, and any word of
    an enclosing guard or decorator, scores one. Those others alone are easily chance, unless they decide on a refusal.
    """
    in_names, in_guards = _around(statement)
    layers = (in_path, in_names, within)
    everything = in_guards.union(*layers)
    for concern in sorted({topic.concern for topic in everything}):
        telling = [{topic for topic in layer if topic.concern == concern and topic.is_telling} for layer in layers]
        others = {topic.stem for topic in everything.difference(*telling) if topic.concern == concern}
        if any(telling):
            yield concern, _TELLING * sum(map(bool, telling)) + min(len(others), _TELLING)
        elif logic.guards_a_refusal(statement) and any(topic.concern == concern for topic in within):
            yield concern, _TELLING
        else:
            yield concern, min(len(others) - 1, _TELLING)


def _around(statement: Statement) -> tuple[set[Topic], set[Topic]]:
    """What the enclosing definitions speak of, and what the enclosing guards and decorators do."""
    names = []
    guards = []
    for enclosing in statement.ancestors():
        guards.append(without_prose(enclosing.decorators))
        if logic.is_guard(enclosing):
            guards.append(enclosing.code)
        else:
            names.append(_without_parameters(enclosing.bare))
    return topics(" ".join(names)), topics(" ".join(guards))


def _without_parameters(header: str) -> str:
    return re.sub(r"^func \([^)]*\)", "", header[:300]).partition("(")[0]


def _is_near(path: str, statements: Sequence[Statement], ordered: Sequence[Spot]) -> bool:
    """A finding without lines is about its whole file."""
    for spot in ordered:
        if spot.path != path:
            continue
        if not spot.lines:
            return True
        first, last = spot.lines
        if any(each.span[0] <= last + _NEAR_LINES and each.span[1] >= first - _NEAR_LINES for each in statements):
            return True
    return False
