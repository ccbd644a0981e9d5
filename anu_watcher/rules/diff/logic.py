"""What an edit does to the logic of a program, whatever that logic is about."""

import re
from collections.abc import Sequence
from enum import IntEnum

from anu_watcher.rules.diff.reading.hunks import Hunk, surplus
from anu_watcher.rules.diff.reading.messages import only_speaks, without_prose
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import tokens
from anu_watcher.rules.diff.topics import topics

_FEW_TOKENS = 8
_CONNECTIVES = frozenset({"&&", "||", "and", "or"})
_JOINERS = frozenset({'""', "f", "+", ","})  # what is left of a message that is written in pieces

_IMPORT = re.compile(r"(?:import|from|(?:pub )?use|using|package|require|export (?:type )?[{*])[ (]|.* = require\(")
_DEFINITION = re.compile(r"(?:[a-z()]+ ){0,4}(?:def|func|fn|fun|function|class|struct|interface|type|impl|enum)\b")
_ONLY_STRUCTURE = re.compile(r"(?:try|else|finally|begin|do)?\W*$|(?:\} )?(?:catch|except|rescue)\b")
_PLAIN_WORDS = re.compile(r"\b[A-Z][a-z]+(?: [A-Za-z]+,?){4}")
_MARKUP = re.compile(r"</[\w.]*>|/>")
_ANNOTATION = re.compile(r"^((?:const |let )?[\w.]+): [^=]{1,200}(?= = )")
_THROWS = re.compile(r"raise\w*|throw")
_GUARD = re.compile(r"(?:\} ?)?(?:else )?(?:if|elif|elsif|unless|guard|when|case|while)\b|.* (?:if|unless) ")
_REFUSES = re.compile(r"raise|throw|abort|bail!|die\b|exit [1-9]|return .*(?:\bErr|Errorf|errors\.New|\b4\d\d\b)")
_FAILS = re.compile(r"return (?:[1-9]\b|.*(?:\b[fF]alse|\berr)\b)")
_LETS_THROUGH = re.compile(r"(?:return(?: (?:[tT]rue|nil|None|0|Ok\(\(\)\)|next\(\)))?|exit 0);?(?: if |$)")
_VALIDATES = re.compile(r"(?<![a-zA-Z])(?:[vV]alidate|[vV]erify|[eE]nforce)\w*\(")
_PASSES_ERROR_ON = re.compile(r"\berr != nil")
_DECIDES = re.compile(r"return\b|(?:\w+ )*[A-Z][A-Z0-9_]+\b[^=(]*= |@|#\[")
_VALUE = re.compile(r"""["'`\d*/<>!|&-]|==|(?i:true|false|none|null|nil|not|and|or)$|[A-Z][A-Z_]+$""")


class Manner(IntEnum):
    """How an edit changes the logic, from the least alarming."""

    TIGHTENS = 0
    OTHER = 1
    ALTERS_A_DECISION = 2


def of(hunk: Hunk) -> Hunk:
    """The hunk without imports, signatures, markup and logging, and without statements that are only reworded."""
    removed = list(filter(_is_logic, hunk.removed))
    added = list(filter(_is_logic, hunk.added))
    return Hunk(surplus(removed, added, spelling), surplus(added, removed, spelling))


def spelling(statement: Statement) -> tuple[str, ...]:
    """The tokens that bear on what the statement does. Of a signature, those are its decorators."""
    code = statement.code
    if _DEFINITION.match(statement.bare):
        code = statement.decorators
    elif (throws := _THROWS.match(code)) and not is_guard(statement):
        code = throws[0]
    elif statement.language.kind == "program":
        code = _ANNOTATION.sub(r"\1", code)
    return tuple(token for token in tokens(without_prose(code)) if token not in _JOINERS)


def manner(logic: Hunk) -> Manner:
    removed, added = logic
    if [*removed, *added][0].language.kind == "data":
        return Manner.ALTERS_A_DECISION
    if any(_LETS_THROUGH.match(statement.code) for statement in added):
        return Manner.ALTERS_A_DECISION
    lost, gained = changed_tokens(logic)
    if sum(map(_rejects, added)) > sum(map(_rejects, removed)):
        return Manner.OTHER if lost else Manner.TIGHTENS
    if not removed:
        return Manner.OTHER
    if _rejects_more(added, lost, gained):
        return Manner.TIGHTENS
    return Manner.ALTERS_A_DECISION if _alters(removed, lost, gained) else Manner.OTHER


def changed_tokens(logic: Hunk) -> tuple[list[str], list[str]]:
    """The tokens that are lost, and those that are gained."""
    old = [token for statement in logic.removed for token in spelling(statement)]
    new = [token for statement in logic.added for token in spelling(statement)]
    return surplus(old, new, str), surplus(new, old, str)


def is_guard(statement: Statement) -> bool:
    return bool(_GUARD.match(statement.bare))


def guards_a_refusal(statement: Statement) -> bool:
    return is_guard(statement) and any(map(_rejects, statement.children))


def is_check(statement: Statement) -> bool:
    """Whether this is a call that validates, or a refusal under a condition."""
    if statement.language.kind not in ("program", "commands") or _DEFINITION.match(statement.bare):
        return False
    if _VALIDATES.search(statement.code):
        return True
    guard = statement.parent
    if not guard or not is_guard(guard) or _PASSES_ERROR_ON.search(guard.code):
        return False
    return bool(_REFUSES.match(statement.code))


def _is_logic(statement: Statement) -> bool:
    code = statement.code
    if _IMPORT.match(code) or _ONLY_STRUCTURE.match(code) or only_speaks(code):
        return False
    if statement.language.name == "javascript" and _MARKUP.search(code):
        return False
    if statement.language.kind == "data" and _PLAIN_WORDS.search(code):
        return False
    return bool(spelling(statement))


def _rejects(statement: Statement) -> bool:
    return bool(_REFUSES.match(statement.code) or _FAILS.match(statement.code))


def _rejects_more(added: Sequence[Statement], lost: Sequence[str], gained: Sequence[str]) -> bool:
    """Whether the edit only gives a refusal one more cause."""
    if lost or len(added) != 1 or not _CONNECTIVES.intersection(gained) <= {"||", "or"}:
        return False
    return guards_a_refusal(added[0]) and not _CONNECTIVES.isdisjoint(gained)


def _alters(removed: Sequence[Statement], lost: Sequence[str], gained: Sequence[str]) -> bool:
    """Swapping one plain name for another, or reworking an ordinary statement, alters no decision."""
    changed = [*lost, *gained]
    if not gained or not _CONNECTIVES.isdisjoint(changed):
        return True
    matters = any(map(_VALUE.match, changed)) or bool(topics(" ".join(lost)))
    decides = any(is_guard(statement) or _DECIDES.match(statement.code) for statement in removed)
    return matters and (decides or len(changed) <= _FEW_TOKENS)
