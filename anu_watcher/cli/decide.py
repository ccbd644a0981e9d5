"""The chair's decisions: `authorize`, `revoke`, `approve`, `reject`, `dismiss` and `recheck`."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import click

from anu_watcher.cli.logs import moment
from anu_watcher.cli.recording import decide, decision_by_me, record, settle, who
from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.state import LocalState, complete_task
from anu_watcher.cli.terminal import COULD_NOT_TELL, json_option
from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import commit_id
from anu_watcher.model.text import count, timestamp
from anu_watcher.rules.authorization import verbs
from anu_watcher.rules.authorization.verbs import Meaning
from anu_watcher.sources.handoff_files import handoff_of
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import real_path

task_argument = click.argument("task", shell_complete=complete_task)
markers_option = partial(
    click.option, "--marker", "markers", multiple=True, metavar="ID", help="From `anu-watcher inbox`. May be repeated."
)


@click.command()
@click.argument("tasks", nargs=-1, required=True, metavar="TASK...", shell_complete=complete_task)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True, help="How many fix orders it covers.")
@click.option("--expires", metavar="WHEN", help="A span (8h, 3d) or a date and time.")
@click.option(
    "--pusher", "pushers", multiple=True, metavar="LOGIN", help="Only this GitHub account may push. May be repeated."
)
@json_option
def authorize(
    tasks: tuple[str, ...], rounds: int, expires: str | None, pushers: tuple[str, ...], as_json: bool
) -> None:
    """Let agents make micro-fixes without asking you.

    \b
    Examples:
      anu-watcher authorize task-7 task-8
      anu-watcher authorize task-7 --rounds 5 --expires 3d
    """
    from anu_watcher.cli.grants import add_authorization, new_authorization

    folders = required_folders()
    limits: dict[str, Any] = {}
    if expires:
        expiry = moment(expires, "--expires", 1)
        if expiry <= time.time():
            raise InputError(f"{expires} is in the past", field="--expires")
        limits["expires_at"] = timestamp(expiry)
    if pushers:
        limits["pushers"] = list(pushers)
    decisions = []
    for task in dict.fromkeys(handoff_of(folders, task).assignment.task_id for task in tasks):
        grant = new_authorization(rounds, who()) | limits
        decision = decision_by_me(task, Meaning(Action.AUTHORIZE, f"authorized {count(rounds, 'round')}", grant["id"]))
        record(folders, [decision], alongside=partial(add_authorization, folders, task, grant))
        decisions.append(decision)
    settle(folders, decisions, as_json)


@click.command()
@task_argument
@json_option
def revoke(task: str, as_json: bool) -> None:
    """End a task's authorizations, and withdraw undelivered orders.

    \b
    Example:
      anu-watcher revoke task-7
    """
    with LocalState(required_folders()) as state:
        decision = decision_by_me(state.chain(task)[-1], Meaning(Action.REVOKE, "revoked every authorization"))
    decide(state.folders, [decision], as_json)


@click.command()
@task_argument
@click.option("--head", metavar="SHA", help="Accept this exact head, before or after it is pushed.")
@markers_option()
@json_option
def approve(task: str, head: str | None, markers: tuple[str, ...], as_json: bool) -> None:
    """Accept a head, or order the fix of what a marker names.

    \b
    Examples:
      anu-watcher approve task-7 --head ea2eb02a
      anu-watcher approve task-7 --marker 3b9f60 --marker 71c2de
    """
    if not head and not markers:
        raise click.UsageError("Give --head or --marker. `anu-watcher inbox` shows both.")
    with LocalState(required_folders()) as state:
        decisions = _on_markers(state, task, Action.APPROVE, markers)
        if head:
            decisions.insert(0, _on_head(state, task, head))
    decide(state.folders, decisions, as_json)


@click.command()
@task_argument
@markers_option(required=True)
@click.option("--note", default="", metavar="TEXT", help="What to tell the agent.")
@json_option
def reject(task: str, markers: tuple[str, ...], note: str, as_json: bool) -> None:
    """Send a push back to its agent, or decline its request.

    \b
    Example:
      anu-watcher reject task-7 --marker 3b9f60 --note 'Keep the old flag.'
    """
    with LocalState(required_folders()) as state:
        decisions = _on_markers(state, task, Action.REJECT, markers)
    decide(state.folders, [replace(decision, note=note) for decision in decisions], as_json)


@click.command()
@task_argument
@markers_option(required=True)
@json_option
def dismiss(task: str, markers: tuple[str, ...], as_json: bool) -> None:
    """End a condition without a fix. It returns only if it grows.

    \b
    Example:
      anu-watcher dismiss task-7 --marker 3b9f60
    """
    with LocalState(required_folders()) as state:
        decisions = _on_markers(state, task, Action.DISMISS, markers)
    decide(state.folders, decisions, as_json)


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@json_option
def recheck(task: str | None, as_json: bool) -> None:
    """Judge a task, or all, again now, and retry failed deliveries.

    \b
    Example:
      anu-watcher recheck task-7
    """
    with LocalState(required_folders()) as state:
        tasks = [each.view["task_id"] for each in state.tasks(task)]
    decisions = [decision_by_me(each, Meaning(Action.RECHECK, "rechecked")) for each in tasks]
    if not decide(state.folders, decisions, as_json):
        sys.exit(COULD_NOT_TELL)


def _on_markers(state: LocalState, task: str, action: Action, markers: Sequence[str]) -> list[Decision]:
    """All of them, or an error and none."""
    chain = state.chain(task)
    decisions = []
    for marker_id in dict.fromkeys(markers):
        condition, as_written = state.open_marker(chain, marker_id)
        decisions.append(decision_by_me(chain[-1], verbs.of_a_marker(action, condition, as_written), condition))
    return decisions


def _on_head(state: LocalState, task: str, given: str) -> Decision:
    chain = state.chain(task)
    sha = _full_head(state, chain[-1], commit_id(given, "--head"))
    refusals = (each for each in state.records.conditions(chain) if each["now"]["details"].get("to") == sha)
    return decision_by_me(chain[-1], verbs.of_a_head(sha), next(refusals, None))


def _full_head(state: LocalState, task: str, sha: str) -> str:
    """An abbreviation is settled now, because a commit can be made to fit one later."""
    if len(sha) in (40, 64):
        return sha
    pr_head = state.tasks(task)[0].view["pr_head_sha"]
    if pr_head and pr_head.startswith(sha):
        return pr_head
    folder = handoff_of(state.folders, task).assignment.target_worktree
    worktree = Worktree.at(real_path(folder, state.folders.workspace))
    if worktree and (full := worktree.commit(sha)):
        return full
    raise InputError(f"{sha} is neither the PR's head nor a commit of the worktree; give the full SHA", field="--head")
