"""Splits prose into sentences and finds phrases in each, in one pass however many phrases there are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product

import ahocorasick
import bracex

from anu_watcher.model.errors import FieldError
from anu_watcher.rules.cues import file_names

Spans = dict[str, list[tuple[int, int]]]

MAX_SENTENCE = 600
_OVERLAP = 100
_HARMLESS = "@harmless"
_UNSPACED = "々ぁ-ゖァ-ヺー-鿿"  # Japanese and Chinese
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_TAKES_ANY_ENDING = re.compile(f"[가-힣{_UNSPACED}]")
_TOKEN = re.compile(rf"[^\W_가-힣{_UNSPACED}]+|[가-힣]+|[{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_CODE_SPAN = re.compile("`[^`]+`")
_FLAG_DASHES = re.compile(r"(?<![\w-])--(?=[a-z])")
_KOREAN_SPACE = re.compile("(?<=[가-힣]) (?=[가-힣])")
# The start of a word stands for all its forms. Japanese and Chinese have no spaces, so there a character is a word.
_STEM = re.compile(r"(?<![가-힣])[가-힣]{1,2}|[ぁ-鿿]|(?<![^\W\dぁ-鿿])[^\W\dぁ-鿿]{1,6}")
# The same for plain ASCII, where they are far quicker.
_ASCII_TOKEN = re.compile("[a-z0-9]+")
_ASCII_STEM = re.compile("([A-Za-z_]{1,6})[A-Za-z_]*")


@dataclass(frozen=True)
class Sentence:
    text: str
    words: str  # in lower case and without punctuation
    spans: Spans  # where each term occurs
    hints: list[str] = field(default_factory=list)

    @cached_property
    def vocabulary(self) -> set[str]:
        """Its stems, each pair of neighbouring stems, and its `@groups`."""
        stems = stems_of(self.words)
        pairs = map(" ".join, pairwise(stems))
        groups = (term for term in self.spans if term.startswith("@"))
        return {*stems, *pairs, *groups}


def stems_of(words: str) -> list[str]:
    pattern = _ASCII_STEM if words.isascii() else _STEM
    return pattern.findall(words)


def without_code(text: str) -> str:
    return _CODE_SPAN.sub(" ", text)


class PhraseFinder:
    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        """`terms` gives the phrases that each term stands for."""
        meanings: dict[str, list[str]] = defaultdict(list)
        for term, phrases in terms.items():
            for spelling in dict.fromkeys(spelling for phrase in phrases for spelling in _spellings(phrase)):
                meanings[spelling].append(term)
        self._automaton = ahocorasick.Automaton()
        for spelling, found in meanings.items():
            self._automaton.add_word(spelling, (len(spelling), found))
        self._automaton.make_automaton()

    def sentences(self, prose: str, path: str) -> list[Sentence]:
        return [self._read(text, path) for text in _split(prose)]

    def _read(self, text: str, path: str) -> Sentence:
        plain = file_names.as_words(text, path)
        if "--" in plain:
            plain = _FLAG_DASHES.sub(" cliflag ", plain)
        plain = _CODE_SPAN.sub(lambda code: _CAMEL_HUMP.sub(" ", code[0]), plain)
        words = _words(plain)
        return Sentence(text, words, self._spans(words))

    def _spans(self, words: str) -> Spans:
        """A hit inside a harmless phrase, such as "dependency injection", is dropped."""
        spans: Spans = {}
        for last, (size, terms) in self._automaton.iter(f" sentencestart {words} "):
            for term in terms:
                spans.setdefault(term, []).append((last + 1 - size, last + 1))
        return _outside(spans[_HARMLESS], spans) if _HARMLESS in spans else spans


def _outside(covers: Sequence[tuple[int, int]], spans: Spans) -> Spans:
    def is_free(span: tuple[int, int]) -> bool:
        return not any(left <= span[0] and span[1] <= right + 1 for left, right in covers)

    return {term: free for term, found in spans.items() if (free := list(filter(is_free, found)))}


def _split(prose: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(prose):
        # Overlapping pieces keep the time linear when a "sentence" never ends.
        for start in range(0, len(sentence), MAX_SENTENCE - _OVERLAP):
            yield sentence[start : start + MAX_SENTENCE]


def _words(text: str) -> str:
    normal = unicodedata.normalize("NFKC", text).lower()
    pattern = _ASCII_TOKEN if normal.isascii() else _TOKEN
    return " ".join(pattern.findall(normal))


def _spellings(phrase: str) -> Iterator[str]:
    """Each string whose presence in a sentence's words is a match of the phrase."""
    for variant in bracex.expand(phrase, limit=0):
        if "*" in variant.removesuffix("*"):
            raise FieldError("cues", f"in {phrase!r}, a * may only end the phrase")
        for written in dict.fromkeys((variant, _CAMEL_HUMP.sub(" ", variant))):
            if words := _words(written):
                yield from _spacings(_with_boundaries(words, is_stem=variant.endswith("*")))


def _with_boundaries(words: str, is_stem: bool) -> str:
    """A space marks a word's boundary. A stem and Korean take any ending, and unspaced text matches anywhere."""
    if not _UNSPACED_LETTER.match(words):
        words = " " + words
    if is_stem or _TAKES_ANY_ENDING.match(words[-1]):
        return words
    return words + " "


def _spacings(words: str) -> Iterator[str]:
    """Korean is written with or without each space."""
    first, *rest = _KOREAN_SPACE.split(words)
    for endings in product(*((" " + piece, piece) for piece in rest)):
        yield first + "".join(endings)
