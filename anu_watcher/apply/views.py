"""How each task of a chain is shown."""

from collections import defaultdict
from collections.abc import Iterator

from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.model.status import Condition, View, state_of
from anu_watcher.model.verdict import State, Topic


def views_of(outcome: Outcome, context: Context, of_all: bool) -> Iterator[tuple[View, list[str]]]:
    """Each view, with the tasks that share it. An earlier task stands as its leader does, bar its own troubles.

    Without `of_all`, one that has no new callback is left for the end of the pass, since a chain can be long.
    """
    leader = context.leader
    view = outcome.view.copy()
    view["head_sha"] = outcome.state.head.accepted
    view["failed"] = _has_failed(outcome, leader)
    if context.chain.readable:
        view["rounds_left"] = context.allowance(outcome.state.rounds).rounds_left
    yield {**view, "led_by": None, "state": state_of(view, outcome.conditions)}, [leader]

    own: dict[str, list[Condition]] = defaultdict(list)
    for condition in outcome.conditions:
        own[leader if condition["topic"] == Topic.INPUT else condition["task_id"]].append(condition)
    shared_state = state_of(view, own[leader])
    by_state: dict[State, list[str]] = defaultdict(list)
    for task in context.chain.ids[:-1]:
        if of_all or outcome.callbacks.get(task) is not context.stored.callbacks.get(task):
            state = state_of(view, [*own[leader], *own[task]]) if task in own else shared_state
            by_state[state].append(task)
    for state, tasks in by_state.items():
        yield {**view, "led_by": leader, "state": state, "failed": False, "proofs": []}, tasks


def _has_failed(outcome: Outcome, task: str) -> bool:
    last = outcome.callbacks.get(task)
    return bool(last and last.has_failed and not outcome.state.pull.closed)
