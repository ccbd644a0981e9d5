"""What a decision comes to: new state, what to announce, and what else `apply` must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from anu_watcher.decide.state import ChainState
from anu_watcher.model.config import Recipient
from anu_watcher.model.finding import Finding
from anu_watcher.model.messages import Marker
from anu_watcher.model.status import Condition, View
from anu_watcher.rules.head.facts import Push
from anu_watcher.rules.head.state import Intent
from anu_watcher.rules.location.state import LastCallback


class HandoffWrite(Enum):
    NONE = auto()
    IF_POSSIBLE = auto()  # a pin stands even so: pushes must not stay free because a file is read-only
    REQUIRED = auto()


@dataclass(frozen=True)
class Note:
    """An entry for the timeline and the log that is no marker."""

    event: str
    summary: str


@dataclass(frozen=True)
class Outcome:
    state: ChainState
    conditions: tuple[Condition, ...]
    callbacks: dict[str, LastCallback]
    view: View  # the leader's
    markers: Sequence[Marker] = ()
    mail: Mapping[tuple[str, Recipient], Sequence[Marker]] = field(default_factory=dict)  # by task and recipient
    notes: Sequence[Note] = ()
    handoff_write: HandoffWrite = HandoffWrite.NONE  # brings its `head_sha` up to the accepted head
    intent: Intent | None = None
    settles_intents: bool = False
    hears_decisions: bool = False
    withdraws_orders: bool = False
    withdraws_ready: bool = False
    retries_deliveries: bool = False
    opinions_wanted: Sequence[Finding | Push] = ()
    reviewers_to_ask: Sequence[str] = ()
    vouched: bool = False  # the PR's head is the accepted one, and everything about it could be read
    expects_news: bool = False  # it awaits a review or checks
    wake_at: float | None = None
