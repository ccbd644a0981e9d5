"""An agent's worktree. It is only ever read."""

import os
import unicodedata
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.text import nfc, to_text
from anu_watcher.system.files import read_file, signature
from anu_watcher.system.git import Git, outside_repositories, rewritten_url


class Worktree(Git):
    def __init__(self, top: Path, git_dir: Path) -> None:
        super().__init__(git_dir, f"the worktree {top}")
        self.top = top

    @classmethod
    def at(cls, folder: Path | str) -> "Worktree | None":
        """The worktree whose top is this very folder. Git would climb to a parent repository, and answer for that."""
        top = Path(folder)
        git_dir = _pointer(f"{top}/.git")
        if git_dir and os.path.isfile(f"{git_dir}/HEAD"):
            return cls(top, git_dir)
        return None

    @classmethod
    def around(cls, folder: Path) -> "Worktree":
        """The worktree that holds this folder. Raises InputError if none does."""
        real = Path(os.path.realpath(folder))
        if real.is_dir():
            for top in (real, *real.parents):
                if worktree := cls.at(top):
                    return worktree
        raise InputError("is not inside a git worktree", real)

    @cached_property
    def common_dir(self) -> Path:
        """The git folder of the main worktree, which holds the objects and the refs."""
        return _pointer(f"{self.git_dir}/commondir") or self.git_dir

    @property
    def role(self) -> str:
        return "main" if self.git_dir == self.common_dir else "task"

    def branch(self) -> str | None:
        """The branch that is checked out, in composed Unicode. None if HEAD is detached."""
        return nfc(self._branch_as_written()) or None

    def origin(self) -> str | None:
        """The URL from which a mirror gets what this repository gets from `origin`."""
        config = self.common_dir / "config"
        if not config.is_file():
            return None
        return _origin(self.common_dir, signature(config))

    def spelling(self, branch: str) -> str:
        """The name by which git knows the branch here. It differs if that name is in decomposed Unicode."""
        if not branch.isascii():
            with suppress(Unavailable):
                if nfc(written := self._branch_as_written()) == branch:
                    return written
        return branch

    def has_on_branch(self, sha: str, branch: str) -> bool:
        names = (self.spelling(branch), unicodedata.normalize("NFD", branch))
        commit, *tips = self.resolve(f"{sha}^{{commit}}", *(f"refs/heads/{name}" for name in names))
        tip = next(filter(None, tips), None)
        return bool(commit and tip and commit.startswith(sha) and self.is_ancestor(commit, tip))

    def file_of_push(self, branch: str) -> Path:
        """The file that a push from here changes."""
        if self._has_reftable:
            return self.common_dir / "reftable/tables.list"
        return self.common_dir / f"refs/remotes/origin/{self.spelling(branch)}"

    def event_folders(self) -> dict[Path, bool]:
        """The folders in which a checkout or a push shows, and for each whether to look below it."""
        refs = self.common_dir / ("reftable" if self._has_reftable else "refs")
        if self.role == "main":
            return {self.git_dir: False, refs: True}
        return {self.git_dir.parent: True, refs: True}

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

    def _branch_as_written(self) -> str:
        head_version = signature(f"{self.git_dir}/HEAD")
        ref = self._checked_out(head_version) or self._rebasing()
        if not ref and head_version != signature(f"{self.git_dir}/HEAD"):
            return self._branch_as_written()  # a rebase ended while we looked
        return ref.removeprefix("refs/heads/")

    def _checked_out(self, head_version: str) -> str:
        """The ref that HEAD names, if any. Starting git would cost a fifth of a task's first pass."""
        ref = _symbolic_target(self.git_dir / "HEAD") or ""
        is_branch = ref.startswith("refs/heads/") and "/." not in ref and ref.isprintable()  # reftable has a dummy
        if is_branch and not _symbolic_target(self.common_dir / ref):
            return ref
        return _symbolic_head(self.git_dir, self.name, head_version + signature(self.git_dir / "reftable/tables.list"))

    def _rebasing(self) -> str:
        """A rebase detaches HEAD for a moment, without leaving its branch."""
        for folder in ("rebase-merge", "rebase-apply"):
            with suppress(FileNotFoundError, InputError):
                return to_text(read_file(self.git_dir / folder / "head-name")).strip()
        return ""

    @cached_property
    def _has_reftable(self) -> bool:
        return os.path.isdir(f"{self.common_dir}/reftable")


@lru_cache(maxsize=4096)
def _symbolic_head(git_dir: Path, name: str, version: str) -> str:
    """Git is asked again only when the file that holds the answer has a new `version`."""
    return Git(git_dir, name).run("symbolic-ref", "--quiet", "HEAD", fine=(0, 1)).text


@lru_cache(maxsize=4096)
def _origin(git_dir: Path, version: str) -> str | None:
    """As written, unless the repository has rewrite rules that a mirror would lack. Nothing else of it is taken."""
    query = ("config", "--file", str(git_dir / "config"), "--get", "remote.origin.url")
    written = outside_repositories().run(*query, fine=(0, 1)).text
    if not written:
        return None
    used = Git(git_dir, f"the repository {git_dir}").run("ls-remote", "--get-url", "origin").text
    if used == written or used == rewritten_url(written):
        return written
    return used


def _pointer(file: str) -> Path | None:
    """The folder that a `.git` or `commondir` file names, or that it is."""
    version = signature(file)
    if not version:
        return None
    try:
        named = _named_in(file, version)
        if named is None:
            return Path(file)
        return Path(os.path.realpath(os.path.join(os.path.dirname(file), named)))
    except (FileNotFoundError, InputError, ValueError):
        return None


@lru_cache(maxsize=256)
def _named_in(file: str, version: str) -> str | None:
    """None for a folder. A pass opens its worktree several times, and `version` spares it reading the file again."""
    if os.path.isdir(file):
        return None
    return to_text(read_file(Path(file))).removeprefix("gitdir: ").rstrip("\r\n")


def _symbolic_target(file: Path) -> str | None:
    """The ref that a ref's file names, if it is plainly a symbolic one."""
    with suppress(FileNotFoundError, InputError):
        written = read_file(file)
        if written.startswith(b"ref: "):
            return to_text(written.removeprefix(b"ref: ").strip())
    return None
