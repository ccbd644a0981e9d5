"""The watcher's own bare copy of a remote. Every question about a PR goes here, where no agent has a say."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from threading import Event, Lock, Thread
from typing import NamedTuple, cast

import git
from cachetools import LRUCache, cachedmethod

from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.remote import is_local
from anu_watcher.model.text import digest, nfc, without_credentials
from anu_watcher.system.answer_cache import AnswerCache
from anu_watcher.system.git import NO_USER_SETTINGS, Answer, Git, Merge
from anu_watcher.system.log import log
from anu_watcher.system.process import Process

LIST_SECONDS = 20
FETCH_SECONDS = 120
FIRST_FETCH_SECONDS = 600
_REBUILD_PAUSE = 30
_PROGRESS_SECONDS = 3
_ADVICE = "Check that the watcher's account can run `git ls-remote` on it"

# For a URL: the settings and environment that authenticate a fetch from it.
Credentials = Callable[[str], tuple[list[tuple[str, str]], dict[str, str]]]
_answers = AnswerCache()


class Listing(NamedTuple):
    tips: dict[str, str]  # branch: commit
    default_branch: str | None


def mirror_name(remote: str) -> str:
    return f"{digest(remote)}.git"


class Mirror(Git):
    seconds = 60

    def __init__(self, folder: Path, remote: str, credentials: Credentials) -> None:
        super().__init__(folder / mirror_name(remote), without_credentials(remote))
        self.remote, self._credentials = remote, credentials
        self.tips: dict[str, str] = {}
        self._listing: Listing | None = None
        self._fresh_at = self._rebuilt_at = float("-inf")
        self._failure: tuple[float, Unavailable] | None = None
        self._damaged = False
        self._followed: set[str] = set()
        self._fetching, self._creating = Lock(), Lock()
        self._merges: LRUCache[object, Merge] = LRUCache(4096)
        self._merges_lock = Lock()

    def _spawn(self, command: list[str], env: dict[str, str]) -> Process:
        try:
            wrapper = git.Git("/").execute(command, istream=PIPE, as_process=True, env=env, start_new_session=True)
        except git.GitError as error:
            raise OSError(str(error)) from None
        process, wrapper.proc = wrapper.proc, None  # its finalizer would kill a process that we still own
        return cast(Process, process)

    def ask(self, *args: str, fine: Sequence[int] = (0,), stdin: str = "") -> Answer:
        if answer := _answers.get(question := (str(self.git_dir), *args, stdin)):
            return answer
        try:
            answer = self.run(*args, fine=fine, stdin=stdin, env=NO_USER_SETTINGS)
        except Unavailable as error:
            self._damaged |= not isinstance(error, TooLarge) and not _timed_out(error)
            raise
        _answers.keep(question, answer)
        return answer

    @cachedmethod(lambda self: self._merges, lock=lambda self: self._merges_lock)
    def merge(self, ours: str, theirs: str, attributes_from: str, fork: str | None = None) -> Merge:
        return super().merge(ours, theirs, attributes_from, fork)

    def tip(self, branch: str, since: float) -> str | None:
        """The branch's tip on the remote, as of `since` or later, with its commits fetched. None if it has none."""
        return self.refresh(since, branch).get(branch)

    def follow(self, *branches: str) -> None:
        """Says that these branches will be asked for, so that one fetch can serve them all."""
        self._followed.update(branches)

    def surely_descends(self, old: str, new: str) -> bool:
        """False too when a commit is missing, which saves asking about that first."""
        return self.run("merge-base", "--is-ancestor", old, new, fine=(0, 1, 128)).status == 0

    def list_remote(self) -> Listing:
        started = time.monotonic()
        try:
            lines = self._network("ls-remote", self.remote, ["--symref"], ["HEAD", "refs/heads/*"], LIST_SECONDS).text
        except Unavailable as error:
            self._failure = (time.monotonic(), error)
            raise
        default = next((line for line in lines.split("\n") if line.startswith("ref: ") and line.endswith("\tHEAD")), "")
        self._listing = Listing(_tips(lines), nfc(default[len("ref: refs/heads/") : -len("\tHEAD")]) or None)
        self._failure = None
        if self._listing.tips == self.tips:
            self._fresh_at = max(self._fresh_at, started)
        return self._listing

    def default_branch(self) -> str | None:
        return (self._listing or self.list_remote()).default_branch

    def refresh(self, since: float, *branches: str) -> dict[str, str]:
        """Every branch's tip, as of `since` or later. All who wait for one fetch share it, and its failure."""
        self.follow(*branches)
        with self._fetching:
            if self._fresh_at >= since and not self._damaged and self.git_dir.is_dir():
                return self.tips
            if (failure := self._failure) and failure[0] >= since:
                raise Unavailable(self.name, failure[1].cause, _ADVICE)
            try:
                self._fetch_or_rebuild()
            except Unavailable as error:
                self._failure = (time.monotonic(), error)
                raise
            return self.tips

    def fetch_from(self, url: str, source: str) -> str | None:
        """A commit or a ref, from this remote or from a fork of it."""
        ref = f"refs/side/{digest(url, source)}"
        with self._fetching, suppress(Unavailable):
            self._fetch(url, f"+{source}:{ref}")
            return self.resolve(f"{ref}^{{commit}}")[0]
        return None

    def collect_garbage(self, accepted: Iterable[str]) -> None:
        """Git never does this here on its own, so accepted heads need pinning only now, even after a force push."""
        with self._fetching, suppress(Unavailable):
            old = self.run("for-each-ref", "--format=%(refname)", "refs/accepted", "refs/side").text.split()
            commits = [f"{sha}^{{commit}}" for sha in accepted]
            updates = dict.fromkeys(old, "delete {}\n")
            updates |= {f"refs/accepted/{sha}": f"update {{}} {sha}\n" for sha in self.resolve(*commits) if sha}
            self.run("update-ref", "--stdin", stdin="".join(line.format(ref) for ref, line in updates.items()))
            self.run("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", seconds=FIRST_FETCH_SECONDS)

    def _fetch_or_rebuild(self) -> None:
        may_rebuild = time.monotonic() - self._rebuilt_at > _REBUILD_PAUSE
        if not (self._damaged and may_rebuild):
            try:
                return self._fetch_branches()
            except Unavailable as error:
                if _timed_out(error) or not may_rebuild:
                    raise
                self.list_remote()  # if the remote answers, the fault is ours, or was a passing one
            with suppress(Unavailable):
                for lock in self.git_dir.rglob("*.lock"):
                    lock.unlink(missing_ok=True)
                return self._fetch_branches()
        log("mirror_rebuilt", "warning", message=f"the mirror of {self.name} is damaged, and is fetched anew")
        self._rebuilt_at, self._fresh_at = time.monotonic(), float("-inf")
        shutil.rmtree(self.git_dir, ignore_errors=True)
        return self._fetch_branches()

    def _fetch_branches(self) -> None:
        started = time.monotonic()
        # All of them at once: heads and base then come from one moment, and one fetch serves every task.
        self._fetch(self.remote, "+refs/heads/*:refs/heads/*")
        self.tips = _tips(self.run("for-each-ref", "--format=%(objectname)%09%(refname)", "refs/heads").text)
        self._fresh_at, self._failure, self._damaged = started, None, False

    def _fetch(self, url: str, refspec: str) -> None:
        flags = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"]
        if (
            self.tips
            or any(self.git_dir.glob("objects/[0-9a-f][0-9a-f]"))
            or any(self.git_dir.glob("objects/pack/*.idx"))
        ):
            self._network("fetch", url, flags, [refspec], FETCH_SECONDS)
            return
        done = Event()
        Thread(target=self._report_progress, args=[done], daemon=True).start()
        try:
            self._network("fetch", url, flags, [refspec], FIRST_FETCH_SECONDS)
        finally:
            done.set()

    def _report_progress(self, done: Event) -> None:
        while not done.wait(_PROGRESS_SECONDS):
            with suppress(OSError):
                received = sum(file.stat().st_size for file in self.git_dir.glob("objects/pack/*"))
                log("first_fetch", message=f"fetching {self.name} for the first time: {received >> 20} MiB so far")

    def _network(self, verb: str, url: str, flags: list[str], refs: list[str], seconds: float) -> Answer:
        self._create()
        settings, env = self._credentials(url)
        # In the environment, the URL is never an option, and neither it nor the token reaches a command line or a file.
        settings += [("remote.watched.url", url)]
        if is_local(url):
            flags = [*flags, "--upload-pack=git -c safe.directory='*' upload-pack"]
        env |= _as_environment(settings) | {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
        try:
            return self.run(verb, *flags, "watched", *refs, env=env, seconds=seconds)
        except Unavailable as error:
            raise Unavailable(self.name, error.cause, _ADVICE) from error.__cause__

    def _create(self) -> None:
        with self._creating:
            if all(os.path.exists(self.git_dir / part) for part in ("HEAD", "objects", "refs", "ready")):
                return
            try:
                shutil.rmtree(self.git_dir, ignore_errors=True)
                options = {"template": "", "initial_branch": "anu-watcher/none", "allow_unsafe_options": True}
                with git.Repo.init(self.git_dir, bare=True, expand_vars=False, **options) as repo:  # type: ignore[arg-type]
                    repo.git.config("core.hooksPath", os.devnull)
                (self.git_dir / "ready").touch()
            except (OSError, git.GitError) as error:
                raise Unavailable(self.name, f"its mirror cannot be made: {error}", "Check state_dir") from None
            self.tips, self._fresh_at = {}, float("-inf")
            with self._merges_lock:
                self._merges.clear()


def _timed_out(error: Unavailable) -> bool:
    return isinstance(error.__cause__, TimeoutError)


def _tips(lines: str) -> dict[str, str]:
    pairs = (line.partition("\trefs/heads/") for line in lines.split("\n") if not line.startswith("ref: "))
    return {nfc(branch): sha for sha, _, branch in pairs if branch}


def _as_environment(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env
