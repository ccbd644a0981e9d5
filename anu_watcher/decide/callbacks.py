"""Rule 4 for each task of a chain. It needs no network, so a collector never waits for a remote."""

from collections.abc import Mapping

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.location import decide as rule
from anu_watcher.rules.location.facts import LocationFacts
from anu_watcher.rules.location.state import LastCallback, newest, to_judge

Locations = Mapping[str, LocationFacts | Unknown]


def newest_callbacks(context: Context) -> dict[str, LastCallback]:
    stored = context.stored.callbacks
    found = {task.id: newest(task.callback, stored.get(task.id), context.now) for task in context.chain.tasks}
    return {task: last for task, last in found.items() if last}


def has_new_callback(context: Context) -> bool:
    return any(last is not context.stored.callbacks.get(task) for task, last in newest_callbacks(context).items())


def answer_callbacks(locations: Locations, context: Context) -> Outcome:
    conditions = Conditions(context, context.state, context.stored.view["pr_head_sha"])
    callbacks = judge_locations(locations, context, conditions, is_closed=bool(context.state.pull.closed))
    return conditions.outcome(conditions.noting_orders(context.state), callbacks=callbacks)


def judge_locations(
    locations: Locations, context: Context, conditions: Conditions, is_closed: bool
) -> dict[str, LastCallback]:
    """Answers the topic for each task whose facts are known. Returns the callbacks to remember."""
    callbacks = dict(context.stored.callbacks)
    candidates = newest_callbacks(context)
    is_authorized = not is_closed and bool(context.allowance(context.state.rounds).live)
    for task, facts in locations.items():
        last = to_judge(candidates.get(task), callbacks.get(task), is_closed)
        if is_closed:
            conditions.answer(Topic.LOCATION, [], task)
        if isinstance(facts, Unknown) or (is_closed and not last):
            continue
        outcome = rule.decide(facts, last, is_authorized)
        if all(conditions.is_dismissed(Topic.LOCATION, each, task) for each in outcome.objections):
            outcome = rule.overrule(outcome)
        if is_closed:
            for objection in outcome.objections:
                conditions.announce(objection, task)  # nothing stays open, but the collector waits for an answer
        else:
            conditions.answer(Topic.LOCATION, outcome.objections, task)
        if outcome.acceptance:
            conditions.announce(outcome.acceptance, task)
        if outcome.last:
            callbacks[task] = outcome.last.without(context.secrets)
    return callbacks
