"""What the watcher remembers between passes. The store keeps these as JSON, so a change here needs a migration."""

from dataclasses import dataclass, field
from typing import Literal

from anu_watcher.model.callback import Received
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Target
from anu_watcher.model.reason import Reason

Action = Literal["authorize", "revoke", "approve_head", "approve_finding", "dismiss", "recheck"]
Authority = Literal["EXCEPTIONAL_OWNER_TRIGGER", "ANU_HYGIENE", "BASE_SYNC", "CHAIR_APPROVED"]


@dataclass(frozen=True)
class Round:
    """One fix order and the pushes that answer it, or a run of pushes with no order."""

    authorization: str
    start: str
    budget: int
    allowed: tuple[tuple[str, str], ...] = ()  # the reason codes that the chair approved, each with its path
    answered: bool = False
    refused: str | None = None  # a head that was refused before the order, and so cannot be an answer to it


@dataclass
class Rounds:
    used: dict[str, int] = field(default_factory=dict)
    revoked: list[str] = field(default_factory=list)
    current: Round | None = None


@dataclass(frozen=True)
class Step:
    """One move of the accepted head. A pin has no `old`, and an amendment is a move that the watcher did not make."""

    task_id: str
    old: str | None
    new: str
    at: str
    authority: Authority | Literal["PINNED", "AMENDED"]
    forward: bool = True
    by: str | None = None
    round: Round | None = None
    opens_round: bool = False
    admits: tuple[str, ...] = ()  # paths outside the task that the chair accepted with this head

    @property
    def is_advance(self) -> bool:
        return self.authority not in ("PINNED", "AMENDED")


@dataclass
class Case:
    """A finding's history. Its reasons only ever grow: an edit or a deletion makes nothing safer."""

    finding: Finding  # with secrets masked
    version: str
    reasons: list[Reason]
    vetted: bool = False  # by the second opinion
    out_of_rounds: bool = False
    approved: list[str] | None = None  # the reason codes that the chair allowed
    dismissed: bool = False
    ordered_under: str | None = None
    addressed: bool = False
    gone: bool = False
    approved_at: str | None = None  # the accepted head then; only later pushes can address it
    needs_push: bool = False  # it was approved when its thread was already resolved


@dataclass(frozen=True)
class FileReview:
    """A findings file, and the head that it covers."""

    version: str = ""
    resolved: int = 0
    head: str = ""


@dataclass
class Memory:
    """Of one pull request. Every task of a chain holds a copy, and the highest revision is the truth."""

    revision: int = 0
    branch: str = ""  # with its remote
    steps: list[Step] = field(default_factory=list)
    head_was_pushed: bool = False
    base_branch: str = ""  # when the chair last accepted a head, or it was pinned
    approved_heads: dict[str, str] = field(default_factory=dict)  # SHA: by whom
    rounds: Rounds = field(default_factory=Rounds)
    cases: dict[str, Case] = field(default_factory=dict)
    dismissed: dict[str, list[str]] = field(default_factory=dict)  # a condition's key: its parts
    terms: dict[str, dict[str, str]] = field(default_factory=dict)  # task: each term of its handoff as last seen
    granted: list[str] = field(default_factory=list)  # authorizations that came by command
    rulings: list[str] = field(default_factory=list)  # approvals and amendments, for the ready marker
    file_reviews: dict[str, FileReview] = field(default_factory=dict)
    waiting_since: dict[str, float] = field(default_factory=dict)
    posted: dict[str, str] = field(default_factory=dict)  # what GitHub was last told
    old_notices: tuple[str, ...] = ()  # a review has come since
    pr_lookup: str = ""  # the repository and number by which pr_id was found
    pr_id: str | None = None
    last_head: str | None = None
    closed: Literal["closed", "merged"] | None = None

    @property
    def head(self) -> str | None:
        return self.steps[-1].new if self.steps else None

    def waited(self, what: str, now: float) -> float:
        """Seconds since a wait began. A clock that was set back restarts it."""
        self.waiting_since[what] = min(self.waiting_since.get(what, now), now)
        return now - self.waiting_since[what]


@dataclass
class LastCallback:
    """Kept because a collector may delete the file, and its evidence must still last."""

    received: Received
    accepted: bool = False


@dataclass(frozen=True)
class Decision:
    """Something the chair said by command. A pass folds it into the memory."""

    task_id: str
    action: Action
    by: str
    at: str
    summary: str
    subject: str = ""  # an authorization's id, a SHA, a finding's key or a condition's key
    parts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Watch:
    """What a pass saw. While all of it stays the same, the task needs no other pass."""

    version: str
    mark: str | None
    files: dict[str, str]  # path: signature
    folders: dict[str, bool]  # where their events arrive: whether to look below
    target: Target | None
    checked_at: float
    wake_at: float | None
