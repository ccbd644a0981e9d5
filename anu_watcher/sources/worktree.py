"""An agent's worktree. It is only ever read."""

import os
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from anu_watcher.model.errors import InputError
from anu_watcher.model.text import nfc, to_text
from anu_watcher.system.files import read_file, signature
from anu_watcher.system.git import Git


class Worktree(Git):
    def __init__(self, top: Path, git_dir: Path) -> None:
        super().__init__(git_dir, f"the worktree {top}")
        self.top = top
        self.common_dir = _pointer(git_dir / "commondir", git_dir) or git_dir

    @classmethod
    def at(cls, folder: Path | str) -> "Worktree | None":
        """Only if the folder itself is the top: git would climb to a parent repository, and answer for that."""
        top = Path(folder)
        git_dir = top / ".git" if os.path.isdir(top / ".git") else _pointer(top / ".git", top)
        return cls(top, git_dir) if git_dir and os.path.isfile(git_dir / "HEAD") else None

    @classmethod
    def around(cls, folder: Path) -> "Worktree":
        real = Path(os.path.realpath(folder))
        if not real.is_dir() or not (found := next(filter(None, map(cls.at, (real, *real.parents))), None)):
            raise InputError("is not inside a git worktree", real)
        return found

    @property
    def role(self) -> str:
        return "main" if self.git_dir == self.common_dir else "task"

    def branch(self) -> str | None:
        version = signature(self.git_dir / "HEAD") + signature(self.git_dir / "reftable/tables.list")
        name = _recall(self.git_dir, self.name, version, "symbolic-ref", "--quiet", "HEAD") or self._rebasing()
        if not name and not version.startswith(signature(self.git_dir / "HEAD")):
            return self.branch()  # a rebase ended while we looked
        return nfc(name.removeprefix("refs/heads/")) or None

    def origin(self) -> str | None:
        """As written, without the worktree's own rewrite rules."""
        config = self.common_dir / "config"
        query = ("config", "--file", str(config), "--get", "remote.origin.url")
        # Asked outside the repository, so that git follows none of the file's includes.
        return (_recall(Path(os.devnull), self.name, signature(config), *query) or None) if config.is_file() else None

    def has_on_branch(self, sha: str, branch: str) -> bool:
        commit, tip = self.resolve(f"{sha}^{{commit}}", f"refs/heads/{branch}")
        return bool(commit and tip and commit.startswith(sha) and self.is_ancestor(commit, tip))

    def push_telltale(self, branch: str) -> Path:
        """The file that a push from here changes."""
        return self.common_dir / ("reftable/tables.list" if self._has_reftable else f"refs/remotes/origin/{branch}")

    def event_folders(self) -> dict[Path, bool]:
        heads = {self.git_dir: False} if self.role == "main" else {self.git_dir.parent: True}
        return heads | {self.common_dir / ("reftable" if self._has_reftable else "refs"): True}

    def lend_objects(self) -> dict[str, str]:
        """New objects go to a temporary folder that lasts as long as this object, and never to the agent's."""
        objects = {
            "GIT_OBJECT_DIRECTORY": self._new_objects,
            "GIT_SHALLOW_FILE": str(self.common_dir / "shallow"),
        }
        self._environment |= objects
        return objects

    @cached_property
    def _new_objects(self) -> str:
        from shutil import rmtree
        from tempfile import mkdtemp
        from weakref import finalize

        folder = mkdtemp(prefix="anu-watcher-")
        finalize(self, rmtree, folder, ignore_errors=True)
        alternates = Path(folder, "info", "alternates")
        alternates.parent.mkdir()
        alternates.write_bytes(bytes(self.common_dir / "objects"))
        return folder

    def _rebasing(self) -> str:
        """A rebase detaches HEAD for a moment, without leaving its branch."""
        for folder in ("rebase-merge", "rebase-apply"):
            with suppress(FileNotFoundError, InputError):
                return to_text(read_file(self.git_dir / folder / "head-name")).strip()
        return ""

    @property
    def _has_reftable(self) -> bool:
        return os.path.isdir(self.common_dir / "reftable")


@lru_cache(maxsize=4096)
def _recall(git_dir: Path, name: str, version: str, *args: str) -> str:
    """Asks git again only when the file that holds the answer has a new `version`."""
    return Git(git_dir, name).run(*args, fine=(0, 1)).text


def _pointer(file: Path, start: Path) -> Path | None:
    try:
        return Path(os.path.realpath(start / to_text(read_file(file)).removeprefix("gitdir: ").rstrip("\r\n")))
    except (FileNotFoundError, InputError, ValueError):
        return None
