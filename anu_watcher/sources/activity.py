"""When things happened on this host, as the times of git's own files show."""

import os
from contextlib import suppress
from pathlib import Path

from anu_watcher.model.chain import Place
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.remote import is_local
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.git import Git


def last_active(place: Place) -> float:
    """When git last staged or committed in the worktree, or 0."""
    worktree = Worktree.at(place.worktree)
    if not worktree:
        return 0
    return max(_written_at(worktree.git_dir / "index"), _written_at(worktree.git_dir / "logs/HEAD"))


def pushed_by(place: Place, head: str) -> float | None:
    """A time by which the head was surely on the remote, if a repository on this host shows one."""
    refs = []
    if worktree := Worktree.at(place.worktree):
        refs.append((worktree.common_dir, f"refs/remotes/origin/{place.branch}"))
    if place.remote and is_local(place.remote):
        refs.append((Path(place.remote), f"refs/heads/{place.branch}"))
    return min(filter(None, (_pointed_by(git_dir, ref, head) for git_dir, ref in refs)), default=None)


def _pointed_by(git_dir: Path, ref: str, head: str) -> float | None:
    with suppress(Unavailable):
        if Git(git_dir, ref).resolve(ref) == [head]:
            # Looked at after the ref, so that a push between the two can only make the time later.
            homes = (git_dir / ref, git_dir / "packed-refs", git_dir / "reftable/tables.list")
            return next(filter(None, map(_written_at, homes)), None)
    return None


def _written_at(file: Path) -> float:
    try:
        return os.stat(file).st_mtime
    except OSError:
        return 0
