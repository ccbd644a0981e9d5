"""The small grammar that all languages share: strings, brackets and the words in names."""

import re
from collections.abc import Iterator

_BLOCK_STRING = r'''""".*?"""|r#".*?(?:"#|$)''' + r"|'''.*?'''"
_QUOTED = "|".join(rf"{quote}(?:\\.|[^{quote}\\\n])*+{quote}" for quote in "\"'`")
STRING = rf"(?<!\\)(?:{_BLOCK_STRING}|{_QUOTED})"
_TOKEN = re.compile(rf"{STRING}|\w+|=>|->|[=!<>]=+|&&|\|\||\S")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OPENERS = frozenset("([{")
_CLOSERS = frozenset(")]}")
_BEFORE_A_WHOLE_VALUE = frozenset({"=", "=>", ":", "return", "if", "elif", "while", "import", "assert", "with", "in"})
_AFTER_A_WHOLE_VALUE = frozenset({"", ":", ",", ")", "}", "{"})


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def words(text: str) -> set[str]:
    """In lower case: `maxFailure_count` holds max, failure and count."""
    return {word.lower() for word in _WORD.findall(text)}


def unformatted(text: str) -> str:
    """One spelling for all that a formatter may make of a statement."""
    found = [_with_double_quotes(token) for token in tokens(text) if token != ";"]
    needless = set(_needless_brackets(found))
    following = [*found[1:], ""]
    kept = []
    for index, token in enumerate(found):
        is_trailing_comma = token == "," and (following[index] in _CLOSERS or not following[index])
        if not is_trailing_comma and index not in needless:
            kept.append(token)
    return " ".join(kept)


def _with_double_quotes(token: str) -> str:
    """Unless double quotes would insert a value, as they do in PHP and Ruby."""
    if token[0] != "'" or len(token) == 1 or "$" in token or "#{" in token:
        return token
    return f'"{token[1:-1]}"'


def _needless_brackets(found: list[str]) -> Iterator[int]:
    """The indexes of round brackets around a whole value, or around an arrow function's parameters."""
    opened = []
    padded = [*found, ""]
    for index, token in enumerate(found):
        if token == "(":
            opened.append(index)
        elif token == ")" and opened:
            start = opened.pop()
            wraps_value = padded[start - 1] in _BEFORE_A_WHOLE_VALUE and padded[index + 1] in _AFTER_A_WHOLE_VALUE
            if wraps_value or padded[index + 1] == "=>":
                yield from (start, index)


def bracketed(text: str) -> tuple[list[str], str]:
    """The comma-separated items in the brackets that the text starts with, and the text after those brackets."""
    items = []
    depth = 0
    start = 1
    for match in _TOKEN.finditer(text):
        token = match[0]
        # A comparison has a space before it; a type's angle brackets do not.
        is_angle = token in "<>" and not text[match.start() - 1].isspace()
        if token in _OPENERS or (is_angle and token == "<"):
            depth += 1
        elif token in _CLOSERS or (is_angle and depth > 1):
            depth -= 1
        if depth == 0 or (depth == 1 and token == ","):
            items.append(text[start : match.start()].strip())
            start = match.end()
        if depth == 0:
            return [item for item in items if item], text[start:].strip()
    items.append(text[start:].strip())
    return [item for item in items if item], ""


def open_brackets(line: str) -> int:
    """How many more round and square brackets the line opens than it closes."""
    bare = re.sub(STRING, "", line)
    return bare.count("(") + bare.count("[") - bare.count(")") - bare.count("]")
