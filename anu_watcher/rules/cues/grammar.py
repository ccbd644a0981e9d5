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
        forbidden = tuple(part[1:] for part in parts if part.startswith("!"))
        return cls(runs, forbidden)

    @property
    def needed(self) -> list[str]:
        return [term for run in self.runs for term in run]

    def first_match(self, sentences_by_term: Mapping[str, Sequence[Sentence]]) -> Sentence | None:
        first_term = self.runs[0][0]
        for sentence in sentences_by_term[first_term]:
            is_forbidden = any(term in sentence.spans for term in self.forbidden)
            if not is_forbidden and all(_occurs(run, sentence.spans) for run in self.runs):
                return sentence
        return None


class Pattern:
    """`a & b` needs both clauses, in any sentences of the comment."""

    def __init__(self, text: str) -> None:
        self._clauses = tuple(map(_Clause.parse, text.split(" & ")))
        self._needed = {term for clause in self._clauses for term in clause.needed}
        self.terms = [term for clause in self._clauses for term in (*clause.needed, *clause.forbidden)]

    def fault(self, groups: Container[str]) -> str | None:
        """Why it could never match as it was meant to, or None."""
        if not all(clause.runs for clause in self._clauses):
            return "only forbids words"
        for term in self.terms:
            if re.search("[+>&!]|.@", term):
                return "needs a spaced +, > or & between its terms, and a ! only after a +"
            if term.count("{") != term.count("}") or not re.search(r"\w", term):
                return "has an empty term or an unclosed brace"
            if term.startswith("@") and term not in groups:
                return f"names {term}, which is no group of words"
        return None

    def match(self, sentences_by_term: Mapping[str, Sequence[Sentence]]) -> list[Sentence]:
        """A matching sentence for each clause, or an empty list if any clause has none."""
        if not self._needed <= sentences_by_term.keys():
            return []
        found = []
        for clause in self._clauses:
            sentence = clause.first_match(sentences_by_term)
            if sentence is None:
                return []
            found.append(sentence)
        return found


def _occurs(run: Sequence[str], spans: Spans) -> bool:
    """Whether each term of the run comes soon after the one before it."""
    reached = spans.get(run[0], [])
    for term in run[1:]:
        ends = [end for _, end in reached]
        # Two phrases share the space between them, so the gap may be -1.
        reached = [span for span in spans.get(term, []) if any(-1 <= span[0] - end <= _NEAR for end in ends)]
    return bool(reached)
