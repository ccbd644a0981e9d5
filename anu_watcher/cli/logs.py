"""`logs`."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.state import complete_task
from anu_watcher.cli.terminal import json_option
from anu_watcher.model.config import LOG_NAME
from anu_watcher.model.errors import InputError
from anu_watcher.model.text import log_line, nfc, timestamp

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Keep printing new lines.")
@click.option("--task", shell_complete=complete_task, help="Only this task's lines.")
@click.option("--since", metavar="WHEN", help="An age (90s, 10m, 2h, 3d) or a date and time.")
@json_option
def logs(follow: bool, task: str | None, since: str | None, as_json: bool) -> None:
    """Read the daemon's log.

    \b
    Examples:
      anu-watcher logs -f
      anu-watcher logs --task task-7 --since 2h
    """
    start = timestamp(moment(since, "--since", -1)) if since else ""
    if task:
        task = nfc(task)
    with suppress(KeyboardInterrupt):
        for line in _lines(required_folders().state_dir / LOG_NAME, follow):
            entry = _entry(line, task)
            if not entry or entry["time"] < start:
                continue
            if as_json:
                print(line.rstrip("\n"))
            else:
                print(log_line(entry))


def _entry(line: str, task: str | None) -> dict[str, Any] | None:
    """The line's entry, unless it is another task's."""
    if task and task not in line:
        return None  # without the cost of parsing it
    try:
        entry: dict[str, Any] = json.loads(line)
    except ValueError:
        return None  # a crash cut it short
    if task and entry["task"] != task:
        return None
    return entry


def moment(text: str, option: str, direction: int) -> float:
    """A date and time, in the local zone unless it names one, or a span before or after now."""
    if span := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhd])[a-z]*(?: ago)?", text.strip().lower()):
        return time.time() + direction * float(span[1]) * _UNITS[span[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except ValueError:
        raise InputError("should be a span such as 2h, or a time such as 2027-01-02T09:00", field=option) from None


def _lines(current: Path, follow: bool) -> Iterator[str]:
    """Oldest first, across rotations."""
    for rotated in sorted(current.parent.glob(f"{current.stem}.*{current.suffix}")):
        with suppress(FileNotFoundError), open(rotated, encoding="utf-8", errors="replace") as file:
            yield from file
    while True:
        with suppress(FileNotFoundError), open(current, encoding="utf-8", errors="replace") as file:
            yield from file
            while follow and _is_still(current, file.fileno()):
                sys.stdout.flush()
                time.sleep(0.1)
                yield from file
        if not follow:
            return
        time.sleep(0.1)


def _is_still(path: Path, descriptor: int) -> bool:
    return os.path.samestat(os.stat(path), os.fstat(descriptor))
