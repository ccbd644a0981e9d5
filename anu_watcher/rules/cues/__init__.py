"""The words and code signs that send a finding to the chair. They are data, in the files of this folder."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import is_test
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import digest, excerpt
from anu_watcher.rules.cues.comment import Comment
from anu_watcher.rules.cues.concepts import Concept, CueFile, reason_for
from anu_watcher.rules.cues.grammar import Pattern
from anu_watcher.rules.cues.phrases import MAX_SENTENCE, PhraseFinder, Sentence
from anu_watcher.rules.cues.scorer import Risk, Scorer, Weights


class _Cue(NamedTuple):
    name: str  # its concept's
    concept: Concept
    pattern: Pattern
    hint: str  # what a match tells the scorer
    decides: bool


class Cues:
    def __init__(self, files: Sequence[CueFile], weights: Weights) -> None:
        """Later files extend earlier ones; a concept with `replace` starts afresh, and the scorer leaves it alone."""
        self.version = digest(files, weights)
        self.concepts: list[tuple[str, Concept]] = []
        words: dict[str, list[str]] = defaultdict(list)
        for file in files:
            for group, phrases in file.words.items():
                words[f"@{group}"] += phrases
            for name, concept in file.concepts.items():
                self._add(name, concept)
        self._scorer = Scorer(weights, silenced={name for name, concept in self.concepts if concept.replace})

        self._by_first_term: dict[str, list[_Cue]] = defaultdict(list)
        for name, concept in self.concepts:
            for cue in _parse_cues(name, concept, words):
                self._by_first_term[cue.pattern.terms[0]].append(cue)
                for term in cue.pattern.terms:
                    words.setdefault(term, [term])
        self._finder = PhraseFinder(words)

    def _add(self, name: str, concept: Concept) -> None:
        earlier = self._named(name)
        if earlier:
            concept = concept.following(earlier)
        elif concept.replace:
            raise FieldError(f"concepts.{name}", "there is no shipped concept of this name to replace")
        if concept.replace:
            self.concepts = [(other, kept) for other, kept in self.concepts if other != name]
        self.concepts.append((name, concept))

    def _named(self, name: str) -> Concept | None:
        return next((concept for other, concept in self.concepts if other == name), None)

    def concepts_for(self, tests: bool) -> list[tuple[str, Concept]]:
        """Those that apply in a test file, or in any other."""
        return [(name, concept) for name, concept in self.concepts if concept.applies(tests)]

    def read(self, path: str, prose: str, has_suggestion: bool) -> tuple[Comment, list[Reason]]:
        """The comment with each sentence's hints, and one reason for each concept that a cue decides."""
        sentences = self._finder.sentences(prose, path)
        to_test = is_test(path)
        decided: dict[str, Reason] = {}
        for cue, matched in self._matches(sentences):
            matched[0].hints.append(cue.hint)
            if cue.decides and cue.concept.applies(to_test) and cue.name not in decided:
                decided[cue.name] = reason_for(
                    cue.name, cue.concept, path, _quoted(sentence.text for sentence in matched)
                )
        return Comment(path, sentences, has_suggestion), list(decided.values())

    def _matches(self, sentences: Sequence[Sentence]) -> Iterator[tuple[_Cue, list[Sentence]]]:
        sentences_by_term: dict[str, list[Sentence]] = {}
        for sentence in sentences:
            for term in sentence.spans:
                sentences_by_term.setdefault(term, []).append(sentence)
        for term in sentences_by_term:
            for cue in self._by_first_term.get(term, ()):
                if matched := cue.pattern.match(sentences_by_term):
                    yield cue, matched

    def scored(self, comment: Comment, risks: Collection[Risk]) -> Reason | None:
        """The reason that the scorer gives, if it finds one of these risks or cannot read the language."""
        raised = self._scorer.raised(comment, risks)
        if raised and (concept := self._named(raised.concept)):
            return reason_for(raised.concept, concept, comment.path, _quoted([raised.quote]))
        return None


def _parse_cues(name: str, concept: Concept, groups: Collection[str]) -> Iterator[_Cue]:
    for text in (*concept.cues, *concept.strong_hints, *concept.weak_hints):
        pattern = Pattern(text)
        if fault := pattern.fault(groups):
            raise FieldError(f"concepts.{name}", f"the cue {text!r} {fault}")
        strength = "weak" if text in concept.weak_hints else "strong"
        yield _Cue(name, concept, pattern, hint=f"{strength} {name}", decides=text in concept.cues)


def _quoted(sentences: Iterable[str]) -> str:
    return " … ".join(f"“{excerpt(sentence, MAX_SENTENCE)}”" for sentence in dict.fromkeys(sentences))
