"""`inbox`."""

from typing import Any

import click

from anu_watcher.cli.explain import say_evidence
from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState, Standing
from anu_watcher.cli.status import health_line
from anu_watcher.cli.terminal import json_option, say, say_folded, say_json
from anu_watcher.model.status import state_of_condition
from anu_watcher.model.text import count, shell_word
from anu_watcher.model.verdict import State, Topic
from anu_watcher.outputs.next_steps import questions


@click.command()
@json_option
def inbox(as_json: bool) -> None:
    """List what waits for you, each with the command that settles it.

    \b
    Example:
      anu-watcher inbox --json | jq -r '.items[].commands[]'
    """
    with LocalState(required_config()) as state:
        daemon, tasks = state.daemon(), state.tasks()
    items = [item for standing in tasks for item in _items(standing)]
    if as_json:
        say_json({"daemon": daemon, "items": items})
        return
    click.echo(health_line(daemon))
    for item in items:
        say()
        if not item["markers"]:
            say_folded(f"{item['task_id']}: the task failed", bold=True)
        for marker in item["markers"]:
            say_folded(f"{item['task_id']}: {marker['summary']}", bold=True)
            say_evidence(marker, 2)
        for why, command in item["choices"]:
            say_folded(f"{why}{':' if command else '.'}", 2)
            if command:
                say(f"    {command}", fg="cyan")
    blind = [
        each.view
        for each in tasks
        if each.view["unknown"] and not any(c["topic"] == Topic.SOURCE for c in each.conditions)
    ]
    if blind:
        say()
        say_folded(
            f"{count(len(blind), 'task')} unknown, such as {blind[0]['task_id']}: {blind[0]['unknown']}", fg="yellow"
        )
    elif not items:
        say("Nothing waits for you.")


def _items(standing: Standing) -> list[dict[str, Any]]:
    task = standing.view["task_id"]
    asked = questions(task, [each["now"] for each in standing.conditions if state_of_condition(each) != State.FIXING])
    if standing.view["failed"]:
        why = "It is not ready until it, or a follow-up, finishes well. See what happened"
        asked[((why, f"anu-watcher explain {shell_word(task)}"),)] = []
    return [
        {
            "task_id": task,
            "markers": markers,
            "choices": options,
            "commands": [command for _, command in options if command],
        }
        for options, markers in asked.items()
    ]
