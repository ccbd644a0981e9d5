"""Weighs a comment's words and hints together, for the many findings that no single cue settles.

It is a linear model: a passage's score is the sum of a weight for each feature in it. `make train` fits the weights.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from operator import itemgetter

from anu_watcher.model.paths import is_prose, is_test
from anu_watcher.rules.cues.phrases import Sentence, stems_of

Weights = Mapping[str, Mapping[str, int]]  # for each question and concept: hundredths of log-odds, by feature

# A question's weights say whether to escalate. Those of its concepts only choose the name to give.
QUESTIONS = {
    "critical7": (
        "exploitable_weakness",
        "secret_or_personal_data",
        "authentication_or_permission",
        "data_loss",
        "gate_bypass",
        "money_or_production",
    ),
    "reach": ("contract_change", "wider_scope"),
}
FAMILIAR = "familiar"  # weighs 1 for each stem that training has met
BIAS = "$bias"

# Scores to exceed. They are set on real findings, whose odds differ from those of the training findings.
_BARS = {"critical7": -15, "reach": 35}
_NOT_CODE = 100  # a remark on a test or a document seldom needs the chair
_SUGGESTION = 125  # a fix that the reviewer could write out in place seldom reaches further
_PASSAGE = 8  # sentences; no training finding is much longer
_ALONE = 150  # what a sentence must score in addition, when it is read without its context
_PLAIN = 50  # above its bar
_MOST_HINTS = 4
_CLOSE_SECOND = 150  # a concept this near the best fit is a fair name too
_OTHER_LANGUAGE = "other_language"
_FEWEST_WORDS, _FAMILIAR_SHARE = 6, 0.6


class Scorer:
    def __init__(self, weights: Weights, silenced: Collection[str]) -> None:
        self._weights, self._silenced = weights, silenced

    def raised(self, path: str, sentences: Sequence[Sentence], has_suggestion: bool) -> tuple[str, str] | None:
        """A plain Critical7 concept, or else the one that clears its bar by most; and its weightiest sentence."""
        bars, cleared = {question: _bar(question, path, has_suggestion) for question in QUESTIONS}, []
        for passage, handicap in _passages(sentences):
            found = features(path, passage)
            for question, concepts in QUESTIONS.items():
                margin = self._sum(question, found) - bars[question] - handicap
                if margin > 0 and (concept := self._name(concepts, found)):
                    cleared.append(((question == "critical7" and margin > _PLAIN, margin), concept, question, passage))
        if cleared:
            _, concept, question, passage = max(cleared, key=itemgetter(0))
            return concept, max(passage, key=lambda each: self._sum(question, features(path, [each]))).text
        if _OTHER_LANGUAGE not in self._silenced and self._is_foreign(sentences):
            return _OTHER_LANGUAGE, sentences[0].text
        return None

    def _name(self, concepts: Sequence[str], found: Collection[str]) -> str | None:
        """Silencing one concept must not hide a finding that could as well be another."""
        fits = {concept: self._sum(concept, found) for concept in concepts}
        least = max(fits.values()) - _CLOSE_SECOND
        close = (concept for concept in concepts if concept not in self._silenced and fits[concept] >= least)
        return max(close, key=fits.__getitem__, default=None)

    def _is_foreign(self, sentences: Sequence[Sentence]) -> bool:
        """A low score means nothing when the words are not known."""
        stems = stems_of(re.sub("`[^`]*`", " ", " ".join(sentence.text for sentence in sentences)).lower())
        return len(stems) >= _FEWEST_WORDS and self._sum(FAMILIAR, stems) < _FAMILIAR_SHARE * len(stems)

    def _sum(self, head: str, found: Collection[str]) -> int:
        return sum(map(self._weights[head].get, found, repeat(0)))


def features(path: str, sentences: Sequence[Sentence]) -> set[str]:
    """Word stems and pairs of them, `@groups`, how many hints each concept has, and the kind of file."""
    found = {BIAS, _kind(path)}
    for sentence in sentences:
        groups = (term for term in sentence.spans if term[0] == "@")
        found.update(sentence.stems, map(" ".join, pairwise(sentence.stems)), groups)
    for hint, number in Counter(hint for sentence in sentences for hint in sentence.hints).items():
        found.update(f"${hint} {nth}" for nth in range(1, min(number, _MOST_HINTS) + 1))
    return found


def _passages(sentences: Sequence[Sentence]) -> Iterator[tuple[Sequence[Sentence], int]]:
    """A sentence with a hint is also weighed alone, so that routine talk around it cannot drown it."""
    for start in range(0, max(1, len(sentences) - _PASSAGE // 2), _PASSAGE // 2) if sentences else ():
        yield sentences[start : start + _PASSAGE], 0
    yield from (([sentence], _ALONE) for sentence in sentences if sentence.hints)


def _bar(question: str, path: str, has_suggestion: bool) -> int:
    bar = _BARS[question] + (_NOT_CODE if _kind(path) != "$code" else 0)
    return bar + (_SUGGESTION if has_suggestion and question == "reach" else 0)


def _kind(path: str) -> str:
    return "$test" if is_test(path) else "$prose" if is_prose(path) else "$code"
