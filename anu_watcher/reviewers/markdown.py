"""Takes a comment's Markdown apart."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

# Blocks are all that is needed, and inline parsing is most of the cost.
_PARSER = MarkdownIt("commonmark").disable(["inline", "text_join"])
_CODE_SPAN = r"`[^`\n]{1,300}`"
# A code span comes first, since it may only mention a tag.
_STRUCTURE = re.compile(
    rf"{_CODE_SPAN}"
    r"|<!--(?P<hidden>(?:(?!<!--).)*?)-->"
    r"|<summary\b[^<>]{0,200}>(?P<summary>(?:(?!<summary).)*?)</summary>"
    r"|(?P<opening><details\b[^<>]{0,200}>)"
    r"|(?P<closing></details>)",
    re.I | re.S,
)
_TAG_NAMES = "a|b|i|s|p|br|hr|h[1-6]|img|su[bp]|picture|source|div|span|strong|em|code|pre|del|d[ldt]|blockquote"
# Each alternative starts with a plain character, which lets the search skip all the others.
_MARKUP = re.compile(
    rf"{_CODE_SPAN}"
    r"|!\[[^\[\]\n]{0,200}\]\([^()\s]{0,2000}\)"
    r"|\((?<=\]\()[^()\s]{0,2000}\)"
    rf"|</?(?:{_TAG_NAMES})\b[^<>]*+>"
    r"|\*\*"
)
_EMOJI_NAME = re.compile(r":[a-z_]{3,30}:")
_WORD = re.compile(r"[^\W_]+")
_DEEPEST_FOLD = 20

Kind = Literal["text", "summary", "hidden", "code"]


@dataclass(eq=False)
class Fold:
    """A <details> element."""

    summary: str = ""
    last_line: int | None = None  # None if it is never closed


class Block(NamedTuple):
    kind: Kind
    text: str
    line: int  # where it starts, from 0
    folds: tuple[Fold, ...]  # outermost first
    language: str = ""


def blocks(body: str) -> list[Block]:
    """The paragraphs, fold summaries, HTML comments and code blocks of a comment, in order."""
    found: list[Block] = []
    folds: list[Fold] = []
    for token in _PARSER.parse(body):
        line = token.map[0] if token.map else 0
        if token.type in ("fence", "code_block"):
            found.append(Block("code", token.content, line, _innermost(folds), token.info.strip().lower()))
        elif token.type in ("inline", "html_block"):
            found += _split_at_tags(token.content, line, folds)
    return [block for block in found if block.kind == "code" or block.text.strip()]


def _split_at_tags(content: str, line: int, folds: list[Fold]) -> list[Block]:
    """Also opens and closes `folds`."""
    if "<" not in content:
        return [Block("text", content, line, _innermost(folds))]
    found = []
    position = 0
    for tag in _STRUCTURE.finditer(content):
        if not tag.lastgroup:
            continue
        before = content[position : tag.start()]
        found.append(Block("text", before, line, _innermost(folds)))
        line += before.count("\n")
        if tag.lastgroup == "opening":
            folds.append(Fold())
        elif tag.lastgroup == "closing" and folds:
            folds.pop().last_line = line
        elif tag.lastgroup == "hidden":
            found.append(Block("hidden", tag["hidden"], line, _innermost(folds)))
        elif tag.lastgroup == "summary":
            found.append(Block("summary", tag["summary"], line, _innermost(folds)))
            if folds:
                folds[-1].summary = words(tag["summary"])
        line += tag[0].count("\n")
        position = tag.end()
    found.append(Block("text", content[position:], line, _innermost(folds)))
    return found


def _innermost(folds: list[Fold]) -> tuple[Fold, ...]:
    return tuple(folds[-_DEEPEST_FOLD:])


def plain(markdown: str) -> str:
    """The text on one line, without images, link targets, tags or bold."""
    return " ".join(_MARKUP.sub(_only_code, markdown).split())


def _only_code(markup: re.Match[str]) -> str:
    return markup[0] if markup[0].startswith("`") else ""


def words(markdown: str) -> str:
    """Only the words, in lower case, so that two spellings of one label compare equal."""
    text = _EMOJI_NAME.sub(" ", plain(markdown.replace("><", "> <"))).replace("&amp;", " ").replace("&nbsp;", " ")
    return " ".join(_WORD.findall(text.lower()))


def visible_text(body: str) -> str:
    """What a reader sees, on one line and without code blocks."""
    return plain(" ".join(block.text for block in blocks(body) if block.kind in ("text", "summary")))
