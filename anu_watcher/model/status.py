"""How tasks stand. These are plain dictionaries, so that `status` can show a thousand without validating them."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from anu_watcher.model.config import Recipient
from anu_watcher.model.messages import Marker
from anu_watcher.model.verdict import Kind, State, Topic


class Condition(TypedDict):
    """A verdict that holds."""

    task_id: str
    topic: Topic
    key: str
    subject: str
    parts: list[str]
    told: list[Recipient]
    marker_ids: list[str]  # one for each time that it grew
    marker: Marker  # the last one written
    now: Marker  # the same, had it been written on the latest pass
    version: NotRequired[str]  # of the verdict behind `now`, which spares masking it again


class ProofView(TypedDict):
    name: str
    met: bool
    detail: str


class WaitView(TypedDict):
    owner: str
    what: str
    since: str
    deadline: str  # when the chair is, or was, told


class View(TypedDict):
    task_id: str
    title: str | None
    state: State
    phase: State  # WORKING, WATCHING or CLOSED: the state when nothing is open
    led_by: str | None
    head_sha: str | None
    pr_head_sha: str | None
    pr_url: str | None
    rounds_left: int
    failed: bool  # by its newest callback
    ending: str | None  # how it closed
    unknown: str | None
    waiting_for: list[str]
    waits: list[WaitView]
    proofs: list[ProofView]
    other_threads: list[dict[str, str | None]]
    checked_at: str | None


def blank_view(task_id: str) -> View:
    return View(
        task_id=task_id,
        title=None,
        state=State.UNKNOWN,
        phase=State.WORKING,
        led_by=None,
        head_sha=None,
        pr_head_sha=None,
        pr_url=None,
        rounds_left=0,
        failed=False,
        ending=None,
        unknown="not judged yet",
        waiting_for=[],
        waits=[],
        proofs=[],
        other_threads=[],
        checked_at=None,
    )


def is_with_agent(condition: Condition) -> bool:
    return state_of_condition(condition) == State.FIXING


def state_of_condition(condition: Condition) -> State:
    kind = condition["marker"]["kind"]
    told = condition["told"]
    if kind in (Kind.INPUT_INVALID, Kind.SOURCE_UNAVAILABLE):
        return State.UNKNOWN
    if kind == Kind.READY_TO_MERGE:
        return State.READY
    if "chair" in told or told == ["collector"]:
        return State.NEEDS_CHAIR
    return State.FIXING


def state_of(view: View, conditions: Iterable[Condition]) -> State:
    if view["phase"] == State.CLOSED:
        return State.CLOSED
    if view["unknown"]:
        return State.UNKNOWN
    states = set(map(state_of_condition, conditions))
    for state in (State.UNKNOWN, State.NEEDS_CHAIR, State.FIXING, State.READY):
        if state in states:
            return state
    return view["phase"]
