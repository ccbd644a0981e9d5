"""Printing. Outside text is escaped, colour appears only on a terminal, and widths are counted in cells."""

import os
import sys
from functools import cache
from typing import Any

import click

from anu_watcher.model.text import printable, to_json

OBJECTS, BAD_INPUT, COULD_NOT_TELL = 1, 2, 3
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str = "", **style: Any) -> None:
    print(paint(printable(text), **style))


def paint(text: str, **style: Any) -> str:
    return click.style(text, **style) if style and _is_terminal() and not os.environ.get("NO_COLOR") else text


@cache
def _is_terminal() -> bool:
    return sys.stdout.isatty()


def complain(error: object) -> None:
    click.echo(f"anu-watcher: {printable(str(error))}", err=True)


def say_json(value: object) -> None:
    click.echo(to_json(value))


def columns() -> int:
    """A pipe has no width, so nothing is cut or folded for it."""
    if (given := os.environ.get("COLUMNS", "")).isdigit():
        return max(int(given), 40)
    return max(os.get_terminal_size().columns or 80, 40) if _is_terminal() else sys.maxsize


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    if text.isascii():
        return text[: width - 1] + "…"
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"


def say_folded(text: str, indent: int = 0, **style: Any) -> None:
    """For prose. A command is never folded, so that it can be copied."""
    text, width = printable(text), columns() - indent
    while cells(text) > width:
        head = fit(text, width + 1)[:-1]
        cut = head.rfind(" ") if " " in head[1:] else len(head.rstrip())
        say(" " * indent + text[:cut], **style)
        text = text[cut:].lstrip()
    say(" " * indent + text, **style)


def duration(seconds: float) -> str:
    unit, size = next((each for each in (("d", 86400), ("h", 3600), ("m", 60)) if seconds >= 2 * each[1]), ("s", 1))
    return f"{max(seconds, 0) // size:.0f}{unit}"
