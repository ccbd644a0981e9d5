"""Which bots are trusted."""

from collections.abc import Iterable
from dataclasses import dataclass

from anu_watcher.model.config import ReviewerSettings, account
from anu_watcher.model.finding import Reading
from anu_watcher.reviewers import formats


@dataclass(frozen=True)
class Reviewer:
    login: str
    id: int
    format: str
    review_command: str | None = None


_ON_GITHUB_COM = (
    Reviewer("gemini-code-assist", 176961590, "gemini", "/gemini review"),
    Reviewer("coderabbitai", 136622811, "coderabbit"),
    Reviewer("chatgpt-codex-connector", 199175422, "codex", "@codex review"),
    Reviewer("cursor", 206951365, "cursor"),
    Reviewer("copilot-pull-request-reviewer", 175728472, "copilot"),
)


class Roster:
    def __init__(self, configured: Iterable[ReviewerSettings]) -> None:
        self.by_login = {reviewer.login: reviewer for reviewer in _ON_GITHUB_COM}
        for entry in configured:
            known = self.by_login.get(login := account(entry.login), Reviewer(login, entry.id, "plain"))
            command = known.review_command if entry.review_command is None else entry.review_command
            self.by_login[login] = Reviewer(login, entry.id, entry.format or known.format, command)
        self._by_id = {reviewer.id: reviewer for reviewer in self.by_login.values()}

    def trusted(self, account_type: str, account_id: int | None) -> Reviewer | None:
        """Never by login: a person can have a bot's name."""
        return self._by_id.get(account_id) if account_type == "Bot" and account_id else None

    def read(self, reviewer: str | None, body: str, severity: str | None) -> Reading:
        """`reviewer` is a login or the name of a format."""
        name = account(reviewer or "")
        name = self.by_login[name].format if name in self.by_login else name
        return formats.read(body, name if name in formats.FORMATS else formats.format_of(body), severity)
