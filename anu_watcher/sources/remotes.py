"""Chooses the source for a task, and keeps one mirror for each remote."""

from collections.abc import Sequence
from threading import Lock
from typing import Protocol

from anu_watcher.model.config import Config
from anu_watcher.model.pull import Pull, Sighting, Target
from anu_watcher.model.remote import github_origin
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.github.source import GitHub
from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.plain_git import PlainGit
from anu_watcher.system.github_api import GITHUB, GitHubApi

_HELPER = (
    '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$ANU_WATCHER_FETCH_TOKEN"; }; f'
)


class Source(Protocol):
    """Each method raises Unavailable when it cannot tell."""

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        """A cheap mark for each task, which changes when its pull request does."""

    def observe(self, target: Target, since: float) -> Sighting:
        """The pull request as of the monotonic time `since` or later, with its commits in the mirror."""

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        """Everyone who pushed between the accepted head and the PR's, or None if that is not known."""


def source_name(target: Target) -> str:
    """Tasks with the same one are swept together."""
    return GITHUB if target.repo else target.remote


class Remotes:
    def __init__(self, config: Config, api: GitHubApi, roster: Roster) -> None:
        self.folder, self._api = config.state_dir / "mirrors", api
        self._github = GitHub(config.github, api, roster, self.mirror)
        self._mirrors: dict[str, Mirror] = {}
        self._lock = Lock()

    def mirror(self, remote: str) -> Mirror:
        with self._lock:
            if remote not in self._mirrors:
                self._mirrors[remote] = Mirror(self.folder, remote, self._credentials)
            return self._mirrors[remote]

    def source(self, target: Target) -> Source:
        return self._github if target.repo else PlainGit(self.mirror(target.remote))

    def _credentials(self, url: str) -> tuple[list[tuple[str, str]], dict[str, str]]:
        """A helper that git asks for the configured GitHub alone, so that not even a redirect draws the token."""
        origin = github_origin(self._api.url)
        if not url.lower().startswith(origin.lower() + "/") or not (token := self._api.token()):
            return [], {}
        key = f"credential.{origin}.helper"
        return [(key, ""), (key, _HELPER)], {"ANU_WATCHER_FETCH_TOKEN": token}
