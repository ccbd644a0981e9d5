"""A cue is terms joined by `+`, `>` and `&`."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from anu_watcher.rules.cues.phrases import Sentence, Spans

_NEAR = 45  # characters between the terms of `a > b`


@dataclass(frozen=True)
class _Clause:
    """Within one sentence: `a + b` needs both, `a > b` needs b soon after a, and `+ !c` forbids c."""

    runs: tuple[tuple[str, ...], ...]
    forbidden: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "_Clause":
        parts = [part.strip() for part in text.split(" + ")]
        runs = tuple(tuple(part.split(" > ")) for part in parts if not part.startswith("!"))
        return cls(runs, tuple(part[1:] for part in parts if part.startswith("!")))

    def holds(self, spans: Spans) -> bool:
        return not any(term in spans for term in self.forbidden) and all(_follow(run, spans) for run in self.runs)


class Pattern:
    """`a & b` needs both clauses, in any sentences of the comment."""

    def __init__(self, text: str) -> None:
        self._clauses = tuple(map(_Clause.parse, text.split(" & ")))
        self.terms = [term for each in self._clauses for run in (*each.runs, each.forbidden) for term in run]

    def fault(self, groups: Container[str]) -> str | None:
        """Why it could never match as it was meant to."""
        if not all(each.runs for each in self._clauses):
            return "only forbids words"
        for term in self.terms:
            if re.search("[+>&!]|.@", term):
                return "needs a spaced +, > or & between its terms, and a ! only after a +"
            if term.count("{") != term.count("}") or not re.search(r"\w", term):
                return "has an empty term or an unclosed brace"
            if term[0] == "@" and term not in groups:
                return f"names {term}, which is no group of words"
        return None

    def witnesses(self, holding: Mapping[str, Sequence[Sentence]]) -> list[Sentence]:
        """A sentence for each clause, or none at all. `holding` has the sentences in which each term occurs."""
        found = []
        for clause in self._clauses:
            if not (first := next((s for s in holding.get(clause.runs[0][0], ()) if clause.holds(s.spans)), None)):
                return []
            found.append(first)
        return found


def _follow(run: Sequence[str], spans: Spans) -> bool:
    reached = spans.get(run[0], [])
    for term in run[1:]:
        reached = [span for span in spans.get(term, []) if any(-1 <= span[0] - end <= _NEAR for _, end in reached)]
    return bool(reached)
