"""What a remote says of its branches."""

import os
import time
from dataclasses import dataclass

from anu_watcher.model.remote import is_local
from anu_watcher.model.text import nfc

_HEADS = "refs/heads/"
_SETTLED_SECONDS = 2  # some file systems keep times no finer than this


@dataclass(frozen=True)
class Listing:
    """Branches are named in composed Unicode, as in handoffs."""

    at: float  # the monotonic time at which it was asked for
    tips: dict[str, str]  # branch: commit
    default_branch: str | None
    spellings: dict[str, str]  # of the branches that the remote does not write composed

    @classmethod
    def parse(cls, ls_remote: str, at: float) -> "Listing":
        tips: dict[str, str] = {}
        default_branch = None
        for line in ls_remote.split("\n"):
            value, _, ref = line.partition("\t")
            if value.startswith("ref: "):
                if ref == "HEAD":
                    default_branch = nfc(value.removeprefix(f"ref: {_HEADS}"))
            elif ref.startswith(_HEADS):
                tips[ref.removeprefix(_HEADS)] = value
        spellings = {nfc(name): name for name in tips if not name.isascii() and nfc(name) not in tips}
        tips |= {branch: tips[name] for branch, name in spellings.items()}
        return cls(at, tips, default_branch, spellings)

    def ref(self, branch: str) -> str:
        """The branch's full name on the remote."""
        return _HEADS + self.spellings.get(branch, branch)


def local_git_dir(remote: str) -> str | None:
    """The git folder of a remote on this machine."""
    if is_local(remote):
        for git_dir in (os.path.join(remote, ".git"), remote):
            if os.path.isdir(os.path.join(git_dir, "objects")):
                return git_dir
    return None


def refs_version(remote: str) -> dict[str, tuple[int, int]] | None:
    """For a remote on this machine, a value that changes whenever its listing does. None if only git can tell.

    Git moves a branch by renaming a file, which changes the time of the folder that holds it.
    """
    git_dir = local_git_dir(remote)
    if not git_dir:
        return None
    paths = [git_dir, *(os.path.join(git_dir, name) for name in ("HEAD", "config", "packed-refs", "reftable"))]
    paths += [folder for folder, _, _ in os.walk(os.path.join(git_dir, _HEADS), followlinks=True)]
    try:
        stats = {path: os.stat(path) for path in paths if os.path.exists(path)}
    except OSError:
        return None
    if any(abs(time.time() - stat.st_ctime) < _SETTLED_SECONDS for stat in stats.values()):
        return None  # a second change could get the same time
    return {path: (stat.st_ino, stat.st_ctime_ns) for path, stat in stats.items()}
