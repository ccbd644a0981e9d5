"""`doctor`."""

import sys

import click

from anu_watcher.cli.settings import required_config
from anu_watcher.cli.terminal import OBJECTS, json_option, say_folded, say_json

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
    from anu_watcher.daemon.diagnosis import diagnose

    results = []
    for result in diagnose(required_config()):
        results.append(result)
        if not as_json:
            mark, colour = _MARKS[result.status]
            say_folded(f"{mark} {result.finding}", fg=colour)
            if result.mend:
                say_folded(result.mend, 4)
    if as_json:
        say_json({"checks": [result._asdict() for result in results]})
    sys.exit(OBJECTS if any(result.status == "problem" for result in results) else 0)
