"""`ask`."""

import time

import click

from anu_watcher.agents.notes import drop_note
from anu_watcher.cli.settings import required_folders
from anu_watcher.cli.terminal import json_option, say, say_json
from anu_watcher.model.agent_note import MAX_NOTE_TEXT, AgentNote
from anu_watcher.model.errors import InputError
from anu_watcher.sources.handoff_files import handoff_of


@click.command()
@click.argument("task")
@click.option("--marker", "markers", multiple=True, metavar="ID", help="What you dispute: its id, or the end of it.")
@click.option("--why", required=True, metavar="TEXT", help="Your words, which the chair will see.")
@json_option
def ask(task: str, markers: tuple[str, ...], why: str, as_json: bool) -> None:
    """Dispute a finding, or ask the chair for more room.

    It authorizes nothing, and does not wait for the answer.

    \b
    Examples:
      anu-watcher ask task-7 --marker 3fa9c1 --why 'The caller checks for an empty list.'
      anu-watcher ask task-7 --why 'The fix also needs a change in db/pool.py.'
    """
    if not why.strip():
        raise InputError("should say what you ask, and why", field="--why")
    if len(why) > MAX_NOTE_TEXT:
        raise InputError(f"should be at most {MAX_NOTE_TEXT:,} characters", field="--why")
    if not all(markers):
        raise InputError("should be a marker's id", field="--marker")
    folders = required_folders()
    handoff_of(folders, task)  # a question about an unknown task would reach nobody
    note = AgentNote(task, str(time.time_ns()), "ask", why, markers)
    file = drop_note(folders, note)
    if as_json:
        say_json({"id": note.id, "file": str(file)})
    else:
        say("Your question is on its way to the chair. Leave that part as it is until a new order comes.")
