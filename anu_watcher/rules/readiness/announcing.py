"""When the chair hears that a PR is ready, and that it no longer is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.readiness import waits
from anu_watcher.rules.readiness.state import ReadinessState
from anu_watcher.rules.readiness.waits import Wait

# With one of these the PR could still be merged, and should not be.
_FAULTS_THE_CODE = (
    Kind.EXPECTED_FILES_MICRO_FIX,
    Kind.CHECKS_FAILING,
    Kind.HEAD_ADVANCE_UNAUTHORIZED,
    Kind.PR_DIFF_CONTAMINATED,
)


@dataclass(frozen=True)
class Announcement:
    state: ReadinessState
    ready: Verdict | None = None
    retraction: Verdict | None = None


def proved(ready: Verdict, state: ReadinessState) -> Announcement:
    """The chair hears once for a head, and again only if it had to wait in between."""
    verdict = replace(ready, is_known=ready.subject == state.announced)
    return Announcement(replace(state, announced=ready.subject, chair_thinks_ready=True), verdict)


def outlasts_doubt(ready: Verdict | None, awaited: Sequence[Wait], announced: Sequence[Condition]) -> bool:
    """Whether "ready" stands while something cannot be read. The chair must not hear it twice for a passing outage."""
    if not ready or any(wait != waits.UNREAD for wait in awaited):
        return False
    return [condition["subject"] for condition in announced] == [ready.subject]


def unproved(
    head: str | None, awaited: Sequence[Wait], objections: Sequence[Condition], state: ReadinessState
) -> Announcement:
    if head == state.announced and all(wait.key == waits.CHECKS for wait in awaited):
        return Announcement(state)  # checks that run again are no news
    state = replace(state, announced=None)
    if any("chair" in each["told"] for each in objections):
        return Announcement(replace(state, chair_thinks_ready=False))
    faults = [each["now"] for each in objections if each["now"]["kind"] in _FAULTS_THE_CODE]
    if not faults or not state.chair_thinks_ready:
        return Announcement(state)
    reasons = tuple(Reason(marker["kind"].lower(), marker["summary"]) for marker in faults)
    retraction = Verdict(Kind.NO_LONGER_READY, "it is no longer ready to merge", to=("chair",), reasons=reasons)
    return Announcement(replace(state, chair_thinks_ready=False), retraction=retraction)
