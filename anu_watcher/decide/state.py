"""What the watcher remembers of a chain. The store keeps it as JSON, so a change here needs a migration."""

from dataclasses import dataclass, field
from typing import Literal

from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.status import Condition, View
from anu_watcher.rules.authorization.amendments import Terms
from anu_watcher.rules.authorization.dismissals import Dismissal
from anu_watcher.rules.authorization.rounds import Rounds
from anu_watcher.rules.findings.state import FindingsState
from anu_watcher.rules.head.state import HeadState, Intent
from anu_watcher.rules.hygiene.state import HygieneState
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.rules.readiness.state import ReadinessState


@dataclass(frozen=True)
class PullState:
    lookup: str = ""  # the repository and number by which `id` was found
    id: str | None = None
    last_head: str | None = None
    closed: Literal["closed", "merged"] | None = None
    posted: dict[str, str] = field(default_factory=dict)  # what the forge was last told


@dataclass(frozen=True)
class ChainState:
    """One stored row. Each rule has its slice."""

    key: str = ""  # the remote and the branch
    pull: PullState = field(default_factory=PullState)
    terms: Terms = field(default_factory=Terms)
    rounds: Rounds = field(default_factory=Rounds)
    findings: FindingsState = field(default_factory=FindingsState)
    head: HeadState = field(default_factory=HeadState)
    hygiene: HygieneState = field(default_factory=HygieneState)
    readiness: ReadinessState = field(default_factory=ReadinessState)
    dismissed: dict[str, Dismissal] = field(default_factory=dict)  # by a condition's key
    rulings: tuple[str, ...] = ()  # the chair's decisions and the handoffs' amendments, for the ready message
    outage_since: float | None = None


@dataclass(frozen=True)
class Stored:
    """All that the database holds about a chain."""

    state: ChainState
    view: View  # the leader's
    row: str | None = None  # the id of the state's row, once it has one
    conditions: tuple[Condition, ...] = ()
    callbacks: dict[str, LastCallback] = field(default_factory=dict)  # by task
    intents: tuple[Intent, ...] = ()
    decisions: dict[int, Decision] = field(default_factory=dict)  # those not heard yet, by number
    has_undelivered_orders: bool = False

    @property
    def has_only_rechecks(self) -> bool:
        """Those change no state, so they are heard with the pass's last decision, and need no commit of their own."""
        return {decision.action for decision in self.decisions.values()} == {Action.RECHECK}
