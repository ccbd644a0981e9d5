"""Small readings of GraphQL nodes."""

from datetime import datetime
from typing import Any

from anu_watcher.forges.github.api import Json
from anu_watcher.model.config import account
from anu_watcher.reviewers.bots import Reviewer
from anu_watcher.reviewers.roster import Roster

_DELETED = "a deleted account"


def dig(node: Json | None, *path: str) -> Any:
    """The value at the end of the path, or None if a step is null."""
    value: Any = node
    for step in path:
        value = (value or {}).get(step)
    return value


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def login_of(actor: Json | None) -> str:
    return account(actor["login"]) if actor else _DELETED


def reviewer_of(actor: Json | None, roster: Roster) -> Reviewer | None:
    return roster.trusted(actor["__typename"], actor.get("databaseId")) if actor else None


def other_editor(post: Json) -> str | None:
    """Who edited a bot's post, if not the bot. Anyone with write access can, and the author stays the same."""
    if not post["lastEditedAt"] and not post["editor"]:
        return None
    if post["editor"] == post["author"]:
        return None
    return str(dig(post, "editor", "login") or _DELETED)
