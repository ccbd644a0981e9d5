"""What the end of a pull request does, and what is awaited while there is none."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import PER_TASK, Topic
from anu_watcher.rules.readiness import waits
from anu_watcher.rules.readiness.agent_notes import wait_on
from anu_watcher.rules.readiness.facts import AgentFacts
from anu_watcher.rules.readiness.state import ReadinessState
from anu_watcher.rules.readiness.waits import Wait

# Work that missed the merge is still owed, and somebody may be late with it.
ENDED_BY_CLOSING = frozenset(Topic) - PER_TASK - {Topic.PUSHED, Topic.SILENCE, Topic.SOURCE}


def after_closing(state: ReadinessState, is_merged: bool) -> ReadinessState:
    state = replace(state, announced=None, chair_thinks_ready=False)
    if not is_merged:
        return state
    # Whatever comes next on this branch needs a review of its own.
    file_reviews = {task: replace(review, head="") for task, review in state.file_reviews.items()}
    return replace(state, file_reviews=file_reviews, pushed_by={})


def waits_after_closing(objections: Sequence[Condition], state: ReadinessState) -> list[Wait]:
    return [wait_on(condition, state) for condition in objections if condition["topic"] == Topic.PUSHED]


def waits_before_opening(
    objections: Sequence[Condition], state: ReadinessState, agent: AgentFacts | None, has_failed: bool
) -> list[Wait]:
    """`agent` is None if what it has done could not be read."""
    awaited = [wait_on(condition, state) for condition in objections]
    if has_failed and not awaited:
        return [waits.FAILED_TASK]
    if agent:
        complaint = "the agent has opened no pull request"
        awaited.append(waits.for_agent("a pull request", "no_pull", complaint, active_at=agent.active_at))
    return awaited
