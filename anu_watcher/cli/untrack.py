"""`untrack`."""

from collections import defaultdict

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.state import complete_task
from anu_watcher.cli.terminal import json_option, say, say_json
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.model.text import natural_order, nfc, shell_word
from anu_watcher.outputs import untracked
from anu_watcher.sources.handoff_files import HandoffFile, by_branch, chain_of, handoff_files, same_id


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
    chains = _chains(folders, tasks)  # all are found before any is moved
    results = []
    for chain in chains:
        batch = untracked.set_aside(handoffs, [file.path for file in chain])
        ids = [_id(file) for file in chain]
        results.append({"tasks": ids, "folder": str(batch)})
        if not as_json:
            say(f"No longer watching {', '.join(ids)}. Set aside in {batch}")
            say(f"  To watch again: anu-watcher untrack --undo {shell_word(ids[-1])}")
    if as_json:
        say_json({"untracked": results})


def _chains(folders: Folders, tasks: list[str]) -> list[list[HandoffFile]]:
    """All of a chain goes: without its leader, an earlier task would lead again, with an old head and less scope."""
    files = list(handoff_files(folders.folder("handoffs"), folders.handoff))
    on_branch = by_branch(files)
    of_task = defaultdict(list)
    for file in files:
        of_task[_id(file)].append(file)
    chains = []
    chosen: set[str] = set()
    for task in tasks:
        if task in chosen:
            continue
        members = of_task[task]
        if not members:
            raise InputError(f"there is no handoff for task {task}", folders.folder("handoffs"))
        if len(members) == 1 and _is_readable(members[0]):
            members = chain_of(folders, members[0], on_branch[members[0].assignment.branch])
        chains.append(members)
        chosen.update(map(_id, members))
    return chains


def _track_again(folders: Folders, tasks: list[str], as_json: bool) -> None:
    handoffs = folders.folder("handoffs")
    shelved = {batch: list(handoff_files(batch, folders.handoff)) for batch in untracked.batches(handoffs)}
    newest = {_id(file): batch for batch, files in shelved.items() for file in files}
    for task in tasks:
        if task not in newest:
            raise InputError(f"task {task} was not untracked, so there is nothing to put back")
    chosen = dict.fromkeys(newest[task] for task in tasks)
    taken = {_id(file): file.path for file in handoff_files(handoffs, folders.handoff)}
    returning = [file for batch in chosen for file in shelved[batch]]
    for file in returning:
        if _id(file) in taken:
            raise same_id(file.path, taken[_id(file)])
    for batch in chosen:
        untracked.put_back(handoffs, batch)
    ids = sorted(map(_id, returning), key=natural_order)
    if as_json:
        say_json({"tracked": ids})
    else:
        say(f"Watching {', '.join(ids)} again.")


def _id(file: HandoffFile) -> str:
    """A file too broken to say whose it is goes by its name."""
    return file.claims("task_id") or nfc(file.path.stem)


def _is_readable(file: HandoffFile) -> bool:
    try:
        return bool(file.assignment)
    except InputError:
        return False
