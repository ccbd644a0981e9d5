"""Reads statements without a grammar: a line is nested in the nearest line above it that is indented less."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from anu_watcher.rules.diff.reading.languages import Language
from anu_watcher.rules.diff.reading.statements import MAX_DEPTH, Statement
from anu_watcher.rules.diff.reading.tokens import STRING, open_brackets

_MAX_JOINED_LINES = 30
_LONE_DECORATOR = re.compile(r"@[\w.]+(?:\(.*\))?|#?\[[A-Za-z].*\]")
_SECTION = re.compile(r"\[.+\]")


@dataclass
class _Row:
    """A line, with the lines that continue it."""

    indent: int
    number: int
    lines: list[str]
    unclosed: int = 0


class _LineStatement(Statement):
    def __init__(self, language: Language, parent: Statement | None, row: _Row) -> None:
        super().__init__(language, parent, (row.number, row.number + len(row.lines) - 1))
        self.row = row
        self.nested: list[Statement] = []

    @property
    def source(self) -> tuple[object, ...]:
        return (*self.row.lines, *(child.source for child in self.nested))

    @property
    def lines(self) -> list[str]:
        return self.row.lines

    @property
    def children(self) -> list[Statement]:
        return self.nested


def statements(language: Language, text: str) -> list[Statement]:
    top: list[Statement] = []
    enclosing: list[_LineStatement] = []
    for row in _rows(language, _without_comments(language, text)):
        while enclosing and (enclosing[-1].row.indent >= row.indent or len(enclosing) > MAX_DEPTH):
            enclosing.pop()
        parent = enclosing[-1] if enclosing else None
        statement = _LineStatement(language, parent, row)
        siblings = parent.nested if parent else top
        siblings.append(statement)
        enclosing.append(statement)
    return top


def _without_comments(language: Language, text: str) -> str:
    def blanked(match: re.Match[str]) -> str:
        return match["string"] or "\n" * match[0].count("\n")

    return re.sub(f"{language.comment}|(?P<string>{STRING})", blanked, text, flags=re.MULTILINE)


def _rows(language: Language, text: str) -> Iterator[_Row]:
    row = None
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line:
            continue
        if row and _continues(language, row, line):
            row.lines.append(line)
        else:
            if row:
                yield row
            row = _Row(_indent(language, raw), number, [line])
        if language.kind == "program":
            row.unclosed += open_brackets(line)
    if row:
        yield row


def _continues(language: Language, row: _Row, line: str) -> bool:
    last = row.lines[-1]
    if len(row.lines) >= _MAX_JOINED_LINES:
        return False
    if last.endswith("\\"):
        return True
    if language.kind != "program" or last.endswith(("{", ";")):
        return False
    return row.unclosed > 0 or line == "{" or line.startswith(".") or bool(_LONE_DECORATOR.fullmatch(last))


def _indent(language: Language, raw: str) -> int:
    """Doubled, so that a section's heading and a YAML list can stand between two levels."""
    line = raw.lstrip()
    indent = 2 * (len(raw) - len(line))
    if language.name in ("toml", "settings") and _SECTION.fullmatch(raw.rstrip()):
        return -1
    if language.name == "yaml" and line.startswith("- "):
        return indent + 1
    return indent
