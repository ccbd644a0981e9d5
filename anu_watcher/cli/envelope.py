"""`envelope write` and `envelope check`."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.settings import guard_settings_if_any, required_folders
from anu_watcher.cli.terminal import OBJECTS, json_option, say, say_folded, say_json
from anu_watcher.model.callback import FOLDER_FIELDS, LOCATION_FIELDS, NULLABLE_FIELDS, Callback, parse_callback
from anu_watcher.model.config import Folders, GuardSettings
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Assignment
from anu_watcher.model.text import to_json
from anu_watcher.model.verdict import Verdict
from anu_watcher.outputs.location import location_of
from anu_watcher.sources.handoff_files import find_handoff, handoff_of
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import parse_json, read_named, real_path, write_file

_SHORT_FLAGS = {"report_path": "--report", "decision_path": "--decision", "verification_commands": "--verify"}
_METAVARS = dict.fromkeys(FOLDER_FIELDS, "DIR") | dict.fromkeys(NULLABLE_FIELDS, "PATH")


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
        flags = filter(None, (f"--{name.replace('_', '-')}", _SHORT_FLAGS.get(name)))
        option = click.option(
            *flags, name, multiple=name == "verification_commands", metavar=_METAVARS.get(name, "TEXT")
        )
        command = option(command)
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
    folders = required_folders()
    assignment = handoff_of(folders, task).assignment
    document = parse_json(read_named(into), into) if into else {}
    if not isinstance(document, dict) or document.setdefault("task_id", assignment.task_id) != assignment.task_id:
        raise InputError(f"should be a JSON object for task {task}", into or "")
    document["outcome"] = outcome or document.get("outcome", "success")
    # An envelope's own evidence stands, but never its word on where it finished.
    own_evidence = {name: document[name] for name in ("artifact_root", *_SHORT_FLAGS) if document.get(name)}
    flags = {name: _from_flag(name, value) for name, value in given.items() if value}
    document |= _from_here(folders, assignment) | own_evidence | flags

    if into:
        parse_callback(document, into)
        file = Path(os.path.realpath(into))
    else:
        Callback(**document)  # raises if a flag's value will not do
        file = folders.folder("callbacks") / f"{assignment.task_id}.{time.time_ns()}.json"
    write_file(file, to_json(document, indent=2) + "\n", like=os.stat(file) if into else None)
    if as_json:
        say_json({"file": str(file), **document})
    else:
        say(str(file))


def _from_flag(name: str, value: Any) -> Any:
    """A folder, or a file that is there, is named from where the command runs."""
    if name in FOLDER_FIELDS or (name in NULLABLE_FIELDS and os.path.exists(value)):
        return os.path.abspath(os.path.expanduser(value))
    return value


def _from_here(folders: Folders, assignment: Assignment) -> dict[str, Any]:
    target = real_path(assignment.target_worktree, folders.workspace)
    try:
        here = os.getcwd()
    except FileNotFoundError:
        here = os.environ.get("PWD", "/")  # the worktree was deleted under us, which Rule 4 will notice
    try:
        worktree: Worktree | None = Worktree.around(Path(here))
    except InputError:
        worktree = Worktree.at(target)
    if worktree:
        head = worktree.resolve("HEAD")[0]
        location = location_of(folders.workspace, target, worktree.branch() or "", head, worktree.role, here)
    else:
        location = location_of(folders.workspace, target, "", None, "main", here)
    if report := assignment.expected_report:
        places = (real_path(report, root) for root in (folders.workspace, target))
        location = replace(location, report_path=next(filter(os.path.exists, places), None))
    return vars(location)


@envelope.command()
@click.argument("file", type=Path)
@json_option
def check(file: Path, as_json: bool) -> None:
    """Apply Rule 4 to one envelope. Exit 1 if it objects.

    \b
    Example:
      anu-watcher envelope check memory/callbacks/task-7.json
    """
    from anu_watcher.gather.location import Disk, gather_location
    from anu_watcher.rules.location.decide import decide
    from anu_watcher.rules.location.state import LastCallback

    config = guard_settings_if_any()
    last = LastCallback(parse_callback(parse_json(read_named(file), file), file, quickly=True))
    if config and (known := find_handoff(config, last.received.callback.task_id)):
        worktree = real_path(known.assignment.target_worktree, config.workspace)
        facts = gather_location(config, Disk(), last, worktree, known.assignment.branch)
    else:
        facts = gather_location(config or GuardSettings(), Disk(), last, None, None)
    outcome = decide(facts, last)
    verdicts = [outcome.acceptance] if outcome.acceptance else outcome.objections
    if as_json:
        say_json({"accepted": not outcome.objections, "outcomes": list(map(_as_json, verdicts))})
    elif outcome.acceptance:
        say_folded(f"{outcome.acceptance.kind}: {outcome.acceptance.summary}", fg="green")
    else:
        for verdict in verdicts:
            _say_objection(verdict)
    sys.exit(OBJECTS if outcome.objections else 0)


def _as_json(verdict: Verdict) -> dict[str, Any]:
    return {"kind": verdict.kind, "summary": verdict.summary, "reasons": [each.shown() for each in verdict.reasons]}


def _say_objection(verdict: Verdict) -> None:
    say_folded(f"{verdict.kind}: {verdict.summary}", fg="red")
    for reason in verdict.reasons:
        say_folded(reason.detail, 2)
