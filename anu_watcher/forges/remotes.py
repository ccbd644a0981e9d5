"""Chooses the source for a task, and keeps one mirror for each remote."""

from threading import Lock
from typing import Any

from anu_watcher.forges.forge import Forge
from anu_watcher.forges.github import write_back
from anu_watcher.forges.github.api import GITHUB, GitHubApi
from anu_watcher.forges.github.forge import GitHub
from anu_watcher.forges.plain_git import PlainGit
from anu_watcher.model.config import Config
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Target
from anu_watcher.model.remote import github_origin
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.mirror import Mirror

_HELPER = (
    '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$ANU_WATCHER_FETCH_TOKEN"; }; f'
)


def source_name(target: Target) -> str:
    """Tasks with the same one are swept together."""
    return GITHUB if target.repo else target.remote


class Remotes:
    def __init__(self, config: Config, api: GitHubApi, roster: Roster) -> None:
        self.folder = config.state_dir / "mirrors"
        self._api = api
        self._github = GitHub(config, api, roster, self.mirror)
        self._mirrors: dict[str, Mirror] = {}
        self._lock = Lock()

    def mirror(self, remote: str) -> Mirror:
        with self._lock:
            if remote not in self._mirrors:
                self._mirrors[remote] = Mirror(self.folder, remote, self._credentials)
            return self._mirrors[remote]

    def forge(self, target: Target) -> Forge:
        return self._github if target.repo else PlainGit(self.mirror(target.remote))

    def send(self, payload: dict[str, Any]) -> None:
        """Sends one of the deliveries that a forge's `write_back` made."""
        write_back.send(self._api, payload)

    def _credentials(self, url: str) -> tuple[list[tuple[str, str]], dict[str, str]]:
        """A helper that git asks for the configured GitHub alone, so that not even a redirect draws the token."""
        origin = github_origin(self._api.url)
        if not url.lower().startswith(origin.lower() + "/"):
            return [], {}
        try:
            token = self._api.token()
        except Unavailable:
            return [], {}  # the account's own credential helper may serve
        key = f"credential.{origin}.helper"
        return [(key, ""), (key, _HELPER)], {"ANU_WATCHER_FETCH_TOKEN": token.value}
