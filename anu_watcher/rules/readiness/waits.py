"""Every wait has an owner and a deadline, and silence past it goes to the chair."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition, is_with_agent
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Topic, Verdict
from anu_watcher.rules.readiness.state import ReadinessState

CHAIR = "chair"
AGENT = "agent"
COLLECTOR = "collector"
SOURCE = "source"
CHECKS = "checks"
REVIEW = "review"
NEW_REVIEW = "new_review"
_BLOCKING_THE_AGENT = (Topic.HEAD, Topic.ASKS, Topic.PUSHED, Topic.LOCATION)


@dataclass(frozen=True)
class Wait:
    key: str  # waits with one key share a clock, and one STALLED
    owner: str
    what: str  # completes "waiting for …"
    code: str = ""  # of the STALLED's reason
    complaint: str = ""  # the STALLED's summary
    hopeless: tuple[Reason, ...] = ()  # why the chair should hear now
    remarks: tuple[Reason, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    parts: tuple[str, ...] = ()  # dismissing the STALLED gives up on these
    active_at: float = 0  # a sign of life, from which the deadline runs


@dataclass(frozen=True)
class TimedWait:
    wait: Wait
    since: float
    deadline: float


@dataclass(frozen=True)
class Silence:
    timed: list[TimedWait]
    verdicts: list[Verdict]


def for_chair(what: str = "your decision") -> Wait:
    return Wait(CHAIR, "the chair", what)


def for_agent(what: str, code: str, complaint: str, **more: Any) -> Wait:
    return Wait(AGENT, "the agent", what, code, complaint, **more)


UNREAD = Wait(SOURCE, "the watcher", "everything to be readable")  # `health.py` times this one
FAILED_TASK = for_chair("the task, which failed, to finish well")


def restarted(state: ReadinessState, *keys: str) -> ReadinessState:
    return replace(state, waiting_since={key: since for key, since in state.waiting_since.items() if key not in keys})


def after_push(state: ReadinessState) -> ReadinessState:
    return restarted(state, AGENT, NEW_REVIEW, CHECKS)


def unblocked(
    waits: Sequence[Wait], objections: Sequence[Condition], has_failed: bool, opinion_is_due: bool
) -> list[Wait]:
    """The waits whose clocks run. The agent's does not while its push, question or failure is with somebody else."""
    blocking = [condition for condition in objections if condition["topic"] in _BLOCKING_THE_AGENT]
    running = [wait for wait in waits if wait != UNREAD]
    is_with_others = opinion_is_due or not all(map(is_with_agent, blocking))
    if is_with_others or (has_failed and not blocking):
        return [wait for wait in running if wait.key != AGENT]
    return running


def expect_news(timed: Sequence[TimedWait], now: float) -> bool:
    """Whether a wait that is not overdue will end with something that only a poll can see."""
    return any(each.wait.key in (REVIEW, NEW_REVIEW, CHECKS) and each.deadline > now for each in timed)


def decide(
    waits: Sequence[Wait], since: Mapping[str, float], reported: Collection[str], minutes: float, now: float
) -> Silence:
    """`reported` are the keys whose STALLED has been raised already."""
    timed = []
    verdicts = []
    for wait in _running(waits, reported):
        began = min(since.get(wait.key, now), now)  # a clock that was set back restarts it
        if wait.key == CHAIR:  # who has been told, by the marker that made it theirs
            timed.append(TimedWait(wait, began, deadline=began))
            continue
        deadline = max(began, min(wait.active_at, now)) + minutes * 60
        if wait.hopeless:
            deadline = began
        timed.append(TimedWait(wait, began, deadline))
        if deadline <= now:
            verdicts.append(_stalled(wait, minutes))
    return Silence(timed, verdicts)


def _running(waits: Sequence[Wait], reported: Collection[str]) -> list[Wait]:
    """Nobody else is late while the chair or the agent has the next move, since the head may yet change."""
    by_key: dict[str, Wait] = {}
    for wait in waits:
        if wait.key not in by_key or (wait.remarks and not by_key[wait.key].remarks):
            by_key[wait.key] = wait
    first = by_key.keys() & {CHAIR, AGENT, COLLECTOR}
    return [wait for key, wait in by_key.items() if not first or key in first or key in reported]


def _stalled(wait: Wait, minutes: float) -> Verdict:
    reasons = wait.hopeless or (Reason(wait.code, f"it has waited {count(minutes, 'minute')} for {wait.what}"),)
    return Verdict(
        Kind.STALLED,
        wait.complaint,
        to=("chair",),
        reasons=(*reasons, *wait.remarks),
        details={"owner": wait.owner} | wait.details,
        subject=wait.key,
        parts=wait.parts,
    )
