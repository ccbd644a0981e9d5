"""A finding's prose, as the scorer sees it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from math import sqrt
from typing import NamedTuple

from anu_watcher.model.paths import is_prose, is_test
from anu_watcher.rules.cues.phrases import Sentence, stems_of, without_code

ENGLISH = "english"
EAST_ASIAN = "east_asian"  # Korean, Japanese and Chinese

_EAST_ASIAN_LETTER = re.compile("[가-힣ぁ-鿿]")
_MOST_HINTS = 4
_FEWEST_FEATURES = 30


class Passage(NamedTuple):
    sentences: Sequence[Sentence]
    features: set[str]

    @property
    def size(self) -> float:
        """What its summed weights are divided by, so that a long passage does not score by length alone."""
        return sqrt(max(len(self.features), _FEWEST_FEATURES))


@dataclass(frozen=True)
class Comment:
    path: str
    sentences: Sequence[Sentence]
    has_suggestion: bool

    @cached_property
    def stems(self) -> list[str]:
        """The stems of its words, without those in backticks."""
        text = " ".join(sentence.text for sentence in self.sentences)
        return stems_of(without_code(text).lower())

    @cached_property
    def language(self) -> str:
        """Text in any other language counts as English here."""
        east_asian = sum(1 for stem in filterfalse(str.isascii, self.stems) if _EAST_ASIAN_LETTER.match(stem))
        return EAST_ASIAN if 2 * east_asian > len(self.stems) else ENGLISH

    @cached_property
    def whole(self) -> Passage:
        return self.passage(self.sentences)

    def hinted_sentences(self) -> list[Passage]:
        return [self.passage([sentence]) for sentence in self.sentences if sentence.hints]

    def passage(self, sentences: Sequence[Sentence]) -> Passage:
        """Its features are its vocabulary, how many hints each concept has, and the comment's circumstances."""
        features = self._circumstances.union(*(sentence.vocabulary for sentence in sentences))
        hints = Counter(hint for sentence in sentences for hint in sentence.hints)
        for hint, number in hints.items():
            features.update(f"${hint} {nth}" for nth in range(1, min(number, _MOST_HINTS) + 1))
        return Passage(sentences, features)

    @cached_property
    def _circumstances(self) -> set[str]:
        holds = {"$test": is_test(self.path), "$prose": is_prose(self.path), "$suggestion": self.has_suggestion}
        return {feature for feature in holds if holds[feature]}
