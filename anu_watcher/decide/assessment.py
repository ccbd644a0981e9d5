"""What the rules have made of a chain so far. Each is asked in turn, and adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from anu_watcher.decide.outcome import Note
from anu_watcher.decide.state import ChainState
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.verdict import State, Verdict
from anu_watcher.rules.head.facts import Push
from anu_watcher.rules.head.outcome import HeadOutcome
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.rules.readiness.proofs import Proof
from anu_watcher.rules.readiness.waits import TimedWait, Wait


@dataclass(frozen=True)
class Assessment:
    state: ChainState
    callbacks: dict[str, LastCallback]
    phase: State = State.WORKING
    was_read: bool = True
    ending: str | None = None
    head: HeadOutcome | None = None  # None until Rule 2 has answered
    unfixed: Sequence[Finding] = ()  # resolved without a push
    proofs: Sequence[Proof] = ()
    waits: Sequence[Wait] = ()
    timed: Sequence[TimedWait] = ()
    ready: Verdict | None = None  # to announce if nothing is waited for
    failures: Sequence[Unavailable] = ()
    notes: Sequence[Note] = ()
    opinions_wanted: Sequence[Finding | Push] = ()
    reviewers_to_ask: Sequence[str] = ()
    wake_at: Sequence[float] = ()

    def with_state(self, **slices: Any) -> "Assessment":
        return replace(self, state=replace(self.state, **slices))

    def waking_at(self, *moments: float) -> "Assessment":
        return replace(self, wake_at=(*self.wake_at, *moments))

    def has_failed(self, task: str) -> bool:
        return task in self.callbacks and self.callbacks[task].has_failed
