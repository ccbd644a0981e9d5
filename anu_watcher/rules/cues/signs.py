"""Finds a concept's signs in lines of code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from anu_watcher.rules.cues.concepts import Sign


class Code:
    """Lines in lower case, without quotes and brackets: `run(["git", "push", "-f"])` reads as `run git push -f`."""

    _NOISE = str.maketrans(dict.fromkeys("\"'`{}") | dict.fromkeys("[](),\t", " "))

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [
            (" ".join(line.lower().replace(":?}", "").translate(self._NOISE).split()), line) for line in lines
        ]
        self._text = "\n".join(plain for plain, _ in self._lines)

    def beyond(self, other: "Code", signs: Sequence[Sign]) -> str | None:
        """A line with a sign that the other side has less often."""
        for sign in (sign for sign in signs if sign[0] in self._text):
            spare = Counter(match for match, _ in other._matches(sign))
            for match, line in self._matches(sign):
                spare[match] -= 1
                if spare[match] < 0:
                    return line
        return None

    def _matches(self, sign: Sign) -> Iterator[tuple[str, str]]:
        word, pattern = sign[0], re.compile(sign[1] or re.escape(sign[0]))
        for plain, line in self._lines:
            if word in plain:
                # A pattern's group, when it has one, is what must stay the same.
                yield from ((match[match.lastindex or 0], line) for match in pattern.finditer(plain))
