"""Making the workspace's folders."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from anu_watcher.model.config import FOLDERS, Folders

_WRITTEN_BY_AGENTS = ("agent-notes", "agent-runs")


def make_folders(folders: Folders) -> list[OSError]:
    """Makes each folder that is missing. Returns the failures, since a folder may be another account's to make."""
    failures = []
    for name in FOLDERS:
        folder = folders.folder(name)
        if folder.is_dir():
            continue
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if name in _WRITTEN_BY_AGENTS:
                _share_like(folder, folders.folder("callbacks"))
        except OSError as error:
            failures.append(error)
    return failures


def _share_like(folder: Path, model: Path) -> None:
    """Lets whoever may write to `model` write to `folder`."""
    wanted = model.stat()
    mode = stat.S_IMODE(wanted.st_mode)
    try:
        os.chown(folder, -1, wanted.st_gid)
    except PermissionError:
        mode &= ~(stat.S_IWGRP | stat.S_ISGID)  # it would be another group's right to write
    folder.chmod(mode)
    with suppress(PermissionError):  # only root can give a folder away
        os.chown(folder, wanted.st_uid, -1)
