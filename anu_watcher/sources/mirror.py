"""The watcher's own bare copy of a remote. Every question about a PR goes here, where no agent has a say.

It holds only the branches that were named to it, so that a remote's other branches cost a push nothing.
One fetch brings all of those, which serves a burst of tasks, and gives heads and bases from one moment.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from threading import Event, Lock, Thread

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.remote import is_local
from anu_watcher.model.text import digest, without_credentials
from anu_watcher.sources.listing import Listing, local_git_dir, refs_version
from anu_watcher.system.bare_repository import BareRepository, timed_out
from anu_watcher.system.git import Answer, Git, as_environment, object_format
from anu_watcher.system.log import log

LIST_SECONDS = 20
FETCH_SECONDS = 120
FIRST_FETCH_SECONDS = 600
_REBUILD_PAUSE = 30
_PROGRESS_SECONDS = 3
_MOST_BY_NAME = 64  # git matches names against branches in quadratic time, so for more a listing is quicker
_FETCH_FLAGS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--stdin")
_ADVICE = "Check that the watcher's account can run `git fetch` from it, outside any repository's own settings"
_NEVER = -inf

# For a URL: the settings and environment that authenticate a fetch from it.
Credentials = Callable[[str], tuple[list[tuple[str, str]], dict[str, str]]]


def mirror_name(remote: str) -> str:
    return f"{digest(remote)}.git"


class Mirror(BareRepository):
    """Times are on the monotonic clock."""

    def __init__(self, folder: Path, remote: str, credentials: Credentials) -> None:
        super().__init__(folder / mirror_name(remote), without_credentials(remote))
        self.remote = remote
        self.tips: dict[str, str] = {}  # branch: commit, as last fetched
        self._credentials = credentials
        self._followed: set[str] = set()
        self._listing = Listing(_NEVER, {}, None, {})
        self._full_listing: tuple[object, Listing] | None = None  # with the `refs_version` before it
        self._fetched_at = _NEVER
        self._rebuilt_at = _NEVER
        self._failure: tuple[float, Unavailable] | None = None
        self._fetching = Lock()
        self._asking_default = Lock()

    def follow(self, *branches: str) -> None:
        """Says that these branches will be asked for, so that one fetch can serve them all."""
        self._followed.update(branches)

    def tip(self, branch: str, since: float) -> str | None:
        """The branch's tip as of `since` or later, with its commits fetched. None if the remote has no such branch."""
        return self.refresh(since, branch).get(branch)

    def refresh(self, since: float, *branches: str) -> dict[str, str]:
        """Tips as of `since` or later, for those of these branches that exist. It may give older tips of others.

        All who wait for one fetch share it, and its failure.
        """
        self.follow(*branches)
        with self._fetching:
            is_sound = self.exists and not self.is_damaged
            if is_sound and all(self._is_fresh(branch, since) for branch in branches):
                return self.tips
            self._raise_failure_since(since)
            with self._sharing_failure():
                self._update(since, branches)
            return self.tips

    def list_remote(self) -> Listing:
        """Every branch, and which is the default. It fetches nothing."""
        started = time.monotonic()
        version = refs_version(self.remote)
        known = self._full_listing
        if version and known and version == known[0]:
            listing = self._note(replace(known[1], at=started))
        else:
            listing = self._list("--symref")
        self._full_listing = (version, listing)
        return listing

    def default_branch(self, since: float = inf) -> str | None:
        """As last listed. If it never was, a failure as of `since` or later is shared."""
        with self._asking_default:
            if self._full_listing:
                return self._full_listing[1].default_branch
            self._raise_failure_since(since)
            return self.list_remote().default_branch

    def fetch_from(self, url: str, source: str) -> str | None:
        """Fetches a commit or a ref from this remote, or from a fork of it. None if that fails."""
        ref = f"refs/side/{digest(url, source)}"
        with self._fetching, suppress(Unavailable):
            if not self.exists:
                self._start_afresh(self._list("--heads"))
            self._fetch(url, [f"+{source}:{ref}"])
            return self.resolve(f"{ref}^{{commit}}")[0]
        return None

    def try_out(self, branch: str) -> None:
        """Proves that a listed branch can be fetched and merged. Only for a mirror that is then thrown away."""
        listing = self._listing
        tip = listing.tips[branch]
        self._start_afresh(listing)
        self._fetch(self.remote, [f"+{tip}:{_local_ref(branch)}"], "--depth=1")
        self.merge(tip, tip, tip)

    def collect_garbage(self, accepted: Iterable[str]) -> None:
        """Lets go of all but these heads, and the branches that were named since the last time.

        Git never does this here on its own, so accepted heads need pinning only now, even after a force push.
        """
        with self._fetching, suppress(Unavailable):
            followed = self._followed.copy()
            self._followed -= followed
            self.tips = {branch: tip for branch, tip in self.tips.items() if branch in followed}
            held = self.run("for-each-ref", "--format=%(refname)").text.split()
            unwanted = set(held).difference(map(_local_ref, followed))
            commands = {ref: f"delete {ref}\n" for ref in unwanted}
            for head in filter(None, self.resolve(*(f"{sha}^{{commit}}" for sha in accepted))):
                commands[f"refs/accepted/{head}"] = f"update refs/accepted/{head} {head}\n"
            self.run("update-ref", "--stdin", stdin="".join(commands.values()))
            self._forget_merges()
            self.run("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", seconds=FIRST_FETCH_SECONDS)

    def _is_fresh(self, branch: str, since: float) -> bool:
        if self._fetched_at >= since and branch in self.tips:
            return True
        listing = self._listing
        return listing.at >= since and listing.tips.get(branch) == self.tips.get(branch)

    def _update(self, since: float, branches: Sequence[str]) -> None:
        first_try: Callable[[], None]
        if self._listing.at >= max(since, self._fetched_at):
            first_try = partial(self._fetch_listed, self._listing, branches)
        elif self.tips.keys() >= set(branches) and 0 < len(self.tips) <= _MOST_BY_NAME:
            first_try = self._fetch_by_name
        else:
            first_try = partial(self._fetch_listed, self._list("--heads"), branches)
        if self.is_damaged or not _succeeds(first_try):
            self._recover(branches)

    def _recover(self, branches: Sequence[str]) -> None:
        """If the remote answers, then a branch was deleted, the fault was a passing one, or the fault is ours."""
        listing = self._list("--heads")
        fetch = partial(self._fetch_listed, listing, branches)
        self._remove_stale_locks()
        if time.monotonic() - self._rebuilt_at < _REBUILD_PAUSE:
            fetch()
        elif self.is_damaged or not _succeeds(fetch):
            log("mirror_rebuilt", "warning", message=f"the mirror of {self.name} is damaged, and is fetched anew")
            self._rebuilt_at = time.monotonic()
            self._start_afresh(listing)
            fetch()

    def _fetch_by_name(self) -> None:
        """Asks the remote about the branches that we hold, and no others. It fails if one of them is gone."""
        started = time.monotonic()
        sources = {branch: self._listing.ref(branch) for branch in self.tips}
        if git_dir := local_git_dir(self.remote):
            # To serve a fetch by name, git would open every unpacked ref that lies in a folder with ours.
            found = Git(Path(git_dir), self.name).run("show-ref", "--verify", "--hash", *sources.values())
            self._fetch_commits(dict(zip(sources, found.text.split(), strict=True)))
        else:
            self._fetch(self.remote, [f"+{source}:{_local_ref(branch)}" for branch, source in sources.items()])
            found = self.run("show-ref", "--verify", "--hash", *map(_local_ref, sources))
            self.tips = dict(zip(sources, found.text.split(), strict=True))
        self._fetched_at = started

    def _fetch_listed(self, listing: Listing, branches: Sequence[str]) -> None:
        """Fetches the very commits that the listing gives for the followed branches."""
        if not self.exists:
            self._start_afresh(listing)
        wanted = self._followed.union(self.tips, branches)
        self._fetch_commits({branch: listing.tips[branch] for branch in wanted if branch in listing.tips})
        self._fetched_at = listing.at

    def _fetch_commits(self, tips: dict[str, str]) -> None:
        moved = [f"+{tip}:{_local_ref(branch)}" for branch, tip in tips.items() if tip != self.tips.get(branch)]
        if moved:
            self._fetch(self.remote, moved)
        self.tips = tips

    def _remove_stale_locks(self) -> None:
        """A git that was killed leaves them."""
        with suppress(OSError):
            for lock in self.git_dir.rglob("*.lock"):
                lock.unlink()

    def _start_afresh(self, listing: Listing) -> None:
        self.tips = {}
        self._fetched_at = _NEVER
        self.create(object_format(next(iter(listing.tips.values()), "")))

    def _list(self, flag: str) -> Listing:
        started = time.monotonic()
        with self._sharing_failure():
            answer = self._contact(self.remote, ["ls-remote", flag], ["HEAD", "refs/heads/*"], LIST_SECONDS)
        return self._note(Listing.parse(answer.text, started))

    def _note(self, listing: Listing) -> Listing:
        self._listing = max(listing, self._listing, key=lambda each: each.at)
        return listing

    def _raise_failure_since(self, since: float) -> None:
        if (failure := self._failure) and failure[0] >= since:
            raise Unavailable(self.name, failure[1].cause, failure[1].advice)

    @contextmanager
    def _sharing_failure(self) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            self._failure = (time.monotonic(), error)
            raise
        self._failure = None

    def _fetch(self, url: str, refspecs: Sequence[str], *flags: str) -> None:
        command = ["fetch", *_FETCH_FLAGS, *flags]
        stdin = "".join(f"{refspec}\n" for refspec in refspecs)
        if self.tips or any(self.git_dir.glob("objects/[0-9a-f][0-9a-f]")) or any(self.git_dir.glob("objects/*/*.idx")):
            self._contact(url, command, [], FETCH_SECONDS, stdin)
            return
        done = Event()
        Thread(target=self._report_progress, args=[done], daemon=True).start()
        try:
            self._contact(url, command, [], FIRST_FETCH_SECONDS, stdin)
        finally:
            done.set()

    def _report_progress(self, done: Event) -> None:
        while not done.wait(_PROGRESS_SECONDS):
            with suppress(OSError):
                received = sum(file.stat().st_size for file in self.git_dir.glob("objects/pack/*"))
                log("first_fetch", message=f"fetching {self.name} for the first time: {received >> 20} MiB so far")

    def _contact(self, url: str, command: list[str], patterns: list[str], seconds: float, stdin: str = "") -> Answer:
        settings, env = self._credentials(url)
        # In the environment, the URL is never an option, and neither it nor the token reaches a command line or a file.
        env |= as_environment([*settings, ("remote.watched.url", url)])
        env["GIT_ALLOW_PROTOCOL"] = "file:git:http:https:ssh"
        if is_local(url):
            command = [*command, "--upload-pack=git -c safe.directory='*' upload-pack"]
        try:
            return self.contact(*command, "watched", *patterns, stdin=stdin, env=env, seconds=seconds)
        except Unavailable as error:
            raise Unavailable(self.name, error.cause, _ADVICE) from error.__cause__


def _succeeds(fetch: Callable[[], None]) -> bool:
    """Raises if it ran out of time, since a second try would take as long."""
    try:
        fetch()
    except Unavailable as error:
        if timed_out(error):
            raise
        return False
    return True


def _local_ref(branch: str) -> str:
    """Under their own names, a branch `a` that is gone would stand in the way of a new `a/b`."""
    return f"refs/heads/{digest(branch)}"
