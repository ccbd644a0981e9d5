"""The authorizations that `authorize` and `track` write into a handoff."""

import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from anu_watcher.model.config import Folders, HandoffSettings
from anu_watcher.model.errors import InputError, Overtaken, Unavailable
from anu_watcher.model.handoff_keys import name_in
from anu_watcher.model.text import timestamp
from anu_watcher.outputs.handoffs import rewrite
from anu_watcher.sources.handoff_files import handoff_of

_ATTEMPTS = 50


def new_authorization(rounds: int, granted_by: str) -> dict[str, Any]:
    return {
        "id": f"a-{os.urandom(4).hex()}",
        "kind": "EXCEPTIONAL_OWNER_TRIGGER",
        "granted_by": granted_by,
        "granted_at": timestamp(time.time()),
        "max_rounds": rounds,
    }


def add_authorization(folders: Folders, task: str, grant: dict[str, Any]) -> None:
    """Appends it to the task's handoff, starting again whenever somebody else writes the file first."""
    for _ in range(_ATTEMPTS):
        file = handoff_of(folders, task)
        with suppress(Overtaken):
            rewrite(file.path, file.content, partial(_append, grant, file.path, folders.handoff))
            return
    raise Unavailable(f"the handoff of {task}", "it keeps changing", "Try again")


def _append(grant: dict[str, Any], file: Path, site: HandoffSettings, document: dict[str, Any]) -> None:
    key = name_in(document, "authorizations", site)
    earlier = document.get(key) or []
    if not isinstance(earlier, list):
        raise InputError("should be a list", file, key)
    document[key] = [*earlier, grant]
