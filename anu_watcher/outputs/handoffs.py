"""Changing a handoff that a dispatcher may be editing too."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from anu_watcher.model.errors import InputError, Overtaken
from anu_watcher.model.memory import Step
from anu_watcher.model.text import to_json
from anu_watcher.system.files import parse_json, read_file, write_file

LOCK_NAME = ".lock"
_LOCK_SECONDS = 5
Document = dict[str, Any]


def rewrite(file: Path, judged: bytes, edit: Callable[[Document], None]) -> bytes:
    """Keeps unknown keys, their order and the file's mode. Raises Overtaken unless the file still holds `judged`."""

    def confirm() -> None:
        try:
            if read_file(file) != judged:
                raise Overtaken
        except (FileNotFoundError, InputError):
            raise Overtaken from None

    document = parse_json(judged, file)
    edit(document)
    text = to_json(document, indent=2) + "\n"
    confirm()
    try:
        with FileLock(file.parent / LOCK_NAME, timeout=_LOCK_SECONDS, mode=0o664):
            # The last look comes right before the rename, for the sake of writers that take no lock.
            write_file(file, text, like=os.stat(file), before_rename=confirm)
    except Timeout:
        raise OSError(f"{file.parent / LOCK_NAME} was held for {_LOCK_SECONDS} seconds") from None
    return text.encode()


def set_head(document: Document, task: str, steps: Sequence[Step]) -> None:
    """Also puts back the history that an old copy lost."""
    document["head_sha"] = steps[-1].new
    history = document.get("head_sha_history") or []
    recorded = [(entry.get("from"), entry.get("to"), entry.get("at")) for entry in history]
    advances = (step for step in steps if step.task_id == task and step.is_advance)
    if lost := [step for step in advances if (step.old, step.new, step.at) not in recorded]:
        entries = ({"from": step.old, "to": step.new, "at": step.at, "authority": step.authority} for step in lost)
        document["head_sha_history"] = [*history, *entries]
