"""`status` and `wait`."""

import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.standing import COLOURS, health_line, in_a_line, needs_chair, say_standing
from anu_watcher.cli.state import LocalState, TaskStatus, complete_task
from anu_watcher.cli.terminal import COULD_NOT_TELL, OBJECTS, cells, columns, fit, json_option, paint, say, say_json
from anu_watcher.model.config import Folders
from anu_watcher.model.text import count, printable
from anu_watcher.model.verdict import State

_REFRESH_SECONDS = 0.5
_STATE_WIDTH = max(map(len, State))


class _Reading(NamedTuple):
    daemon: dict[str, Any]
    tasks: list[TaskStatus]

    def as_json(self) -> dict[str, Any]:
        tasks = [{**view, "open": [each["marker"] for each in conditions]} for view, conditions in self.tasks]
        return {"daemon": self.daemon, "tasks": tasks}


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@click.option("--all", "show_closed", is_flag=True, help="Also list closed tasks, as --json always does.")
@click.option("--watch", is_flag=True, help="Keep the display up to date; with --json, print each change.")
@json_option
def status(task: str | None, show_closed: bool, watch: bool, as_json: bool) -> None:
    """Show who each task waits for; for one task, each proof too.

    \b
    Examples:
      anu-watcher status --watch
      anu-watcher status task-7 --json
    """
    folders = required_folders()
    if watch:
        with suppress(KeyboardInterrupt):
            _watch(folders, task, show_closed or bool(task), as_json)
        return
    reading = _read(folders, task, with_proofs=as_json or bool(task))
    if as_json:
        say_json(reading.as_json())
    elif task:
        [standing] = reading.tasks
        click.echo(health_line(reading.daemon))
        say(f"{task} is {standing.view['state']}", bold=True, fg=COLOURS.get(standing.view["state"]))
        say_standing(standing)
    else:
        click.echo(_table(reading, show_closed))


@click.command()
@click.argument("task", shell_complete=complete_task)
@click.option(
    "--until",
    "states",
    required=True,
    multiple=True,
    type=click.Choice([*map(str, State)], case_sensitive=False),
    metavar="STATE",
    help=f"{', '.join(State)}. May be repeated.",
)
@click.option("--timeout", type=click.FloatRange(0), default=float("inf"), metavar="SECONDS", help="Then exit 3.")
@json_option
def wait(task: str, states: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Block until a task reaches a state. Exit 1 if it closes instead.

    \b
    Example:
      anu-watcher wait task-7 --until READY --until NEEDS_CHAIR --timeout 3600
    """
    folders = required_folders()
    deadline = time.monotonic() + timeout
    while True:
        reading = _read(folders, task)
        state = reading.tasks[0].view["state"]
        if state in (*states, State.CLOSED) or time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    if as_json:
        say_json(reading.as_json())
    elif reading.daemon["running"]:
        say(f"{task} is {state}")
    else:
        say(f"{task} is {state}, as far as is known: the daemon is not running")
    if state not in states:
        sys.exit(OBJECTS if state == State.CLOSED else COULD_NOT_TELL)


def _read(folders: Folders, task: str | None, with_proofs: bool = True) -> _Reading:
    with LocalState(folders) as state:
        return _Reading(state.daemon(), state.tasks(task, with_proofs))


def _watch(folders: Folders, task: str | None, show_closed: bool, as_json: bool) -> None:
    if sys.stdout.isatty() and not as_json:
        from rich.live import Live
        from rich.text import Text

        with Live(auto_refresh=False, screen=True) as live:
            while True:
                live.update(Text.from_ansi(_table(_read(folders, task), show_closed)), refresh=True)
                time.sleep(_REFRESH_SECONDS)
    shown = None
    while True:
        reading = _read(folders, task)
        gist = (reading.daemon["running"], list(map(_gist, reading.tasks)))
        if gist != shown and as_json:
            say_json(reading.as_json())
        elif gist != shown:
            click.echo(_table(reading, show_closed) + "\n")
        shown = gist
        time.sleep(_REFRESH_SECONDS)


def _gist(standing: TaskStatus) -> object:
    """What makes a change worth printing, which the ticking of a deadline does not."""
    view = standing.view
    summaries = [each["now"]["summary"] for each in standing.conditions]
    return view["task_id"], view["state"], view["head_sha"], view["waiting_for"], view["unknown"], summaries


def _table(reading: _Reading, show_closed: bool) -> str:
    if not reading.tasks:
        return f"{health_line(reading.daemon)}\nNo tasks yet. Add one with `anu-watcher track`."
    needy = sum(map(needs_chair, reading.tasks))
    verdict = f"{count(needy, 'task')} for you: see `anu-watcher inbox`" if needy else "Nothing needs you."
    shown = [each for each in reading.tasks if show_closed or each.conditions or each.view["state"] != State.CLOSED]
    lines = [health_line(reading.daemon), paint(verdict, bold=True), "", *_rows(shown)]
    if hidden := len(reading.tasks) - len(shown):
        lines.append(paint(f"{count(hidden, 'closed task')} not shown: add --all.", dim=True))
    return "\n".join(lines)


def _rows(tasks: list[TaskStatus]) -> list[str]:
    """By hand, since a table library takes half a second over a thousand rows."""
    width = columns()
    id_width = min(max((cells(each.view["task_id"]) for each in tasks), default=0), width // 4)
    labels = {state: paint(state.ljust(_STATE_WIDTH), fg=COLOURS.get(state)) for state in State}
    rows = []
    for each in tasks:
        name = fit(printable(each.view["task_id"]), id_width)
        padding = " " * (id_width - cells(name))
        head = each.view["head_sha"] or "-"
        rest = f"{name}{padding}  {head[:8]:8}  {printable(in_a_line(each))}"
        rows.append(f"{labels[each.view['state']]}  {fit(rest, width - _STATE_WIDTH - 2)}")
    return rows
