"""Dropping a note for the watcher, which may be another account."""

import os
from dataclasses import asdict
from pathlib import Path

from anu_watcher.model.agent_note import AgentNote
from anu_watcher.model.config import Folders
from anu_watcher.model.text import to_json
from anu_watcher.system.files import write_file

NOTES = "agent-notes"


def drop_note(folders: Folders, note: AgentNote) -> Path:
    """Writes the note whole, and returns its file. A note with the same id stays as it is."""
    file = folders.folder(NOTES) / f"{note.task_id}.{note.id}.json"
    if file.exists():
        return file
    own_umask = os.umask(0o022)  # whatever the agent's own is, the watcher must be able to read it
    try:
        write_file(file, to_json(asdict(note), indent=2) + "\n")
    finally:
        os.umask(own_umask)
    return file
