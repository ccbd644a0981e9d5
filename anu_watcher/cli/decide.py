"""The chair's decisions. Each is recorded with who and when, and is judged at once, by the daemon or by the command."""

import getpass
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import click

from anu_watcher.cli.logs import moment
from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState, complete_task
from anu_watcher.cli.terminal import COULD_NOT_TELL, json_option, say, say_json
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError, Overtaken, Unavailable
from anu_watcher.model.handoff import commit_id
from anu_watcher.model.memory import Action, Decision
from anu_watcher.model.status import Condition
from anu_watcher.model.text import count, timestamp
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.sources.handoff_files import handoff_of
from anu_watcher.sources.worktree import Worktree
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, Database
from anu_watcher.store.records import Records
from anu_watcher.system.files import real_path

_PATIENCE = 30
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
        decisions.append(_decision(task, "authorize", f"authorized {count(rounds, 'round')}", grant["id"]))
        _record(config, decisions[-1], alongside=partial(_add_to_handoff, config, task, grant))
    _settle(config, decisions, as_json)


@click.command()
@task_argument
@json_option
def revoke(task: str, as_json: bool) -> None:
    """End a task's authorizations, and withdraw orders not yet delivered.

    \b
    Example:
      anu-watcher revoke task-7
    """
    with LocalState(required_config()) as state:
        _decide(state.config, _decision(state.chain(task)[-1], "revoke", "revoked every authorization"), as_json)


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
            decision = _decision(chain[-1], "approve_head", f"approved the head {sha[:8]}", sha)
        elif condition["topic"] == Topic.FINDINGS:
            codes = [
                reason["code"]
                for reason in condition["now"]["reasons"]
                if condition["now"]["kind"] == Kind.CHAIR_REQUIRED
            ]
            said = f"approved the fix of finding {condition['now']['details']['finding_id']}"
            decision = _decision(chain[-1], "approve_finding", said, condition["subject"], codes)
        elif condition["topic"] == Topic.WHOLE_DIFF:
            decision = _dismissal(chain[-1], condition, "approved")
        else:
            raise InputError(
                f"a {condition['marker']['kind']} has nothing to approve; `anu-watcher dismiss` sets it aside"
            )
    _decide(state.config, decision, as_json)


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
    _decide(state.config, _dismissal(chain[-1], condition, "dismissed"), as_json)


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
        decisions = [_decision(each.view["task_id"], "recheck", "rechecked") for each in state.tasks(task)]
    _record(config, *decisions)
    if not _settle(config, decisions, as_json):
        sys.exit(COULD_NOT_TELL)


def new_authorization(rounds: int) -> dict[str, Any]:
    identity = {"id": f"a-{os.urandom(4).hex()}", "kind": "EXCEPTIONAL_OWNER_TRIGGER"}
    return identity | {"granted_by": _who(), "granted_at": timestamp(time.time()), "max_rounds": rounds}


def _who() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("SUDO_USER") or getpass.getuser()
    return f"uid {os.getuid()}"


def _decision(task: str, action: Action, summary: str, subject: str = "", parts: Sequence[str] = ()) -> Decision:
    return Decision(task, action, _who(), timestamp(time.time()), summary, subject, tuple(parts))


def _dismissal(task: str, condition: Condition, verb: str) -> Decision:
    subject = condition["subject" if condition["topic"] == Topic.FINDINGS else "key"]
    this_push = [condition["now"]["head_sha"] or ""] * (condition["topic"] == Topic.HEAD)
    return _decision(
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


def _record(config: Config, *decisions: Decision, alongside: Callable[[], None] = lambda: None) -> None:
    """One transaction, so that the daemon never meets a changed handoff without the decision that explains it."""
    records = Records(Database(config.state_dir / NAME))
    with records.database.transaction():
        for decision in decisions:
            records.decide(decision)
        alongside()
    records.database.close()


def _decide(config: Config, decision: Decision, as_json: bool) -> None:
    _record(config, decision)
    _settle(config, [decision], as_json)


def _settle(config: Config, decisions: Sequence[Decision], as_json: bool) -> bool:
    """Waits for the pass, or makes it. Returns whether every task could be judged."""
    tasks, deadline = {decision.task_id for decision in decisions}, time.monotonic() + _PATIENCE + len(decisions) / 10
    with LocalState(config) as state:
        lock.poke_file(config.state_dir).touch()
        while (pending := tasks & state.records.tasks_with_decisions()) and time.monotonic() < deadline:
            with lock.judging(config.state_dir, wait=0.02) as held:
                if held:
                    _judge_here(config, tasks)
                    deadline = 0
    with LocalState(config) as state:
        views = {each.view["task_id"]: each.view for each in state.tasks()}
    results = [{**vars(d), "state": views[d.task_id]["state"] if d.task_id in views else None} for d in decisions]
    if as_json:
        say_json({"decisions": results})
    for result in () if as_json else results:
        outcome = (
            "Recorded; the daemon has yet to get to it" if result["task_id"] in pending else f"It is {result['state']}"
        )
        say(f"{result['task_id']}: {result['summary']}. {outcome}.")
    return not pending and not any(views[task]["unknown"] for task in tasks & views.keys())


def _judge_here(config: Config, tasks: set[str]) -> None:
    from anu_watcher.daemon import once, running
    from anu_watcher.system import log
    from anu_watcher.system.token import Tokens

    log.start(config.state_dir, progress_only=True)
    engine = running.new_engine(config, Tokens())
    try:
        once.judge(engine, tasks)
    finally:
        engine.stop()
