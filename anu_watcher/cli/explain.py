"""`explain`."""

import re
from collections.abc import Mapping
from typing import Any

import click

from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState, complete_task
from anu_watcher.cli.status import say_standing
from anu_watcher.cli.terminal import json_option, say, say_folded, say_json
from anu_watcher.model.text import excerpt
from anu_watcher.model.verdict import Kind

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
    with LocalState(required_config()) as state:
        [standing], timeline = state.tasks(task), state.records.timeline(state.chain(task))
    if as_json:
        say_json({**standing.view, "open": [each["marker"] for each in standing.conditions], "timeline": timeline})
        return
    say(f"{task} is {standing.view['state']}", bold=True)
    say_standing(standing)
    say()
    for entry in timeline:
        where = f" ({entry['task_id']})" if entry["task_id"] != task else ""
        head = f" at {entry['head_sha'][:8]}" if entry.get("head_sha") else ""
        say_folded(f"{entry['created_at']}  {entry['kind']}{head}{where}", bold=True)
        say_folded(entry["summary"], 4)
        if "reasons" in entry and entry["kind"] != Kind.CLEARED:
            say_evidence(entry, 4)


def say_evidence(marker: Mapping[str, Any], indent: int) -> None:
    reasons, details = marker["reasons"], marker["details"]
    if quoted := details.get("quoted_reviewer_text"):
        without_badges = re.sub(r"!\[[^\]]{0,40}\]\([^)]{0,200}\)", "", quoted[:2000])
        say_folded(f"> {excerpt(without_badges, 300)}", indent, dim=True)
    for reason in reasons[:_SHOWN_REASONS]:
        say_folded(f"{reason['code']}: {reason['detail']}", indent)
    if len(reasons) > _SHOWN_REASONS:
        say_folded(f"… and {len(reasons) - _SHOWN_REASONS} more, which --json shows", indent)
    if details.get("url"):
        say(" " * indent + details["url"], dim=True)
