"""The words and code signs that send a finding to the chair. They are data, in the TOML files of this folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import is_prose, is_test
from anu_watcher.model.text import digest, excerpt
from anu_watcher.model.verdict import Reason
from anu_watcher.rules.cues.phrases import PhraseFinder, Spans, sentences

_NEAR = 45  # characters between the terms of `a > b`
_HINTS_NEEDED = 2
_ROUTINE = "@routine"  # the talk of everyday fixes, which calls for one hint more
Sign = tuple[str, str]  # a word that must be in the line, which is quick to test; then a regular expression


@dataclass(frozen=True)
class Concept:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    reason: Literal["critical7", "credential", "admin_override", "contract", "scope"] = "critical7"
    replace: bool = False
    in_tests: Literal["always", "never", "only"] = "never"
    cues: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    added: tuple[Sign, ...] = ()
    removed: tuple[Sign, ...] = ()
    changed: tuple[Sign, ...] = ()

    def __post_init__(self) -> None:
        for name in ("added", "removed", "changed"):
            for word, pattern in getattr(self, name):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise FieldError(name, f"the pattern for {word!r} is no regular expression: {error}") from None

    def applies(self, to_test: bool) -> bool:
        return self.in_tests != ("never" if to_test else "only")


@dataclass(frozen=True)
class CueFile:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    concepts: dict[str, Concept] = field(default_factory=dict)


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


@dataclass(frozen=True)
class _Cue:
    """`a & b` needs both clauses, in any sentences of the comment."""

    name: str
    concept: Concept
    is_hint: bool
    clauses: tuple[_Clause, ...]


def _follow(run: Sequence[str], spans: Spans) -> bool:
    reached = spans.get(run[0], [])
    for term in run[1:]:
        reached = [span for span in spans.get(term, []) if any(-1 <= span[0] - end <= _NEAR for _, end in reached)]
    return bool(reached)


class Cues:
    def __init__(self, files: Sequence[CueFile]) -> None:
        """Later files extend earlier ones; a concept with `replace` starts afresh."""
        self.version = digest(files)
        words: dict[str, list[str]] = defaultdict(list)
        self._concepts: list[tuple[str, Concept]] = []
        for file in files:
            for group, phrases in file.words.items():
                words[f"@{group}"] += phrases
            for name, concept in file.concepts.items():
                self._concepts = [each for each in self._concepts if not (concept.replace and each[0] == name)]
                self._concepts.append((name, concept))

        self._by_first_term: dict[str, list[_Cue]] = defaultdict(list)
        for name, concept in self._concepts:
            for text in (*concept.cues, *concept.hints):
                clauses = tuple(map(_Clause.parse, text.split(" & ")))
                terms = [term for each in clauses for run in (*each.runs, each.forbidden) for term in run]
                if not all(each.runs for each in clauses) or any(t[:1] == "@" and t not in words for t in terms):
                    raise FieldError(f"concepts.{name}", f"the cue {text!r} names no known words")
                for term in terms:
                    words.setdefault(term, [term])
                self._by_first_term[terms[0]].append(_Cue(name, concept, text in concept.hints, clauses))
        self._finder = PhraseFinder(words)

    def in_prose(self, path: str, prose: str) -> Iterator[Reason]:
        """One reason for each concept that the prose raises, quoting the sentences that raised it."""
        holding: dict[str, list[tuple[str, Spans]]] = defaultdict(list)  # term: the sentences that have it
        for sentence in sentences(prose):
            for term in (spans := self._finder.find(sentence, path)):
                holding[term].append((sentence, spans))

        def witness(clause: _Clause) -> str:
            return next((text for text, spans in holding.get(clause.runs[0][0], ()) if clause.holds(spans)), "")

        to_test, hints_count = is_test(path), not (is_test(path) or is_prose(path))
        path_words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path).lower()))
        needed = _HINTS_NEEDED + (_ROUTINE in holding)
        decided: set[str] = set()
        hinted: dict[str, list[str]] = defaultdict(list)
        for cue in (cue for term in holding for cue in self._by_first_term.get(term, ())):
            if cue.name in decided or not cue.concept.applies(to_test) or (cue.is_hint and not hints_count):
                continue
            if not all(quotes := [witness(clause) for clause in cue.clauses]):
                continue
            if cue.is_hint:
                hinted[cue.name].append(quotes[0])
                quotes = hinted[cue.name]
                if len(quotes) + (not path_words.isdisjoint(cue.concept.paths)) < needed:
                    continue
            decided.add(cue.name)
            yield _reason(cue.name, cue.concept, path, quotes)

    def in_code(self, path: str, removed: Sequence[str], added: Sequence[str]) -> Iterator[Reason]:
        """A sign counts when the change makes it more or less frequent, so mending a line that has one passes."""
        old, new, to_test = _Code(removed), _Code(added), is_test(path)
        for name, concept in self._concepts:
            if not concept.applies(to_test):
                continue
            gained = new.beyond(old, concept.added + concept.changed)
            if quote := gained or old.beyond(new, concept.removed + concept.changed):
                yield _reason(name, concept, path, [quote], "adds " if gained else "removes ")


def _reason(name: str, concept: Concept, path: str, quotes: Sequence[str], verb: str = "") -> Reason:
    tier = "NET_NEW " if concept.reason == "credential" else ""
    quoted = " … ".join(f"“{excerpt(quote, 240)}”" for quote in dict.fromkeys(quotes))
    return Reason(concept.reason, f"{tier}{name.replace('_', ' ')}: {verb}{quoted}", path)


class _Code:
    """Lines in lower case, without quotes and brackets: `run(["git", "push", "-f"])` reads as `run git push -f`."""

    _NOISE = str.maketrans(dict.fromkeys("\"'`{}") | dict.fromkeys("[](),\t", " "))

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [
            (" ".join(line.lower().replace(":?}", "").translate(self._NOISE).split()), line) for line in lines
        ]
        self._text = "\n".join(plain for plain, _ in self._lines)

    def beyond(self, other: "_Code", signs: Sequence[Sign]) -> str | None:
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
