"""`inbox`."""

from collections import defaultdict
from typing import Any

import click

from anu_watcher.cli.explain import say_evidence
from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.standing import health_line
from anu_watcher.cli.state import LocalState, TaskStatus, complete_task
from anu_watcher.cli.terminal import columns, fit, json_option, say, say_folded, say_json
from anu_watcher.model.status import is_with_agent
from anu_watcher.model.text import count, printable, shell_word
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.outputs.questions import Option, Question, questions

_MOST_IN_FULL = 10  # markers; more would not fit two screens
_MOST_NAMED = 3
_LINE_WIDTH = 160


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@click.option("--full", is_flag=True, help="Show every question whole, however many there are.")
@json_option
def inbox(task: str | None, full: bool, as_json: bool) -> None:
    """List what waits for you, each with the commands that settle it.

    A long list is shown as a line for each task.

    \b
    Examples:
      anu-watcher inbox task-7
      anu-watcher inbox --json | jq -r '.items[].commands[]'
    """
    with LocalState(required_folders()) as state:
        daemon = state.daemon()
        if task:
            tasks = [each for member in state.chain(task) for each in state.tasks(member)]
        else:
            tasks = state.tasks(with_proofs=False)
    asked = [(standing, question) for standing in tasks for question in _questions(standing, short=not as_json)]
    if as_json:
        say_json({"daemon": daemon, "items": [_as_json(*each) for each in asked]})
        return
    click.echo(health_line(daemon))
    if task or full or sum(len(question.markers) or 1 for _, question in asked) <= _MOST_IN_FULL:
        for standing, question in asked:
            _say_in_full(standing, question)
    else:
        _say_in_brief(asked)
    blind = [each.view for each in tasks if each.view["unknown"] and not _has_outage(each)]
    if blind:
        say()
        example = blind[0]
        say_folded(
            f"{count(len(blind), 'task')} unknown, such as {example['task_id']}: {example['unknown']}", fg="yellow"
        )
    elif not asked:
        say("Nothing waits for you.")


def _has_outage(standing: TaskStatus) -> bool:
    return any(condition["topic"] == Topic.SOURCE for condition in standing.conditions)


def _questions(standing: TaskStatus, short: bool) -> list[Question]:
    task = standing.view["task_id"]
    found = questions(task, [each["now"] for each in standing.conditions if not is_with_agent(each)], short)
    if standing.view["failed"]:
        why = "It is not ready until it, or a follow-up, finishes well. See what happened"
        found.append(Question([], (Option(why, f"anu-watcher explain {shell_word(task)}"),)))
    return found


def _as_json(standing: TaskStatus, question: Question) -> dict[str, Any]:
    return {
        "task_id": standing.view["task_id"],
        "markers": question.markers,
        "choices": question.options,
        "commands": [option.command for option in question.options if option.command],
    }


def _say_in_full(standing: TaskStatus, question: Question) -> None:
    task = standing.view["task_id"]
    say()
    if standing.view["title"]:
        say_folded(standing.view["title"], dim=True)
    if not question.markers:
        say_folded(f"{task}: the task failed", bold=True)
    for marker in question.markers:
        say_folded(f"{task}: {marker['summary']}", bold=True)
        say_evidence(marker, 2)
    for option in question.options:
        say_folded(f"{option.what}{':' if option.command else '.'}", 2)
        if option.command:
            say(f"    {option.command}", fg="cyan")


def _say_in_brief(asked: list[tuple[TaskStatus, Question]]) -> None:
    """What one command, or one mend, settles for many tasks is said once."""
    unauthorized: list[str] = []
    faults: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for standing, question in asked:
        task = standing.view["task_id"]
        first = question.markers[0] if question.markers else None
        if not first:
            others[task].append("the task failed")
        elif first["kind"] == Kind.EXPECTED_FILES_MICRO_FIX:
            unauthorized.append(task)
        elif first["kind"] == Kind.INPUT_INVALID:
            faults[": ".join(filter(None, (first["details"]["field"], first["details"]["cause"])))].append(task)
        else:
            others[task].append(first["summary"])
    say()
    for task, summaries in others.items():
        more = f" (+{len(summaries) - 1})" if len(summaries) > 1 else ""
        say(fit(printable(f"{task}: {summaries[0]}{more}"), min(columns(), _LINE_WIDTH)))
    for fault, tasks in faults.items():
        say_folded(f"{count(len(tasks), 'task')} with a broken file, such as {', '.join(tasks[:_MOST_NAMED])}: {fault}")
    if unauthorized:
        say_folded(f"{count(len(unauthorized), 'task')} with micro-fixes. Let the agents fix them:")
        say(f"  anu-watcher authorize {' '.join(map(shell_word, unauthorized))}", fg="cyan")
    say()
    say_folded("`anu-watcher inbox TASK` shows the evidence and the commands; --full shows them for all.")
