"""Where a task lives: its worktree, remote and branch. That decides which chain it belongs to."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from anu_watcher.model.chain import Place
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.handoff import Assignment
from anu_watcher.model.remote import is_local
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import real_path


def place_of(handoff: Assignment, file: Path, workspace: Path, remembered: Mapping[str, Place]) -> Place:
    """The remote is the one that the handoff names, or else the worktree's `origin` as it was first seen."""
    worktree = real_path(handoff.target_worktree, workspace)
    named = (handoff.remote or "").strip()
    if named:
        remote: str | None = _absolute(named, workspace)
    else:
        remote = _first_seen(handoff.task_id, worktree, remembered) or origin_of(Worktree.at(worktree))
    return Place(str(file), worktree, handoff.branch, remote)


def origin_of(worktree: Worktree | None) -> str | None:
    """Its `origin`, if that can be read."""
    with suppress(Unavailable):
        if worktree and (origin := worktree.origin()):
            return _absolute(origin, worktree.common_dir.parent)
    return None


def _first_seen(task: str, worktree: str, remembered: Mapping[str, Place]) -> str | None:
    """The remote of this task, or of the one that it follows. An agent can change its `origin`, but not this."""
    followed = task.rpartition("+")[0]
    for name in (task, followed):
        place = remembered.get(name)
        if place and place.worktree == worktree:
            return place.remote
    return None


def _absolute(remote: str, start: Path) -> str:
    if is_local(remote):
        return real_path(remote.removeprefix("file://"), start)
    return remote
