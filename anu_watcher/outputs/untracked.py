"""Setting handoffs aside, untouched, and putting them back."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import SHELF
from anu_watcher.system.files import input_names
from anu_watcher.system.folder_lock import locked


def set_aside(handoffs: Path, files: Sequence[Path]) -> Path:
    """Moves one chain's files into a new folder, and returns it."""
    batch = handoffs / SHELF / str(time.time_ns())
    with locked(handoffs):
        batch.mkdir(parents=True)
        for file in files:
            with suppress(FileNotFoundError):  # the dispatcher has just removed it
                file.rename(batch / file.name)
    return batch


def batches(handoffs: Path) -> list[Path]:
    """The folders that `set_aside` made, oldest first."""
    return sorted((handoffs / SHELF).glob("*/"))


def put_back(handoffs: Path, batch: Path) -> None:
    """Moves all of a batch back, or nothing if that would overwrite a file."""
    with locked(handoffs):
        names = sorted(input_names(batch))
        for name in names:
            if os.path.lexists(handoffs / name):
                raise InputError(f"exists again, so nothing was put back from {batch}", handoffs / name)
        for name in names:
            (batch / name).rename(handoffs / name)
    with suppress(OSError):  # somebody keeps other files there
        batch.rmdir()
