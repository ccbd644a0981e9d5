"""Printing. Outside text is escaped, colour appears only on a terminal, and widths are counted in cells."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import click

from anu_watcher.model.text import printable, to_json

OBJECTS = 1
BAD_INPUT = 2
COULD_NOT_TELL = 3
_NARROWEST = 40
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str = "", **style: Any) -> None:
    print(paint(printable(text), **style))


def paint(text: str, **style: Any) -> str:
    if style and _is_terminal() and not os.environ.get("NO_COLOR"):
        return click.style(text, **style)
    return text


@cache
def _is_terminal() -> bool:
    return sys.stdout.isatty()


def complain(error: object) -> None:
    click.echo(f"anu-watcher: {printable(str(error))}", err=True)


def say_json(value: object) -> None:
    click.echo(to_json(value))


def columns() -> int:
    """The width to print to. A pipe has none, so nothing is cut or folded for it."""
    given = os.environ.get("COLUMNS", "")
    if given.isdecimal():
        return max(int(given), _NARROWEST)
    if _is_terminal():
        return max(os.get_terminal_size().columns or 80, _NARROWEST)
    return sys.maxsize


def cells(text: str) -> int:
    """How wide the text is on a terminal, where a Hangul syllable takes two cells."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit(text: str, width: int) -> str:
    """The text, cut with an ellipsis if it is wider."""
    if cells(text) <= width:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"


def say_folded(text: str, indent: int = 0, **style: Any) -> None:
    """For prose. A command is never folded, so that it can be copied."""
    for line in _folded(printable(text), columns() - indent):
        say(" " * indent + line, **style)


def _folded(text: str, width: int) -> Iterator[str]:
    """rich's own wrapping needs its Console, which would add a fifth to the time of `inbox`."""
    while cells(text) > width:
        from rich.cells import chop_cells

        fitting = chop_cells(text[: 2 * width], width)[0]
        cut = text.rfind(" ", 1, len(fitting) + 1)
        if cut < 0:
            cut = len(fitting)
        yield text[:cut]
        text = text[cut:].lstrip()
    yield text


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """For commands that are run seldom: rich takes 20 ms to load, and a third of a millisecond a row."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=min(columns(), 10_000)).print(table)


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0) // 1:.0f}s"
