"""What the rules answer."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from anu_watcher.model.config import Recipient
from anu_watcher.model.reason import Reason


class Named(StrEnum):
    """An enum whose values are its names, in capitals."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name


class State(Named):
    """Most urgent first."""

    NEEDS_CHAIR = auto()
    UNKNOWN = auto()
    READY = auto()
    FIXING = auto()
    WATCHING = auto()
    WORKING = auto()
    CLOSED = auto()


class Kind(Named):
    EXPECTED_FILES_MICRO_FIX = auto()
    CHAIR_REQUIRED = auto()
    HEAD_ADVANCED = auto()
    HEAD_ADVANCE_UNAUTHORIZED = auto()
    HEAD_DIVERGED = auto()
    HANDOFF_STALE = auto()
    HANDOFF_AMENDED = auto()
    PR_DIFF_CONTAMINATED = auto()
    WORKTREE_CONTEXT_MISMATCH = auto()
    EVIDENCE_NOT_DURABLE = auto()
    LOCATION_METADATA_MISSING = auto()
    CALLBACK_ACCEPTED = auto()
    CHECKS_FAILING = auto()
    MERGE_CONFLICT = auto()
    WORK_NOT_PUSHED = auto()
    AGENT_ASKS = auto()
    CHAIR_ANSWERED = auto()
    READY_TO_MERGE = auto()
    NO_LONGER_READY = auto()
    PR_CLOSED = auto()
    STALLED = auto()
    DELIVERY_FAILED = auto()
    INPUT_INVALID = auto()
    SOURCE_UNAVAILABLE = auto()
    CLEARED = auto()


RULE_OF: dict[str, int] = {
    Kind.EXPECTED_FILES_MICRO_FIX: 1,
    Kind.CHAIR_REQUIRED: 1,
    Kind.HEAD_ADVANCED: 2,
    Kind.HEAD_ADVANCE_UNAUTHORIZED: 2,
    Kind.HEAD_DIVERGED: 2,
    Kind.HANDOFF_STALE: 2,
    Kind.HANDOFF_AMENDED: 2,
    Kind.PR_DIFF_CONTAMINATED: 3,
    Kind.WORKTREE_CONTEXT_MISMATCH: 4,
    Kind.EVIDENCE_NOT_DURABLE: 4,
    Kind.LOCATION_METADATA_MISSING: 4,
    Kind.CALLBACK_ACCEPTED: 4,
}

# These go to an agent only under an authorization, and are withdrawn when it ends.
FIX_ORDERS = frozenset({Kind.EXPECTED_FILES_MICRO_FIX, Kind.CHECKS_FAILING, Kind.MERGE_CONFLICT})


class Topic(Named):
    """A question that one rule answers. A topic that a pass leaves unanswered is unknown, and its conditions stay."""

    HEAD = auto()
    FINDINGS = auto()
    FIXED = auto()
    UNREAD_REVIEWS = auto()
    WHOLE_DIFF = auto()
    HYGIENE = auto()
    REPAIRS = auto()
    PUSHED = auto()
    ASKS = auto()
    READINESS = auto()
    SILENCE = auto()
    SOURCE = auto()
    LOCATION = auto()
    INPUT = auto()
    DELIVERY = auto()


# The rest belong to a pull request, and so to the task that leads its chain.
PER_TASK = frozenset({Topic.LOCATION, Topic.INPUT, Topic.DELIVERY})

# A condition on any of these is something wrong with the work itself.
OBJECTIONS = frozenset(Topic) - {Topic.READINESS, Topic.SILENCE, Topic.SOURCE, Topic.INPUT, Topic.DELIVERY}


@dataclass(frozen=True)
class Verdict:
    """Something that happened, or a condition that holds.

    A condition is known by its kind and `subject`. It is announced again only when `parts` gains a member.
    """

    kind: Kind
    summary: str
    to: tuple[Recipient, ...] = ()
    head: str | None = None
    reasons: tuple[Reason, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    subject: str = ""
    parts: tuple[str, ...] = ()
    is_known: bool = False  # to its recipients, who are not told again
