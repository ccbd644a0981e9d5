"""`untrack`."""

from pathlib import Path
from typing import NamedTuple

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.state import complete_task
from anu_watcher.cli.terminal import json_option, say, say_json
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.model.text import natural_order, nfc, shell_word
from anu_watcher.outputs import untracked
from anu_watcher.sources.handoff_files import HandoffFile, chain_of, handoff_files, same_id


class _Member(NamedTuple):
    task: str
    file: Path


@click.command()
@click.argument("tasks", nargs=-1, required=True, metavar="TASK...", shell_complete=complete_task)
@click.option("--undo", is_flag=True, help="Put the handoffs back, and watch them again.")
@json_option
def untrack(tasks: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """End the watch on a task, and on the others of its PR.

    Their handoffs are set aside unchanged, and nothing is deleted.

    \b
    Examples:
      anu-watcher untrack task-7
      anu-watcher untrack --undo task-7
    """
    names = list(dict.fromkeys(map(nfc, tasks)))
    if undo:
        _track_again(required_folders(), names, as_json)
    else:
        _untrack(required_folders(), names, as_json)


def _untrack(folders: Folders, tasks: list[str], as_json: bool) -> None:
    handoffs = folders.folder("handoffs")
    files = list(handoff_files(handoffs, folders.handoff))
    chains: list[list[_Member]] = []
    chosen: set[str] = set()
    for task in tasks:  # all are found before any is moved
        if task not in chosen:
            chains.append(_chain(folders, files, task))
            chosen.update(member.task for member in chains[-1])
    results = []
    for chain in chains:
        batch = untracked.set_aside(handoffs, [member.file for member in chain])
        ids = [member.task for member in chain]
        results.append({"tasks": ids, "folder": str(batch)})
        if not as_json:
            say(f"No longer watching {', '.join(ids)}. Set aside in {batch}")
            say(f"  To watch again: anu-watcher untrack --undo {shell_word(ids[-1])}")
    if as_json:
        say_json({"untracked": results})


def _chain(folders: Folders, files: list[HandoffFile], task: str) -> list[_Member]:
    """All of a chain goes: without its leader, an earlier task would lead again, with an old head and less scope."""
    own = [file for file in files if _id(file) == task]
    if not own:
        raise InputError(f"there is no handoff for task {task}", folders.folder("handoffs"))
    if len(own) > 1 or not _is_readable(own[0]):
        return [_Member(task, file.path) for file in own]
    return [_Member(file.assignment.task_id, file.path) for file in chain_of(folders, own[0], files)]


def _track_again(folders: Folders, tasks: list[str], as_json: bool) -> None:
    handoffs = folders.folder("handoffs")
    shelved = {batch: list(handoff_files(batch, folders.handoff)) for batch in untracked.batches(handoffs)}
    chosen = dict.fromkeys(_newest_batch(shelved, task) for task in tasks)
    watched = {_id(file): file.path for file in handoff_files(handoffs, folders.handoff)}
    returning = [file for batch in chosen for file in shelved[batch]]
    for file in returning:
        if _id(file) in watched:
            raise same_id(file.path, watched[_id(file)])
    for batch in chosen:
        untracked.put_back(handoffs, batch)
    ids = sorted(map(_id, returning), key=natural_order)
    if as_json:
        say_json({"tracked": ids})
    else:
        say(f"Watching {', '.join(ids)} again.")


def _newest_batch(shelved: dict[Path, list[HandoffFile]], task: str) -> Path:
    for batch, files in shelved.items():
        if any(_id(file) == task for file in files):
            return batch
    raise InputError(f"task {task} was not untracked, so there is nothing to put back")


def _id(file: HandoffFile) -> str:
    """A file too broken to say whose it is goes by its name."""
    return file.claims("task_id") or nfc(file.path.stem)


def _is_readable(file: HandoffFile) -> bool:
    try:
        return bool(file.assignment)
    except InputError:
        return False
