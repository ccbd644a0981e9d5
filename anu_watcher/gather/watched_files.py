"""The local files whose change calls for another pass, and the folders in which their events arrive."""

import os
from dataclasses import dataclass, field

from anu_watcher.decide.context import Context
from anu_watcher.model.chain import Chain
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import signature


@dataclass(frozen=True)
class WatchedFiles:
    """They are taken before what they stand for is read, so that no change can slip between the two."""

    files: dict[str, str] = field(default_factory=dict)  # path: signature
    folders: dict[str, bool] = field(default_factory=dict)  # whether to look below it

    def including(self, files: dict[str, str]) -> "WatchedFiles":
        return WatchedFiles(files | self.files, self.folders)


def of_a_push(chain: Chain) -> dict[str, str]:
    place = chain.leader.place
    worktree = Worktree.at(place.worktree) if place else None
    if not place or not worktree:
        return {}
    file = worktree.file_of_push(place.branch)
    return {str(file): signature(file)}


def of_the_worktree(context: Context, of_push: dict[str, str]) -> WatchedFiles:
    place = context.chain.leader.place
    if not place or context.state.pull.closed:  # a closed task's worktree may go
        return WatchedFiles(of_push)
    files = [os.path.join(place.worktree, ".git")]
    folders = {os.path.dirname(place.worktree): False}
    if worktree := Worktree.at(place.worktree):
        files.append(str(worktree.git_dir / "HEAD"))
        folders |= {str(folder): below for folder, below in worktree.event_folders().items()}
    return WatchedFiles({file: signature(file) for file in files} | of_push, folders)
