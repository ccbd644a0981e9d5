"""`status` and `wait`."""

import sys
import time
from contextlib import suppress
from typing import Any

import click

from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState, Standing, age, complete_task
from anu_watcher.cli.terminal import (
    COULD_NOT_TELL,
    OBJECTS,
    cells,
    columns,
    duration,
    fit,
    json_option,
    paint,
    say,
    say_folded,
    say_json,
)
from anu_watcher.model.config import Config
from anu_watcher.model.status import state_of_condition
from anu_watcher.model.text import count, printable
from anu_watcher.model.verdict import Kind, State

COLOURS = {State.NEEDS_CHAIR: "red", State.UNKNOWN: "yellow", State.READY: "green", State.FIXING: "cyan"}


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@click.option("--watch", is_flag=True, help="Keep the display up to date; with --json, print each change.")
@json_option
def status(task: str | None, watch: bool, as_json: bool) -> None:
    """Show whether anything needs you, most urgent first.

    \b
    Examples:
      anu-watcher status --watch
      anu-watcher status task-7 --json
    """
    config = required_config()
    if watch:
        with suppress(KeyboardInterrupt):
            _watch(config, task, as_json)
        return
    daemon, tasks = _read(config, task)
    if as_json:
        say_json(_as_json(daemon, tasks))
        return
    if not task:
        click.echo(_table(daemon, tasks))
        return
    click.echo(health_line(daemon))
    say(f"{task} is {tasks[0].view['state']}", bold=True, fg=COLOURS.get(tasks[0].view["state"]))
    say_standing(tasks[0])


@click.command()
@click.argument("task", shell_complete=complete_task)
@click.option(
    "--until",
    "states",
    required=True,
    multiple=True,
    type=click.Choice([*map(str, State)], False),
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
    config, deadline = required_config(), time.monotonic() + timeout
    while True:
        daemon, [standing] = _read(config, task)
        state = standing.view["state"]
        if state in (*states, State.CLOSED) or time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    if as_json:
        say_json(_as_json(daemon, [standing]))
    else:
        say(f"{task} is {state}" + ("" if daemon["running"] else ", as far as is known: the daemon is not running"))
    sys.exit(0 if state in states else OBJECTS if state == State.CLOSED else COULD_NOT_TELL)


def say_standing(standing: Standing) -> None:
    view = standing.view
    say()
    facts = {
        "PR": view["pr_url"],
        "Accepted head": view["head_sha"],
        "PR head": view["pr_head_sha"] != view["head_sha"] and view["pr_head_sha"],
        "Rounds left": str(view["rounds_left"]),
        "Led by": view["led_by"],
        "Ended": view["ending"],
        "Last judged": view["checked_at"] and f"{duration(age(view['checked_at']))} ago",
        "Unknown": view["unknown"],
        "Waiting for": "; ".join(view["waiting_for"]),
    }
    for name, value in facts.items():
        if value:
            say_folded(f"{name}: {value}")
    for thread in view["other_threads"]:
        say_folded(f"Open thread: {thread['author']} on {thread['path']} {thread['url'] or ''}")
    for condition in standing.conditions:
        say_folded(f"Open: {condition['now']['kind']}, {condition['now']['summary']}")


def _read(config: Config, task: str | None) -> tuple[dict[str, Any], list[Standing]]:
    with LocalState(config) as state:
        return state.daemon(), state.tasks(task)


def _as_json(daemon: dict[str, Any], tasks: list[Standing]) -> dict[str, Any]:
    return {"daemon": daemon, "tasks": [{**view, "open": [each["marker"] for each in open_]} for view, open_ in tasks]}


def _watch(config: Config, task: str | None, as_json: bool) -> None:
    if sys.stdout.isatty() and not as_json:
        from rich.live import Live
        from rich.text import Text

        with Live(auto_refresh=False, screen=True) as live:
            while True:
                live.update(Text.from_ansi(_table(*_read(config, task))), refresh=True)
                time.sleep(0.5)
    shown = None
    while True:
        daemon, tasks = _read(config, task)
        if shown != (now := (daemon["running"], [(each.view["state"], _row_text(each)) for each in tasks])):
            shown = now
            say_json(_as_json(daemon, tasks)) if as_json else click.echo(_table(daemon, tasks) + "\n")
        time.sleep(0.5)


def _table(daemon: dict[str, Any], tasks: list[Standing]) -> str:
    width = columns()
    leaders = (each.view for each in tasks if not each.view["led_by"] or each.conditions)
    needy = sum(view["failed"] or view["state"] in (State.NEEDS_CHAIR, State.UNKNOWN, State.READY) for view in leaders)
    if not tasks:
        return f"{health_line(daemon)}\nNo tasks yet. Add one with `anu-watcher track`."
    verdict = f"{count(needy, 'task')} for you: see `anu-watcher inbox`" if needy else "Nothing needs you."
    lines = [health_line(daemon), paint(verdict, bold=True), ""]
    id_width = min(max(cells(each.view["task_id"]) for each in tasks), width // 4)
    labels = {state: paint(f"{state:11}", fg=COLOURS.get(state)) for state in State}
    for each in tasks:
        name, head = fit(printable(each.view["task_id"]), id_width), each.view["head_sha"] or "-"
        rest = f"{name}{' ' * (id_width - cells(name))}  {head[:8]:8}  {printable(_row_text(each))}"
        lines.append(f"{labels[each.view['state']]}  {fit(rest, width - 13)}")
    return "\n".join(lines)


def health_line(daemon: dict[str, Any]) -> str:
    old = age(daemon["last_pass_at"]) if daemon["last_pass_at"] else None
    data = "no pass yet" if old is None else f"last pass {duration(old)} ago"
    if not daemon["running"]:
        return paint(f"○ not running, {data}. Start it with `anu-watcher run`.", fg="yellow")
    if old and old > 3 * daemon.get("poll_seconds", 10) + 30:
        return paint(f"● running but stuck, {data}. See `anu-watcher logs`.", fg="red")
    if github := daemon.get("github"):
        data += f"; GitHub every {duration(github['interval_seconds'])}"
        data += f", {github['remaining']:,} of {github['limit']:,} points left" if github["limit"] else ""
    return f"{paint('●', fg='green')} running, {data}"


def _row_text(standing: Standing) -> str:
    view = standing.view
    telling = [each["now"] for each in standing.conditions if state_of_condition(each) == view["state"]]
    if len(telling) > 1 and {marker["kind"] for marker in telling} == {Kind.EXPECTED_FILES_MICRO_FIX}:
        return f"{len(telling)} micro-fixes" + (
            " need authorization" if view["state"] == State.NEEDS_CHAIR else " to make"
        )
    if telling:
        return telling[0]["summary"] + (f" (+{len(standing.conditions) - 1})" if len(standing.conditions) > 1 else "")
    if view["led_by"]:
        return f"continues as {view['led_by']}"
    waiting = f"waiting for {view['waiting_for'][0]}" if view["waiting_for"] else ""
    return view["ending"] or view["unknown"] or ("the task failed" if view["failed"] else waiting)
