"""Takes a comment's Markdown apart."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

# Blocks are all that is needed, and inline parsing is most of the cost.
_PARSER = MarkdownIt("commonmark").disable("inline")
_TAG = re.compile(r"<(/?)details\b[^<>]{0,200}>|<summary\b[^<>]{0,200}>(.{0,300}?)</summary>", re.I | re.S)
_MARKUP = re.compile(
    r"(`[^`\n]{1,300}`)|!\[[^\[\]\n]{0,200}\]\([^()\s]{0,2000}\)|(?<=\])\([^()\s]{0,2000}\)"
    r"|</?(?:a|b|i|p|br|img|su[bp]|picture|source|div|span|strong|em|code|blockquote)\b[^<>]{0,4000}>|\*\*"
)


class Block(NamedTuple):
    text: str
    language: str | None  # None for prose
    folded_under: str | None  # the summary of the innermost <details>


def blocks(body: str) -> Iterator[Block]:
    folds: list[str] = []
    for token in _PARSER.parse(body):
        if token.type in ("fence", "code_block"):
            yield Block(token.content, token.info.strip().lower(), folds[-1] if folds else None)
        elif token.type in ("inline", "html_block"):
            # An inline token may only mention the tag, in backticks.
            pieces = _TAG.split(token.content) if token.type == "html_block" else [token.content]
            for index in range(0, len(pieces), 3):
                if text := _plain(pieces[index]):
                    yield Block(text, None, folds[-1] if folds else None)
                closing, summary = [*pieces[index + 1 : index + 3], None, None][:2]
                if closing == "":
                    folds.append("")
                elif closing:
                    del folds[-1:]
                elif summary is not None and folds:
                    folds[-1] = summary


def _plain(markdown: str) -> str:
    first, *rest = markdown.split("<!--")
    visible = first + "".join(piece.partition("-->")[2] if "-->" in piece else piece for piece in rest)
    return " ".join(_MARKUP.sub(r"\1", visible).split())
