"""Splits prose into sentences and finds phrases in each, in one pass however many phrases there are."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import ahocorasick
import bracex

from anu_watcher.model.errors import FieldError

Spans = dict[str, list[tuple[int, int]]]

_HARMLESS = "@harmless"
MAX_SENTENCE = 600
_UNSPACED = "々ぁ-ゖァ-ヺー-鿿"  # Japanese and Chinese
_TOKEN = re.compile(rf"[^\W_가-힣{_UNSPACED}]+|[가-힣]+|[{_UNSPACED}]+")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
# The start of a word stands for all its forms. Japanese and Chinese have no spaces, so there a character is a word.
_STEM = re.compile(r"([가-힣]{1,2})[가-힣]*|([ぁ-鿿])|([^\W\dぁ-鿿]{1,6})[^\W\dぁ-鿿]*")
_FILE_NAME = re.compile(
    r"(?<![\w./-])[\w./-]{1,120}\.(?:py|sh|[cm]?[jt]sx?|go|rs|java|kts?|rb|php|cs|cpp|hpp|swift|dart|vue|svelte|json|toml"
    r"|ya?ml|md|sql|s?css|html|xml|gradle|txt|lock|ini|cfg|proto|prisma|tf)(?![\w(])|\b(?:Dockerfile|Makefile|README)\b",
    re.ASCII,
)
_NOT_A_FILE = re.compile(
    r"(?i)(?:node|next|nuxt|vue|react|three|express|chart|d3|nest)\.js|(?:res|req|resp|response|request)\.json"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    words: str  # in lower case and without punctuation
    spans: Spans  # where each term occurs
    hints: list[str] = field(default_factory=list)

    @cached_property
    def stems(self) -> list[str]:
        return stems_of(self.words)


def _split(prose: str) -> Iterator[str]:
    for sentence in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n", prose):
        # Overlapping pieces keep the time linear when a "sentence" never ends.
        for start in range(0, len(sentence), MAX_SENTENCE - 100):
            yield sentence[start : start + MAX_SENTENCE]


def _words(text: str) -> str:
    return " ".join(_TOKEN.findall(unicodedata.normalize("NFKC", text).lower()))


def stems_of(words: str) -> list[str]:
    return list(map("".join, _STEM.findall(words)))


def _spellings(phrase: str) -> Iterator[str]:
    """Whole words, unless it ends in `*`. Korean takes any ending and may lose a space. Unspaced text is anywhere."""
    for variant in bracex.expand(phrase, limit=0):
        if "*" in variant.removesuffix("*"):
            raise FieldError("cues", f"in {phrase!r}, a * may only end the phrase")
        for words in filter(None, map(_words, dict.fromkeys((variant, _CAMEL_HUMP.sub(" ", variant))))):
            start = "" if re.match(f"[{_UNSPACED}]", words) else " "
            end = "" if variant.endswith("*") or re.match(f"[가-힣{_UNSPACED}]", words[-1]) else " "
            first, *rest = re.split("(?<=[가-힣]) (?=[가-힣])", words)
            for gaps in product((" ", ""), repeat=len(rest)):
                yield start + first + "".join(map(str.__add__, gaps, rest)) + end


class PhraseFinder:
    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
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
        """A hit inside a harmless phrase, such as "dependency injection", is dropped."""

        def name_file(match: re.Match[str]) -> str:
            is_own = posixpath.basename(match[0]) in (name := posixpath.basename(path), name.partition(".")[0])
            return " ownfile " if is_own else match[0] if _NOT_A_FILE.fullmatch(match[0]) else " otherfile "

        named = re.sub(r"(?<![\w-])--(?=[a-z])", " cliflag ", _FILE_NAME.sub(name_file, text))
        words = _words(re.sub("`[^`]+`", lambda code: _CAMEL_HUMP.sub(" ", code[0]), named))
        found = self._automaton.iter(f" sentencestart {words} ")
        hits = [(end + 1 - size, end + 1, terms) for end, (size, terms) in found]
        harmless = [(start, end) for start, end, terms in hits if _HARMLESS in terms]
        spans: Spans = {}
        for start, end, terms in hits:
            if not any(left <= start and end <= right + 1 for left, right in harmless):
                for term in terms:
                    spans.setdefault(term, []).append((start, end))
        return Sentence(text, words, spans)
