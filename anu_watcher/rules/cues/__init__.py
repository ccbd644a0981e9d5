"""The words and code signs that send a finding to the chair. They are data, in the files of this folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import is_test
from anu_watcher.model.reason import Reason, Tier
from anu_watcher.model.text import digest, excerpt
from anu_watcher.rules.cues.concepts import Concept, CueFile
from anu_watcher.rules.cues.grammar import Pattern
from anu_watcher.rules.cues.phrases import MAX_SENTENCE, PhraseFinder, Sentence
from anu_watcher.rules.cues.scorer import Scorer, Weights
from anu_watcher.rules.cues.signs import Code


class _Cue(NamedTuple):
    name: str
    concept: Concept
    pattern: Pattern
    strength: str
    decides: bool


class Cues:
    def __init__(self, files: Sequence[CueFile], weights: Weights) -> None:
        """Later files extend earlier ones; a concept with `replace` starts afresh, and the scorer leaves it alone."""
        self.version = digest(files, weights)
        words: dict[str, list[str]] = defaultdict(list)
        self.concepts: list[tuple[str, Concept]] = []
        for file in files:
            for group, phrases in file.words.items():
                words[f"@{group}"] += phrases
            for name, concept in file.concepts.items():
                self._add(name, concept)
        self._scorer = Scorer(weights, silenced={name for name, concept in self.concepts if concept.replace})

        self._by_first_term: dict[str, list[_Cue]] = defaultdict(list)
        for name, concept in self.concepts:
            for text in (*concept.cues, *concept.strong_hints, *concept.weak_hints):
                pattern = Pattern(text)
                if fault := pattern.fault(words):
                    raise FieldError(f"concepts.{name}", f"the cue {text!r} {fault}")
                for term in pattern.terms:
                    words.setdefault(term, [term])
                strength = "weak" if text in concept.weak_hints else "strong"
                cue = _Cue(name, concept, pattern, strength, text in concept.cues)
                self._by_first_term[pattern.terms[0]].append(cue)
        self._finder = PhraseFinder(words)

    def _add(self, name: str, concept: Concept) -> None:
        earlier = self._named(name)
        if concept.replace and not earlier:
            raise FieldError(f"concepts.{name}", "there is no shipped concept of this name to replace")
        self.concepts = [each for each in self.concepts if not (concept.replace and each[0] == name)]
        self.concepts.append((name, concept.following(earlier) if earlier else concept))

    def _named(self, name: str) -> Concept | None:
        return next((concept for each, concept in self.concepts if each == name), None)

    def read(self, path: str, prose: str) -> tuple[list[Sentence], list[Reason]]:
        """The sentences, each with its hints, and one reason for each concept that a cue decides."""
        sentences, to_test = self._finder.sentences(prose, path), is_test(path)
        holding: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            for term in sentence.spans:
                holding[term].append(sentence)
        decided: dict[str, Reason] = {}
        for cue in (cue for term in holding for cue in self._by_first_term.get(term, ())):
            if witnesses := cue.pattern.witnesses(holding):
                witnesses[0].hints.append(f"{cue.strength} {cue.name}")
                if cue.decides and cue.concept.applies(to_test):
                    decided.setdefault(cue.name, _reason(cue.name, cue.concept, path, [s.text for s in witnesses]))
        return sentences, list(decided.values())

    def in_prose(self, path: str, prose: str, has_suggestion: bool) -> list[Reason]:
        """Approving a finding allows its reasons, so the scorer adds to what cues decided only if that is graver."""
        sentences, reasons = self.read(path, prose)
        if any(reason.code == "critical7" for reason in reasons):
            return reasons
        if raised := self._scorer.raised(path, sentences, has_suggestion):
            name, quote = raised
            if (concept := self._named(name)) and (concept.code == "critical7" or not reasons):
                reasons.append(_reason(name, concept, path, [quote]))
        return reasons

    def in_code(self, path: str, removed: Sequence[str], added: Sequence[str]) -> Iterator[Reason]:
        """A sign counts when the change makes it more or less frequent, so mending a line that has one passes."""
        old, new, to_test = Code(removed), Code(added), is_test(path)
        for name, concept in self.concepts:
            if not concept.applies(to_test):
                continue
            gained = new.beyond(old, concept.added + concept.changed)
            if quote := gained or old.beyond(new, concept.removed + concept.changed):
                yield _reason(name, concept, path, [quote], "adds " if gained else "removes ")


def _reason(name: str, concept: Concept, path: str, quotes: Sequence[str], verb: str = "") -> Reason:
    tier = "NET_NEW " if concept.code == "credential" else ""
    quoted = " … ".join(f"“{excerpt(quote, MAX_SENTENCE)}”" for quote in dict.fromkeys(quotes))
    return Reason(
        concept.code, f"{tier}{name.replace('_', ' ')}: {verb}{quoted}", path, name, Tier.NET_NEW if tier else None
    )
