"""`doctor`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from anu_watcher.cli.settings import required_config, required_config_file
from anu_watcher.cli.terminal import OBJECTS, json_option, say_folded, say_json

if TYPE_CHECKING:
    from anu_watcher.daemon.doctor.result import Result

_MARKS = {"ok": ("✓", None), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the set-up, and say how to mend it. Exit 1 on a problem.

    Run it as the account that runs the daemon.

    \b
    Example:
      anu-watcher doctor
    """
    results = []
    for result in _results():
        results.append(result)
        if not as_json:
            _say(result)
    if as_json:
        say_json({"checks": [result._asdict() for result in results]})
    if any(result.status == "problem" for result in results):
        sys.exit(OBJECTS)


def _results() -> Iterator["Result"]:
    from anu_watcher.daemon.doctor import diagnose
    from anu_watcher.daemon.doctor.service import diagnose_service

    config = required_config()
    in_this_shell = []
    for result in diagnose(config):
        in_this_shell.append(result)
        yield result
    yield from diagnose_service(config, required_config_file(), in_this_shell)


def _say(result: "Result") -> None:
    mark, colour = _MARKS[result.status]
    say_folded(f"{mark} {result.finding}", fg=colour)
    if result.mend:
        say_folded(result.mend, 4)
