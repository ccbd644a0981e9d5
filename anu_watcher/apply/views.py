"""How each task of a chain is shown."""

from collections import defaultdict

from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.model.status import Condition, View, state_of
from anu_watcher.model.verdict import Topic


def views_of(outcome: Outcome, context: Context, of_all: bool) -> list[View]:
    """An earlier task of a chain stands as its leader does, unless it has trouble of its own.

    Without `of_all`, one that has no new callback is left for the end of the pass, since a chain can be long.
    """
    leader = context.leader
    view = outcome.view.copy()
    view["head_sha"] = outcome.state.head.accepted
    view["failed"] = _has_failed(outcome, leader)
    if context.chain.readable:
        view["rounds_left"] = context.allowance(outcome.state.rounds).rounds_left

    own: dict[str, list[Condition]] = defaultdict(list)
    for condition in outcome.conditions:
        own[leader if condition["topic"] == Topic.INPUT else condition["task_id"]].append(condition)
    shared_state = state_of(view, own[leader])
    views: list[View] = []
    for task in context.chain.ids[:-1]:
        if not of_all and outcome.callbacks.get(task) is context.stored.callbacks.get(task):
            continue
        state = state_of(view, [*own[leader], *own[task]]) if own[task] else shared_state
        views.append({**view, "task_id": task, "led_by": leader, "state": state, "failed": False, "proofs": []})
    views.append({**view, "task_id": leader, "led_by": None, "state": state_of(view, outcome.conditions)})
    return views


def _has_failed(outcome: Outcome, task: str) -> bool:
    last = outcome.callbacks.get(task)
    return bool(last and last.has_failed and not outcome.state.pull.closed)
