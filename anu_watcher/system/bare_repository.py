"""A bare repository that only the watcher writes to, so that git's answers and its commit graph can be kept."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from threading import Lock
from typing import NamedTuple, cast

import git
from cachetools import LRUCache, cachedmethod

from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.system.files import MIB
from anu_watcher.system.git import NO_USER_SETTINGS, Answer, Git, Merge
from anu_watcher.system.process import Process

_LARGEST_KEPT = 256 << 10  # bytes
_ENTRY_OVERHEAD = 600


class _Kept(NamedTuple):
    answer: Answer
    size: int  # in bytes, with its question


# Shared by all repositories. It is why a pass on an idle task starts no process.
_answers: LRUCache[tuple[str, ...], _Kept] = LRUCache(4 * MIB, getsizeof=lambda kept: kept.size)
_caches_lock = Lock()


def timed_out(error: Unavailable) -> bool:
    return isinstance(error.__cause__, TimeoutError)


class BareRepository(Git):
    seconds = 60
    # With the commit graph, which each fetch extends, a walk through history opens no commit.
    settings = (*Git.settings, "core.commitGraph=true", "fetch.writeCommitGraph=true")

    def __init__(self, git_dir: Path, name: str) -> None:
        super().__init__(git_dir, name)
        self._merges: LRUCache[object, Merge] = LRUCache(2048)

    @property
    def exists(self) -> bool:
        return all(os.path.exists(f"{self.git_dir}/{part}") for part in ("HEAD", "objects", "refs", "ready"))

    @property
    def is_damaged(self) -> bool:
        """Whether git has failed to answer a question. It is noted on disk, so that the next run knows too."""
        return os.path.exists(f"{self.git_dir}/damaged")

    def create(self, hash_name: str) -> None:
        """Replaces whatever is there with an empty repository."""
        self._forget_merges()
        shutil.rmtree(self.git_dir, ignore_errors=True)
        try:
            git.Repo.init(
                self.git_dir,
                bare=True,
                object_format=hash_name,
                initial_branch="anu-watcher/none",
                template="",
                expand_vars=False,
                allow_unsafe_options=True,  # for the empty template
            ).close()
            self.run("config", "core.hooksPath", os.devnull)
            (self.git_dir / "ready").touch()
        except (OSError, git.GitError) as error:
            raise Unavailable(self.name, f"its mirror cannot be made: {error}", "Check state_dir") from None

    def ask(self, *args: str, fine: Sequence[int] = (0,), stdin: str = "", once: bool = False) -> Answer:
        with _caches_lock:
            if kept := _answers.get((str(self.git_dir), *args, stdin)):
                return kept.answer
        try:
            answer = self.run(*args, fine=fine, stdin=stdin, env=NO_USER_SETTINGS)
        except Unavailable as error:
            if not isinstance(error, TooLarge) and not timed_out(error):
                with suppress(OSError):
                    (self.git_dir / "damaged").touch()
            raise
        if not once:
            self._keep(args, stdin, answer)
        return answer

    def contact(self, *args: str, stdin: str, env: Mapping[str, str], seconds: float) -> Answer:
        """Like `run`, for a command that talks to a remote."""
        return _Client(self.git_dir, self.name).run(*args, stdin=stdin, env=env, seconds=seconds)

    def _keep(self, args: Sequence[str], stdin: str, answer: Answer) -> None:
        question = (str(self.git_dir), *args, stdin)
        size = _ENTRY_OVERHEAD + len(answer.output) + sum(map(len, question))
        if size <= _LARGEST_KEPT:
            with _caches_lock:
                _answers[question] = _Kept(answer, size)

    @cachedmethod(lambda self: self._merges, lock=lambda self: _caches_lock)
    def merge(self, ours: str, theirs: str, attributes_from: str, fork: str | None = None) -> Merge:
        return super().merge(ours, theirs, attributes_from, fork)

    def surely_descends(self, old: str, new: str) -> bool:
        """Like `is_ancestor`, but false when a commit is missing, which saves asking about that first."""
        args = ("merge-base", "--is-ancestor", old, new)
        answer = self.run(*args, fine=(0, 1, 128), env=NO_USER_SETTINGS)
        if answer.status == 0:
            self._keep(args, "", answer)  # for `is_ancestor`, which mostly follows
        return answer.status == 0

    def _forget_merges(self) -> None:
        """No ref holds a merge's tree, so call this before anything that removes objects."""
        with _caches_lock:
            self._merges.clear()


class _Client(Git):
    """For the commands that talk to a remote. GitPython would add a tenth to each of the many local questions."""

    settings = BareRepository.settings

    def _spawn(self, command: list[str], env: dict[str, str]) -> Process:
        try:
            wrapper = git.Git("/").execute(command, istream=PIPE, as_process=True, env=env, start_new_session=True)
        except git.GitError as error:
            raise OSError(str(error)) from None
        process = cast(Process, wrapper.proc)
        wrapper.proc = None  # its finalizer would kill a process that we still own
        return process
