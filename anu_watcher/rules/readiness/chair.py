"""What the chair's word on a repair, a wait or an agent's question does."""

from collections.abc import Iterable
from dataclasses import replace

from anu_watcher.model.status import Condition
from anu_watcher.rules.readiness.state import ReadinessState, Repair


def approve_repair(state: ReadinessState, kind: str, head: str) -> ReadinessState:
    """Orders that repair of that head, even if no round is left."""
    return replace(state, repairs=state.repairs | {kind: Repair(head, approved=True)})


def revoke(state: ReadinessState) -> ReadinessState:
    return replace(state, repairs={})


def excuse(state: ReadinessState, waits: Iterable[str]) -> ReadinessState:
    """Dismissing a STALLED gives up on the review or the follow-up that it names."""
    return replace(state, excused=tuple(dict.fromkeys((*state.excused, *waits))))


def settle_asks(state: ReadinessState, decided: Condition) -> ReadinessState:
    """A decision answers the question that it is on, and the agent's question about the condition that it is on."""
    unanswered = (ask for ask in state.asks if ask.id != decided["subject"] and ask.about != decided["key"])
    return replace(state, asks=tuple(unanswered))
