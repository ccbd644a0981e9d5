"""Judges an edit by where it is. Changed logic in code about access, money, deletion, production or a gate is the
chair's, however it is spelled.

An edit scores for how plainly its place speaks of a concern (the path, the enclosing definitions, decorators and
guards, and the changed statements themselves), and for how it changes the logic there. The bar is higher near a
finding that the agent was told to fix, since that finding has been judged already.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from anu_watcher.model.fix import Spot
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff import dependencies
from anu_watcher.rules.diff.contracts import surface
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.hunks import Hunk, surplus
from anu_watcher.rules.diff.reading.messages import only_speaks, without_prose
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import tokens, words
from anu_watcher.rules.diff.topics import SUGGESTIVE, TELLING, topics

_BAR = 4
_BAR_NEAR_A_FINDING = 6
_NEAR_LINES = 15
_FEW_TOKENS = 8
_LONG_STATEMENT = 6  # lines

_IMPORT = re.compile(r"(?:import|from|(?:pub )?use|using|package|require|export (?:type )?[{*])[ (]|.* = require\(")
_DEFINITION = re.compile(r"(?:[a-z()]+ ){0,4}(?:def|func|fn|fun|function|class|struct|interface|type|impl|enum)\b")
_BRACKET = re.compile(r"(?:try|else|finally|begin|do)\W*")
_GUARD = re.compile(r"(?:\} ?)?(?:else )?(?:if|elif|elsif|unless|guard|when|case|while)\b|.* (?:if|unless) ")
_REJECTS = re.compile(
    r"(?:raise|throw|abort|die|panic|bail|exit [1-9]|return [1-9])\b|.*\b(?:raise|throw)_?\w*[ (]"
    r"|return .*(?:\b[fF]alse\b|\b[eE]rr|Error|\b40[13]\b)"
)
_REFUSES = re.compile(r"(?:raise|throw|abort|bail!|die|exit [1-9])|return .*(?:\bErr|Errorf|errors\.New|\b4\d\d\b)")
_VALIDATES = re.compile(r"(?<![a-zA-Z])(?:[vV]alidate|[vV]erify|[eE]nforce)\w*\(")
_ON_ERROR = re.compile(r"\berr != nil")
_LETS_THROUGH = re.compile(
    r"(?:return(?: (?:[tT]rue|nil|None|null|0|Ok\(\(\)\)|next\(\)))?|continue|exit 0);?(?: if |$)"
)
_DECIDES = re.compile(r"return\b|(?:\w+ )*[A-Z][A-Z0-9_]+\b[^=(]*= |@|#\[")
_VALUE = re.compile(r"""["'`\d*/<>!|&-]|==|(?i:true|false|none|null|nil|not|and|or)$|[A-Z][A-Z_]+$""")
_CONNECTIVES = frozenset({"&&", "||", "and", "or"})
_TRANSLATIONS = re.compile(r"(?:^|/)(?:locales?|i18n|translations?|messages|docs?|values[\w-]*)/")


class Manner(IntEnum):
    """How an edit changes the logic. The value is its score."""

    ADDS_A_CHECK = 0
    OTHER = 1
    ALTERS_A_DECISION = 2


@dataclass(frozen=True)
class Touch:
    """An edit to the logic of a sensitive place."""

    concern: str
    path: str
    quote: str
    is_objection: bool

    @property
    def reason(self) -> Reason:
        detail = f"{self.concern.replace('_', ' ')}: changes the logic at “{self.quote}”"
        return Reason(Code.CRITICAL7, detail, self.path, self.concern)

    @property
    def place(self) -> str:
        return f"{self.path} ({self.concern.replace('_', ' ')})"


def touches(diff: FileDiff, ordered: Sequence[Spot]) -> Iterator[Touch]:
    if diff.language.kind == "markup" or dependencies.is_manifest(diff.path) or _TRANSLATIONS.search(diff.path):
        return
    spots = [spot for spot in ordered if spot.path == diff.path]
    yield from _unguarded_routes(diff)
    vacated = set(map(_position, diff.source.removed))
    for hunk in diff.source_hunks:
        logic = _logic(hunk)
        if not logic.removed and not logic.added:
            continue
        logic = _overtaken(logic, vacated) or logic
        manner = _manner(logic)
        bar = _BAR_NEAR_A_FINDING if _is_near(logic, spots) else _BAR
        for concern, (plainness, line) in _places(diff.path, logic).items():
            is_objection = manner > Manner.ADDS_A_CHECK and plainness + manner >= bar
            if plainness >= TELLING:
                yield Touch(concern, diff.path, excerpt(line), is_objection)


def dropped_checks(diffs: Sequence[FileDiff], ordered: Sequence[Spot]) -> Iterator[Touch]:
    """Code that refuses bad input is a gate wherever it stands. A check that only moves, or is replaced, is kept."""
    removed = [(diff.path, statement) for diff in diffs for statement in diff.source.removed if _is_check(statement)]
    added = [statement for diff in diffs for statement in diff.source.added if _is_check(statement)]
    if len(removed) <= len(added):
        return
    kept = {statement.key for statement in added}
    for path, statement in removed:
        if statement.key not in kept:
            is_ordered = _is_near(Hunk([statement], []), [spot for spot in ordered if spot.path == path])
            yield Touch("gate_bypass", path, excerpt(statement.text), is_objection=not is_ordered)


def _is_check(statement: Statement) -> bool:
    """A call that validates, or a refusal under a condition. Passing on another call's error is neither."""
    if statement.language.kind not in ("program", "commands") or _DEFINITION.match(statement.bare):
        return False
    if _VALIDATES.search(statement.code):
        return True
    guard = statement.parent
    if not guard or not _GUARD.match(guard.bare) or _ON_ERROR.search(guard.code):
        return False
    return bool(_REFUSES.match(statement.code))


def _unguarded_routes(diff: FileDiff) -> Iterator[Touch]:
    """A route that only loses a middleware or a decorator has most likely lost a guard, whatever its name."""
    now = {route: statement for statement in diff.source.added for route in surface.routes(statement)}
    for old in diff.source.removed:
        for new in filter(None, map(now.get, surface.routes(old))):
            lost = surplus(_spelling(old), _spelling(new), str)
            if any(len(token) > 4 for token in lost) and not surplus(_spelling(new), _spelling(old), str):
                yield Touch("authentication_or_permission", diff.path, excerpt(old.text), is_objection=True)


def _position(statement: Statement) -> tuple[str, str]:
    return statement.key, statement.parent.key if statement.parent else ""


def _overtaken(logic: Hunk, vacated: set[tuple[str, str]]) -> Hunk | None:
    """A statement that moves up within its block escapes the one that it now precedes, as if that were removed."""
    if logic.removed:
        return None
    moved = logic.added[-1]
    if not moved.parent or _position(moved) not in vacated:
        return None
    siblings = moved.parent.children
    following = siblings.index(moved) + 1
    return Hunk([siblings[following]], []) if following < len(siblings) else None


def _logic(hunk: Hunk) -> Hunk:
    """The hunk without imports, signatures and logging, and without statements in which only a message changed."""
    removed = list(filter(_is_logic, hunk.removed))
    added = list(filter(_is_logic, hunk.added))
    return Hunk(surplus(removed, added, _spelling), surplus(added, removed, _spelling))


def _spelling(statement: Statement) -> tuple[str, ...]:
    """The tokens that bear on what the statement does. Of a signature, those are its decorators."""
    is_signature = bool(_DEFINITION.match(statement.bare))
    found = tokens(without_prose(statement.decorators if is_signature else statement.code))
    return tuple(token for token in found if token not in ('""', "f", "+", ","))


def _is_logic(statement: Statement) -> bool:
    if _IMPORT.match(statement.code) or only_speaks(statement.code):
        return False
    return any(token[0].isalnum() or len(token) > 2 for token in _spelling(statement)) and not _BRACKET.fullmatch(
        statement.code
    )


def _manner(logic: Hunk) -> Manner:
    if [*logic.removed, *logic.added][0].language.kind == "data":
        return Manner.ALTERS_A_DECISION
    if any(_LETS_THROUGH.match(statement.code) for statement in logic.added):
        return Manner.ALTERS_A_DECISION
    if not logic.removed:
        rejects = any(_REJECTS.match(statement.code) for statement in logic.added)
        return Manner.ADDS_A_CHECK if rejects else Manner.OTHER
    decides = any(_GUARD.match(statement.code) or _DECIDES.match(statement.code) for statement in logic.removed)
    if decides or not logic.added or _changes_a_value(logic):
        return Manner.ALTERS_A_DECISION
    return Manner.OTHER


def _changes_a_value(logic: Hunk) -> bool:
    """Whether the edit only takes tokens away, reshapes a condition, or swaps a few with a literal among them."""
    old = [token for statement in logic.removed for token in _spelling(statement)]
    new = [token for statement in logic.added for token in _spelling(statement)]
    gained = surplus(new, old, str)
    changed = surplus(old, new, str) + gained
    if not gained or not _CONNECTIVES.isdisjoint(changed):
        return True
    return (len(changed) <= _FEW_TOKENS and any(map(_VALUE.match, changed)))


def _places(path: str, logic: Hunk) -> dict[str, tuple[int, str]]:
    """For each concern: how plainly the edit is about it, and the line that shows it best."""
    best: dict[str, tuple[int, str]] = {}
    in_path = Counter(topics(path))
    for statements, others in ((logic.added, logic.removed), (logic.removed, logic.added)):
        kept = {line for other in others for line in other.lines}
        for statement in statements:
            changed = [line for line in statement.lines if line not in kept] or statement.lines
            for concern, plainness in (in_path + _around(statement) + _within(statement, set(changed))).items():
                if concern not in best or plainness > best[concern][0]:
                    best[concern] = (plainness, changed[0] if _is_long(statement) else statement.text)
    return best


def _is_long(statement: Statement) -> bool:
    return len(statement.lines) > _LONG_STATEMENT


def _within(statement: Statement, changed: set[str]) -> Counter[str]:
    """What the statement speaks of. Of a long one, only the first line and those near a change count."""
    spoken = words(" ".join(_spelling(statement)))
    if _is_long(statement):
        lines = statement.lines
        near = [" ".join(lines[max(0, index - 2) : index + 1]) for index, line in enumerate(lines) if line in changed]
        spoken &= words(" ".join([lines[0], *near]))
    return Counter(topics(" ".join(spoken)))


def _around(statement: Statement) -> Counter[str]:
    """What the enclosing definitions speak of. A guard or a decorator only suggests."""
    names = []
    guards = []
    for enclosing in statement.ancestors():
        guards.append(without_prose(enclosing.decorators))
        if _GUARD.match(enclosing.bare):
            guards.append(enclosing.code)
        else:
            names.append(_without_parameters(enclosing.bare))
    found = Counter(topics(" ".join(names)))
    return found + Counter(dict.fromkeys(topics(" ".join(guards)), SUGGESTIVE))


def _without_parameters(header: str) -> str:
    return re.sub(r"^func \([^)]*\)", "", header[:300]).partition("(")[0]


def _is_near(logic: Hunk, spots: Sequence[Spot]) -> bool:
    """A finding without lines is about its whole file."""
    spans = [statement.span for statement in logic.removed or logic.added]
    for spot in spots:
        if not spot.lines:
            return True
        first, last = spot.lines
        if any(start <= last + _NEAR_LINES and end >= first - _NEAR_LINES for start, end in spans):
            return True
    return False
