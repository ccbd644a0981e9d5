"""`explain`."""

from collections.abc import Mapping
from typing import Any

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.standing import say_standing
from anu_watcher.cli.state import LocalState, complete_task
from anu_watcher.cli.terminal import json_option, say, say_folded, say_json
from anu_watcher.model.verdict import Kind
from anu_watcher.outputs.evidence import evidence_lines, links

_SHOWN_REASONS = 8


@click.command()
@click.argument("task", shell_complete=complete_task)
@json_option
def explain(task: str, as_json: bool) -> None:
    """Tell a task's story, with the evidence for each verdict.

    \b
    Example:
      anu-watcher explain task-7
    """
    with LocalState(required_folders()) as state:
        [standing] = state.tasks(task)
        chain = state.chain(task)
        timeline = state.records.timeline(chain)
        decisions = state.records.decisions(chain)
    if as_json:
        markers = [each["marker"] for each in standing.conditions]
        say_json({**standing.view, "open": markers, "timeline": timeline, "decisions": decisions})
        return
    say(f"{task} is {standing.view['state']}", bold=True)
    say_standing(standing)
    say()
    for entry in timeline:
        _say_entry(entry, task)


def _say_entry(entry: Mapping[str, Any], task: str) -> None:
    heading = f"{entry['created_at']}  {entry['kind']}"
    if entry.get("head_sha"):
        heading += f" at {entry['head_sha'][:8]}"
    if entry["task_id"] != task:
        heading += f" ({entry['task_id']})"
    say_folded(heading, bold=True)
    say_folded(entry["summary"], 4)
    if "reasons" in entry and entry["kind"] != Kind.CLEARED:
        say_evidence(entry, 4)


def say_evidence(marker: Mapping[str, Any], indent: int) -> None:
    for line in evidence_lines(marker, _SHOWN_REASONS):
        say_folded(line, indent, dim=line.startswith(">"))
    for url in links(marker):
        say(" " * indent + url, dim=True)
