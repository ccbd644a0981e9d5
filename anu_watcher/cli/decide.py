"""The chair's decisions: `authorize`, `revoke`, `approve`, `dismiss` and `recheck`."""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any

import click

from anu_watcher.cli.logs import moment
from anu_watcher.cli.recording import decide, decision_by_me, record, settle, who
from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState, complete_task
from anu_watcher.cli.terminal import COULD_NOT_TELL, json_option
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError, Overtaken, Unavailable
from anu_watcher.model.handoff import commit_id
from anu_watcher.model.memory import Decision
from anu_watcher.model.status import Condition
from anu_watcher.model.text import count, timestamp
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.sources.handoff_files import handoff_of
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import real_path

task_argument = click.argument("task", shell_complete=complete_task)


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
    """Let agents fix micro-fixes without asking you.

    \b
    Examples:
      anu-watcher authorize task-7 task-8
      anu-watcher authorize task-7 --rounds 5 --expires 3d
    """
    config = required_config()
    limits: dict[str, Any] = {"expires_at": timestamp(moment(expires, "--expires", 1))} if expires else {}
    limits |= {"pushers": list(pushers)} if pushers else {}
    decisions = []
    for task in dict.fromkeys(handoff_of(config, task).handoff.task_id for task in tasks):
        grant = new_authorization(rounds) | limits
        decisions.append(decision_by_me(task, "authorize", f"authorized {count(rounds, 'round')}", grant["id"]))
        record(config, decisions[-1], alongside=partial(_add_to_handoff, config, task, grant))
    settle(config, decisions, as_json)


@click.command()
@task_argument
@json_option
def revoke(task: str, as_json: bool) -> None:
    """End a task's authorizations, and withdraw undelivered orders.

    \b
    Example:
      anu-watcher revoke task-7
    """
    with LocalState(required_config()) as state:
        decide(state.config, decision_by_me(state.chain(task)[-1], "revoke", "revoked every authorization"), as_json)


@click.command()
@task_argument
@click.option("--head", metavar="SHA", help="Accept this exact head, before or after it is pushed.")
@click.option("--marker", metavar="ID", help="Have a finding fixed, or accept what the marker objects to.")
@json_option
def approve(task: str, head: str | None, marker: str | None, as_json: bool) -> None:
    """Accept a head, or order the fix of a finding that needed you.

    \b
    Examples:
      anu-watcher approve task-7 --head ea2eb02a
      anu-watcher approve task-7 --marker 6576a1b2c3d4e5f60
    """
    if bool(head) == bool(marker):
        raise click.UsageError("Give either --head or --marker. `anu-watcher inbox` shows both.")
    with LocalState(required_config()) as state:
        chain = state.chain(task)
        condition = _open_condition(state, chain, marker) if marker else None
        if not condition or condition["marker"]["kind"] in (Kind.HEAD_ADVANCE_UNAUTHORIZED, Kind.HEAD_DIVERGED):
            # A marker stands for the head that it names, not for whatever was pushed since.
            sha = _full_head(state, chain[-1], head or _as_written(state, chain, marker)["head_sha"])
            decision = decision_by_me(chain[-1], "approve_head", f"approved the head {sha[:8]}", sha)
        elif condition["topic"] == Topic.FINDINGS:
            codes = [
                reason["code"]
                for reason in condition["now"]["reasons"]
                if condition["now"]["kind"] == Kind.CHAIR_REQUIRED
            ]
            said = f"approved the fix of finding {condition['now']['details']['finding_id']}"
            decision = decision_by_me(chain[-1], "approve_finding", said, condition["subject"], codes)
        elif condition["topic"] == Topic.WHOLE_DIFF:
            decision = _dismissal(chain[-1], condition, "approved")
        else:
            raise InputError(
                f"a {condition['marker']['kind']} has nothing to approve; `anu-watcher dismiss` sets it aside"
            )
    decide(state.config, decision, as_json)


@click.command()
@task_argument
@click.option("--marker", required=True, metavar="ID", help="From `anu-watcher inbox`.")
@json_option
def dismiss(task: str, marker: str, as_json: bool) -> None:
    """End a condition without a fix. It returns only if it grows.

    \b
    Example:
      anu-watcher dismiss task-7 --marker 6576a1b2c3d4e5f60
    """
    with LocalState(required_config()) as state:
        condition = _open_condition(state, chain := state.chain(task), marker)
    if condition["topic"] in (Topic.INPUT, Topic.SOURCE):
        raise InputError("what cannot be read cannot be dismissed; it ends when its cause is mended")
    decide(state.config, _dismissal(chain[-1], condition, "dismissed"), as_json)


@click.command()
@click.argument("task", required=False, shell_complete=complete_task)
@json_option
def recheck(task: str | None, as_json: bool) -> None:
    """Judge a task, or all, again now, and retry failed deliveries.

    \b
    Example:
      anu-watcher recheck task-7
    """
    with LocalState(config := required_config()) as state:
        decisions = [decision_by_me(each.view["task_id"], "recheck", "rechecked") for each in state.tasks(task)]
    record(config, *decisions)
    if not settle(config, decisions, as_json):
        sys.exit(COULD_NOT_TELL)


def new_authorization(rounds: int) -> dict[str, Any]:
    identity = {"id": f"a-{os.urandom(4).hex()}", "kind": "EXCEPTIONAL_OWNER_TRIGGER"}
    return identity | {"granted_by": who(), "granted_at": timestamp(time.time()), "max_rounds": rounds}


def _dismissal(task: str, condition: Condition, verb: str) -> Decision:
    subject = condition["subject" if condition["topic"] == Topic.FINDINGS else "key"]
    this_push = [condition["now"]["head_sha"] or ""] * (condition["topic"] == Topic.HEAD)
    return decision_by_me(
        task, "dismiss", f"{verb} “{condition['now']['summary']}”", subject, condition["parts"] + this_push
    )


def _open_condition(state: LocalState, chain: list[str], marker: str) -> Condition:
    for condition in state.records.conditions(chain):
        if marker == condition["marker"]["id"] or (
            marker in condition["marker_ids"] and condition["topic"] == Topic.HEAD
        ):
            return condition
        if marker in condition["marker_ids"]:
            raise InputError(
                f"that condition has grown since; `anu-watcher inbox` shows it as {condition['marker']['id']}"
            )
    raise InputError(f"{chain[-1]} has no open marker {marker}; `anu-watcher inbox` lists them")


def _as_written(state: LocalState, chain: list[str], marker: str | None) -> dict[str, Any]:
    if not (found := next((entry for entry in state.records.timeline(chain) if entry.get("id") == marker), None)):
        raise InputError(f"marker {marker} is too old to say which head it meant; give --head")
    return found


def _full_head(state: LocalState, task: str, given: str) -> str:
    """An abbreviation is settled now, because a commit can be made to fit one later."""
    sha, view = commit_id(given, "--head"), state.tasks(task)[0].view
    if len(sha) in (40, 64):
        return sha
    if view["pr_head_sha"] and view["pr_head_sha"].startswith(sha):
        return view["pr_head_sha"]
    worktree = Worktree.at(real_path(handoff_of(state.config, task).handoff.target_worktree, state.config.workspace))
    if not (full := worktree and worktree.commit(sha)):
        raise InputError(
            f"{sha} is neither the PR's head nor a commit of the worktree; give the full SHA", field="--head"
        )
    return full


def _add_to_handoff(config: Config, task: str, grant: dict[str, Any]) -> None:
    from anu_watcher.outputs.handoffs import rewrite

    for _ in range(50):
        file = handoff_of(config, task)
        with suppress(Overtaken):
            rewrite(
                file.path, file.content, lambda d: d.update(authorizations=[*(d.get("authorizations") or []), grant])
            )
            return
    raise Unavailable(f"the handoff of {task}", "it keeps changing", "Try again")
