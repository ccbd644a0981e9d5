"""Finds concepts' signs in code.

A sign counts when a change makes it more or less frequent, so mending a line that already has one passes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anu_watcher.model.reason import Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.cues.concepts import Concept, Sign, reason_for

_NOISE = str.maketrans(dict.fromkeys("\"'`{}") | dict.fromkeys("[](),\t", " "))
_SHORT_ENOUGH_TO_QUOTE = 160


class Line(NamedTuple):
    """A statement on one line, and the lines on which it was written."""

    code: str
    written: Sequence[str]


class Lines:
    """In lower case, without quotes and brackets: `run(["git", "push", "-f"])` reads as `run git push -f`."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = [(_plain(line.code), line) for line in lines]
        self._text = "\n".join(plain for plain, _ in self._lines)

    def beyond(self, other: "Lines", signs: Sequence[Sign]) -> str | None:
        """A quote of a line with a sign that the other side has less often."""
        if not self._text:
            return None
        for sign in signs:
            if sign[0] not in self._text:
                continue
            spare = Counter(match for match, _ in other._matches(sign))
            for match, line in self._matches(sign):
                spare[match] -= 1
                if spare[match] < 0:
                    return _quote(line, sign[0])
        return None

    def _matches(self, sign: Sign) -> Iterator[tuple[str, Line]]:
        word, expression = sign
        pattern = re.compile(expression or re.escape(word))
        for plain, line in self._lines:
            if word not in plain:
                continue
            matches = list(pattern.finditer(plain))
            if not matches and len(line.written) > 1 and ("^" in expression or "$" in expression):
                matches = [match for part in line.written for match in pattern.finditer(_plain(part))]
            for match in matches:
                # A pattern's group, when it has one, is what must stay the same.
                yield match[match.lastindex or 0], line


def reasons(concepts: Sequence[tuple[str, Concept]], path: str, old: Lines, new: Lines) -> Iterator[Reason]:
    for name, concept in concepts:
        if quote := new.beyond(old, concept.added + concept.changed):
            yield reason_for(name, concept, path, f"adds “{quote}”")
        elif quote := old.beyond(new, concept.removed + concept.changed):
            yield reason_for(name, concept, path, f"removes “{quote}”")


def _plain(code: str) -> str:
    return " ".join(code.lower().replace(":?}", "").translate(_NOISE).split())


def _quote(line: Line, word: str) -> str:
    """The whole statement if it is short, and otherwise its line with the word."""
    whole = " ".join(line.written)
    if len(whole) <= _SHORT_ENOUGH_TO_QUOTE:
        return whole
    return excerpt(next((part for part in line.written if word in _plain(part)), whole))
