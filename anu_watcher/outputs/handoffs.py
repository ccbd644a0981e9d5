"""Changing a handoff that a dispatcher may be editing too."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError, Overtaken
from anu_watcher.model.handoff import MAX_HANDOFF_BYTES
from anu_watcher.model.handoff_keys import name_in
from anu_watcher.model.text import escape_controls, to_json
from anu_watcher.system.files import parse_json, read_file, write_file
from anu_watcher.system.folder_lock import locked

Document = dict[str, Any]


def rewrite(file: Path, judged: bytes, edit: Callable[[Document], None]) -> bytes:
    """Edits a handoff, and returns its new bytes. Raises Overtaken unless the file still holds `judged`.

    Unknown keys, their order and the file's mode are kept.
    """
    document = parse_json(judged, file)
    edit(document)
    return _replace(file, judged, to_json(document, indent=2))


def move_head(config: Folders, file: Path, judged: bytes, head: str, entries: Sequence[Mapping[str, Any]]) -> bytes:
    """Sets the accepted head as `rewrite` would, and appends those of the entries that the history lacks."""
    document = json.loads(judged)
    document[name_in(document, "head_sha", config.handoff)] = head
    history_key = name_in(document, "head_sha_history", config.handoff)
    history = document.get(history_key) or []
    recorded = set(map(_advance, history))
    if lacking := [dict(entry) for entry in entries if _advance(entry) not in recorded]:
        document[history_key] = [*history, *lacking]
    return _replace(file, judged, _indented_quickly(document))


def _advance(entry: Mapping[str, Any]) -> str:
    """What tells one entry of the history from another."""
    return f"{entry.get('from')} {entry.get('to')} {entry.get('at')}"


def _indented_quickly(document: Document) -> str:
    """Python 3.11 indents JSON at a tenth of pydantic's speed, and a history grows with every push."""
    import pydantic_core

    try:
        return escape_controls(pydantic_core.to_json(document, indent=2).decode())
    except ValueError:  # a path that is not UTF-8
        return to_json(document, indent=2)


def _replace(file: Path, judged: bytes, text: str) -> bytes:
    def confirm() -> None:
        try:
            current = read_file(file, MAX_HANDOFF_BYTES)
        except (FileNotFoundError, InputError):
            raise Overtaken from None
        if current != judged:
            raise Overtaken

    text += "\n"
    confirm()
    with locked(file.parent):
        try:
            status = os.stat(file)
        except FileNotFoundError:
            raise Overtaken from None
        # The last look comes right before the rename, for the sake of writers that take no lock.
        write_file(file, text, like=status, before_rename=confirm)
    return text.encode()
