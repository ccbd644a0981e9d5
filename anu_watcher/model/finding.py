"""A reviewer's finding: as posted, and as read."""

from dataclasses import dataclass
from typing import Literal

MAX_BODY = 65_536
MAX_FINDINGS = 5_000


@dataclass(frozen=True)
class Reading:
    """A comment taken apart, without its bot's boilerplate."""

    severity: str | None
    needs_severity: bool
    security: bool
    prose: str
    suggestions: tuple[str, ...]  # each replaces the commented lines
    patches: tuple[tuple[str, str], ...]  # removed and added lines of each diff block
    code: tuple[str, ...]  # other blocks: quotes, examples or proposals
    unknown_label: str | None = None  # it stands where a severity would, in a form that we do not know


@dataclass(frozen=True)
class Reply:
    author: str  # as `account` spells a login
    body: str
    url: str | None = None


@dataclass(frozen=True)
class Finding:
    """One thing that a reviewer wants changed. `key` is unique within a pull request.

    The origin "review_body" is any finding without a thread, also one in the conversation.
    """

    key: str
    id: str
    origin: Literal["thread", "review_body", "file"]
    reviewer: str | None
    path: str
    body: str
    lines: tuple[int, int] | None = None
    commit: str | None = None  # the one that `lines` refer to
    severity: str | None = None
    resolved: bool = False
    resolved_by: str | None = None
    edited_by: str | None = None  # somebody other than the reviewer
    url: str | None = None
    replies: tuple[Reply, ...] = ()
    resolved_by_reviewer: bool = False  # it is resolved, and its own reviewer says so
    resolve_command: str | None = None
