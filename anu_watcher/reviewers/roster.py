"""Which bots are trusted."""

from collections.abc import Iterable
from dataclasses import replace

from anu_watcher.model.config import ReviewerSettings, account
from anu_watcher.model.errors import InputError
from anu_watcher.model.finding import Reading
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.bots import FORMATS, TRUSTED, TRUSTED_IF_LISTED, Reviewer

WORKFLOWS = "github-actions"  # the account of every workflow, CI included
_KNOWN = {reviewer.login: reviewer for reviewer in (*TRUSTED, *TRUSTED_IF_LISTED)}


class Roster:
    def __init__(self, configured: Iterable[ReviewerSettings]) -> None:
        """Raises InputError for an entry with an unknown format, or with no id where none is known."""
        self.by_login = {reviewer.login: reviewer for reviewer in TRUSTED}
        for index, entry in enumerate(configured):
            reviewer = _configured(entry, f"reviewers[{index}]")
            self.by_login[reviewer.login] = reviewer
        self._by_id = {reviewer.id: reviewer for reviewer in self.by_login.values()}

    def trusted(self, account_type: str, account_id: int | None) -> Reviewer | None:
        """Never by login: a person can have a bot's name."""
        if account_type != "Bot" or not account_id:
            return None
        return self._by_id.get(account_id)

    def is_review_bot(self, login: str) -> bool:
        """Trusted or not, such a bot's status is no evidence of CI."""
        return login != WORKFLOWS and (login in _KNOWN or login in self.by_login)

    def commands(self) -> set[str]:
        """Everything that asks some bot for a review."""
        return {command for reviewer in (*_KNOWN.values(), *self.by_login.values()) for command in reviewer.commands}

    def read(self, reviewer: str | None, body: str, severity: str | None) -> Reading:
        """`reviewer` is a login or the name of a format."""
        name = account(reviewer or "")
        if known := self.by_login.get(name) or _KNOWN.get(name):
            name = known.format
        if name not in FORMATS:
            name = formats.format_of(body)
        return formats.read(body, name, severity)


def _configured(entry: ReviewerSettings, setting: str) -> Reviewer:
    login = account(entry.login)
    reviewer = _KNOWN.get(login, Reviewer(login, None, "plain"))
    reviewer = replace(reviewer, id=entry.id or reviewer.id, format=entry.format or reviewer.format)
    if entry.review_command is not None:
        reviewer = replace(reviewer, review_command=entry.review_command)
    if entry.reviews_each_push is not None:
        reviewer = replace(reviewer, reviews_each_push=entry.reviews_each_push)
    if reviewer.format not in FORMATS:
        raise InputError(f"should be one of {', '.join(FORMATS)}", field=f"{setting}.format")
    if reviewer.id is None:
        raise InputError(f"is needed for {login}; `status TASK` shows the id of each bot", field=f"{setting}.id")
    return reviewer
