"""`envelope write` and `envelope check`."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.settings import config_if_any, required_config
from anu_watcher.cli.terminal import OBJECTS, json_option, say, say_folded, say_json
from anu_watcher.model.callback import FOLDER_FIELDS, LOCATION_FIELDS, NULLABLE_FIELDS, parse_callback
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Handoff
from anu_watcher.model.text import to_json
from anu_watcher.rules import location as rule
from anu_watcher.sources import whereabouts
from anu_watcher.sources.handoff_files import find_handoff, handoff_of
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import parse_json, read_named, real_path, write_file

_SHORT_FLAGS = {"report_path": "--report", "decision_path": "--decision", "verification_commands": "--verify"}


@click.group()
def envelope() -> None:
    """Write or check a finish script's callback (Rule 4).

    \b
    Examples:
      anu-watcher envelope write --task task-7
      anu-watcher envelope check callback.json
    """


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    for name in reversed(LOCATION_FIELDS):
        flags = [f"--{name.replace('_', '-')}", *filter(None, [_SHORT_FLAGS.get(name)])]
        metavar = "DIR" if name in FOLDER_FIELDS else "PATH" if name in NULLABLE_FIELDS else "TEXT"
        command = click.option(*flags, name, multiple=name == "verification_commands", metavar=metavar)(command)
    return command


@envelope.command()
@click.option("--task", required=True)
@click.option("--outcome", type=click.Choice(["success", "failure"]), help="Default: success.")
@click.option("--into", type=Path, metavar="FILE", help="Add the fields to this envelope instead.")
@_field_options
@json_option
def write(task: str, outcome: str | None, into: Path | None, as_json: bool, **given: Any) -> None:
    """Drop a callback that says where this command ran.

    It works out the eleven fields, and a flag overrides each. --verify may be repeated.

    \b
    Examples:
      anu-watcher envelope write --task task-7 --verify 'make test'
      anu-watcher envelope write --task task-7 --outcome failure
    """
    config = required_config()
    handoff = handoff_of(config, task).handoff
    document = parse_json(read_named(into), into) if into else {}
    if not isinstance(document, dict) or document.setdefault("task_id", handoff.task_id) != handoff.task_id:
        raise InputError(f"should be a JSON object for task {task}", into or "")
    document["outcome"] = outcome or document.get("outcome", "success")
    fields = _from_here(config, handoff)
    # An envelope's own evidence stands, but never its word on where it finished.
    fields |= {name: document[name] for name in ("artifact_root", *_SHORT_FLAGS) if document.get(name)}
    for name, value in given.items():
        if value:
            is_from_here = name in FOLDER_FIELDS or (name in NULLABLE_FIELDS and os.path.exists(value))
            fields[name] = os.path.abspath(os.path.expanduser(value)) if is_from_here else value
    document |= fields
    parse_callback(document, into or "the callback")
    file = (
        Path(os.path.realpath(into))
        if into
        else config.folder("callbacks") / f"{handoff.task_id}.{time.time_ns()}.json"
    )
    write_file(file, to_json(document, indent=2) + "\n", like=os.stat(file) if into else None)
    say_json({"file": str(file), **document}) if as_json else say(str(file))


def _from_here(config: Config, handoff: Handoff) -> dict[str, Any]:
    target, worktree = real_path(handoff.target_worktree, config.workspace), None
    try:
        here = os.getcwd()
    except FileNotFoundError:
        here = os.environ.get("PWD", "/")  # the worktree was deleted under us, which Rule 4 will notice
    with suppress(InputError):
        worktree = Worktree.around(Path(here))
    worktree = worktree or Worktree.at(target)
    reports = (
        real_path(handoff.expected_report, root) for root in (config.workspace, target) if handoff.expected_report
    )
    return {
        "execution_cwd": here,
        "target_worktree": target,
        "artifact_root": str(config.workspace / "memory"),
        "git_branch": worktree and worktree.branch(),
        "git_head": worktree and worktree.resolve("HEAD")[0],
        "report_path": next(filter(os.path.exists, reports), None),
        "decision_path": None,
        "verification_commands": [],
        "finish_task_cwd": here,
        "goal_assertion_cwd": here,
        "worktree_role": worktree.role if worktree else "main",
    }


@envelope.command()
@click.argument("file", type=Path)
@json_option
def check(file: Path, as_json: bool) -> None:
    """Apply Rule 4 to one envelope. Exit 1 if it objects.

    \b
    Example:
      anu-watcher envelope check memory/callbacks/task-7.json
    """
    config, received = config_if_any(), parse_callback(parse_json(read_named(file), file), file)
    worktree = branch = None
    if config and (known := find_handoff(config, received.callback.task_id)):
        worktree, branch = real_path(known.handoff.target_worktree, config.workspace), known.handoff.branch
    found = whereabouts.locate(whereabouts.resolved_paths(received.callback))
    found = whereabouts.with_checkout(found, received.callback, worktree, branch)
    roots = whereabouts.real_roots((config or Config()).location.volatile_roots)
    context, evidence = rule.context_faults(received, found, worktree, branch), rule.evidence_faults(found, roots)
    objections = rule.objections(received, list(context), list(evidence))
    verdicts = objections or [rule.acceptance(received)]
    if as_json:
        outcomes = [{"kind": v.kind, "summary": v.summary, "reasons": [r.shown() for r in v.reasons]} for v in verdicts]
        say_json({"accepted": not objections, "outcomes": outcomes})
    for verdict in () if as_json else verdicts:
        say_folded(f"{verdict.kind}: {verdict.summary}", fg="red" if objections else "green")
        for reason in verdict.reasons if objections else ():
            say_folded(reason.detail, 2)
    sys.exit(OBJECTS if objections else 0)
