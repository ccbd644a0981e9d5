"""`digest`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import click

from anu_watcher.cli.logs import moment
from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.standing import health_line, needs_chair
from anu_watcher.cli.state import LocalState, TaskStatus
from anu_watcher.cli.terminal import json_option, say, say_folded, say_json
from anu_watcher.model.text import count, some_of, timestamp
from anu_watcher.model.verdict import Kind, State

_MOST_NAMED = 8
_MOST_OWNERS = 6


@click.command()
@click.option("--since", default="3d", show_default=True, metavar="WHEN", help="An age (8h, 3d) or a date and time.")
@json_option
def digest(since: str, as_json: bool) -> None:
    """Tell what happened while you were away, in a screen.

    \b
    Example:
      anu-watcher digest --since 2d
    """
    start = moment(since, "--since", -1)
    with LocalState(required_folders()) as state:
        daemon = state.daemon()
        tasks = [each for each in state.tasks() if not each.view["led_by"]]
        markers = state.records.markers_since(start, (Kind.PR_CLOSED, Kind.HEAD_ADVANCED))
        asked = state.records.questions_since(start)
    fixes = [each for each in markers if each["details"].get("authority") == "EXCEPTIONAL_OWNER_TRIGGER"]
    told: dict[str, Any] = {
        "since": timestamp(start),
        "merged": _tasks_of(each for each in markers if each["details"].get("merged")),
        "merged_against_the_rules": _tasks_of(each for each in markers if _broke_a_rule(each)),
        "ready": [each.view["task_id"] for each in tasks if each.view["state"] == State.READY],
        "fixed_unattended": _tasks_of(fixes),
        "fixes": len(fixes),
        "waiting": _by_owner(tasks),
        "questions": asked,
    }
    if as_json:
        say_json(told)
        return
    click.echo(health_line(daemon))
    say(f"Since {told['since']}", bold=True)
    _say_tasks("Merged", told["merged"])
    if told["merged_against_the_rules"]:
        _say_tasks("Of those, against the rules", told["merged_against_the_rules"])
    _say_tasks("Ready", told["ready"])
    _say_tasks(f"Fixed unattended, by {count(len(fixes), 'push')}", told["fixed_unattended"])
    owners = list(told["waiting"].items())
    for owner, waiting in owners[:_MOST_OWNERS]:
        _say_tasks(f"Waiting for {owner}", waiting)
    if owners[_MOST_OWNERS:]:
        _say_tasks("Waiting for others", [task for _, waiting in owners[_MOST_OWNERS:] for task in waiting])
    say(f"You were asked {count(asked, 'question')}.")


def _broke_a_rule(marker: dict[str, Any]) -> bool:
    return any(reason["code"] in ("merged_unaccepted", "merged_over_condition") for reason in marker["reasons"])


def _tasks_of(markers: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(marker["task_id"] for marker in markers))


def _by_owner(tasks: list[TaskStatus]) -> dict[str, list[str]]:
    waiting = defaultdict(list)
    for each in tasks:
        view = each.view
        if view["state"] != State.READY and needs_chair(each):
            waiting["you"].append(view["task_id"])
        elif view["waits"]:
            waiting[view["waits"][0]["owner"]].append(view["task_id"])
    return waiting


def _say_tasks(heading: str, tasks: list[str]) -> None:
    names = some_of(tasks, _MOST_NAMED) or "none"
    say_folded(f"{heading}: {names}")
