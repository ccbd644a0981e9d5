"""Weighs a comment's words and hints together, for the many findings that no single cue settles.

It is a linear model: a passage's score comes from a weight for each feature in it. `make train` fits the weights.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import StrEnum, auto
from itertools import repeat
from typing import NamedTuple

from anu_watcher.rules.cues.comment import Comment, Passage

Weights = Mapping[str, Mapping[str, int]]  # a table for each risk and concept, in hundredths of log-odds
BIAS = "$bias"  # the key in a risk's table that is added to every score
BARS = "bars"  # the table of scores to exceed, by language
FAMILIAR = "familiar"  # the table that weighs 1 for each stem that training has met


class Risk(StrEnum):
    CRITICAL7 = auto()
    CONTRACT = auto()
    SCOPE = auto()
    OTHER_FILE = auto()  # a small edit to another file, or a test added elsewhere


# A risk's weights say whether to escalate. Where it has several concepts, theirs choose the name to give.
CONCEPTS = {
    Risk.CRITICAL7: (
        "exploitable_weakness",
        "secret_or_personal_data",
        "authentication_or_permission",
        "data_loss",
        "gate_bypass",
        "money_or_production",
    ),
    Risk.CONTRACT: ("contract_change",),
    Risk.SCOPE: ("wider_scope",),
    Risk.OTHER_FILE: ("wider_scope",),
}
_OTHER_LANGUAGE = "other_language"

# A miss costs most on Critical7, and least on another file, where Rule 2 is sure to see it.
_HEAD_START = {Risk.CRITICAL7: 100, Risk.OTHER_FILE: -50}
_ALONE = 150  # what a sentence must score in addition, when it is read without its context
_PLAIN = 100  # a Critical7 score this far above the bar is named before any higher one
_CLOSE_SECOND = 150  # a concept this near the best fit is a fair name too
_FEWEST_WORDS = 6
_FAMILIAR_SHARE = 0.6


class Score(NamedTuple):
    value: float
    risk: Risk
    passage: Passage


class Raised(NamedTuple):
    concept: str
    quote: str


class Scorer:
    def __init__(self, weights: Weights, silenced: Collection[str] = ()) -> None:
        self._weights = weights
        self._silenced = silenced

    def scores(self, comment: Comment, risks: Collection[Risk]) -> Iterator[Score]:
        """The whole comment's score on each risk, then each hinted sentence's on Critical7.

        A sentence is weighed alone so that routine talk around a grave flaw cannot drown it.
        """
        for risk in risks:
            yield self._score(risk, comment.whole)
        for passage in comment.hinted_sentences():
            yield self._score(Risk.CRITICAL7, passage, handicap=_ALONE)

    def _score(self, risk: Risk, passage: Passage, handicap: int = 0) -> Score:
        start = self._weights[risk].get(BIAS, 0) + _HEAD_START.get(risk, 0) - handicap
        return Score(start + self._weigh(risk, passage), risk, passage)

    def raised(self, comment: Comment, risks: Collection[Risk]) -> Raised | None:
        """The concept that clears the bar by most, or a plain Critical7 one, with its weightiest sentence."""
        if not comment.sentences:
            return None
        bar = self._weights[BARS][comment.language]

        def rank(score: Score) -> tuple[bool, float]:
            return score.risk == Risk.CRITICAL7 and score.value > bar + _PLAIN, score.value

        cleared = [score for score in self.scores(comment, risks) if score.value > bar]
        for score in sorted(cleared, key=rank, reverse=True):
            if concept := self._concept(score):
                return Raised(concept, self._weightiest_sentence(comment, score))
        if _OTHER_LANGUAGE not in self._silenced and self._is_foreign(comment):
            return Raised(_OTHER_LANGUAGE, comment.sentences[0].text)
        return None

    def _concept(self, score: Score) -> str | None:
        """Silencing one concept must not hide a finding that could as well be another."""
        fits = {concept: self._sum(concept, score.passage.features) for concept in CONCEPTS[score.risk]}
        least = max(fits.values()) - _CLOSE_SECOND
        close = [concept for concept, fit in fits.items() if concept not in self._silenced and fit >= least]
        return max(close, key=fits.__getitem__, default=None)

    def _weightiest_sentence(self, comment: Comment, score: Score) -> str:
        sentences = score.passage.sentences
        return max(sentences, key=lambda sentence: self._weigh(score.risk, comment.passage([sentence]))).text

    def _is_foreign(self, comment: Comment) -> bool:
        """A low score means nothing when the words are not known."""
        words = len(comment.stems)
        return words >= _FEWEST_WORDS and self._sum(FAMILIAR, comment.stems) < _FAMILIAR_SHARE * words

    def _weigh(self, risk: Risk, passage: Passage) -> float:
        return self._sum(risk, passage.features) / passage.size

    def _sum(self, table: str, features: Iterable[str]) -> int:
        return sum(map(self._weights.get(table, {}).get, features, repeat(0)))
