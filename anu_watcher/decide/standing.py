"""The last decision of a pass: how the task stands, now that its head has moved as far as it can."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.decide import open_pull
from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.callbacks import judge_locations
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.no_open_pull import await_pull, close
from anu_watcher.decide.outcome import Note, Outcome
from anu_watcher.decide.snapshot import OpenPull, Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.decide.view import view_of
from anu_watcher.decide.waiting import time_waits
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import View
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import FIX_ORDERS, State, Topic
from anu_watcher.rules import health
from anu_watcher.rules.health import HealthFacts
from anu_watcher.rules.readiness import waits
from anu_watcher.rules.readiness.waits import TimedWait


def decide(snapshot: Snapshot, troubles: HealthFacts, context: Context) -> Outcome:
    pull = snapshot.known_pull
    conditions = Conditions(context, context.state, pull.head if pull else context.stored.view["pr_head_sha"])
    so_far = _judge(snapshot, context, conditions)

    errors = [unknown.error for unknown in snapshot.unknowns]
    if so_far.opinions_wanted and troubles.opinion_failure:
        errors.append(troubles.opinion_failure)
    failures = [*(error for error in errors if isinstance(error, Unavailable)), *so_far.failures]
    bad_inputs = [error for error in errors if isinstance(error, InputError)]
    so_far = _report_inputs(bad_inputs, troubles, so_far, context, conditions)
    is_in_doubt = bool(failures or conditions.open([Topic.INPUT]))

    withdraws_orders = so_far.phase == State.CLOSED or _has_stale_orders(context, conditions)
    if withdraws_orders and context.stored.has_undelivered_orders:
        conditions.tell_agent_again()
    so_far = replace(so_far, state=conditions.noting_orders(so_far.state))
    so_far = time_waits(so_far, is_in_doubt, context, conditions)
    so_far = _report_sources(failures, troubles, so_far, context, conditions)

    state = so_far.state
    view = view_of(so_far, pull, failures, context)
    return conditions.outcome(
        state,
        callbacks=so_far.callbacks,
        view=view,
        notes=[*so_far.notes, *_outage_notes(context.state, state, view)],
        hears_decisions=context.stored.has_only_rechecks,
        retries_deliveries=context.stored.has_only_rechecks,
        withdraws_orders=withdraws_orders,
        withdraws_ready=context.state.readiness.announced not in (None, state.readiness.announced),
        opinions_wanted=so_far.opinions_wanted,
        reviewers_to_ask=so_far.reviewers_to_ask,
        vouched=pull is not None and pull.head == context.enforced_head and not is_in_doubt,
        expects_news=waits.expect_news(so_far.timed, context.now),
        wake_at=min(so_far.wake_at, default=None),
    )


def _judge(snapshot: Snapshot, context: Context, conditions: Conditions) -> Assessment:
    pull = snapshot.pull
    state = _noting_pull(snapshot, context.state)
    if isinstance(pull, Pull):  # closure comes first: what was open when it closed goes into its marker
        return close(pull, snapshot, state, context, conditions)
    is_blind = isinstance(pull, Unknown) or not context.chain.readable
    is_closed = is_blind and bool(state.pull.closed)
    callbacks = judge_locations(snapshot.locations, context, conditions, is_closed)
    if is_blind:
        return Assessment(state, callbacks, context.stored.view["phase"], was_read=False)
    so_far = Assessment(state, callbacks).with_state(pull=replace(state.pull, closed=None))
    if isinstance(pull, OpenPull):
        return open_pull.judge(pull, snapshot, so_far, context, conditions)
    return await_pull(snapshot, so_far, context, conditions)


def _noting_pull(snapshot: Snapshot, state: ChainState) -> ChainState:
    pull = snapshot.known_pull
    target = snapshot.target
    if not pull or not target:
        return state
    return replace(state, pull=replace(state.pull, id=pull.id, lookup=f"{target.repo} {target.pr_number}"))


def _has_stale_orders(context: Context, conditions: Conditions) -> bool:
    """Whether an order that has not left yet asks for something that is no longer the agent's to do."""
    if not context.stored.has_undelivered_orders:
        return False
    still_ordered = {condition["key"] for condition in conditions.open() if "agent" in condition["told"]}
    ordered = (each for each in context.stored.conditions if "agent" in each["told"])
    return any(each["marker"]["kind"] in FIX_ORDERS and each["key"] not in still_ordered for each in ordered)


def _report_inputs(
    found: Sequence[InputError], troubles: HealthFacts, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    patience = context.config.stall_minutes * 60
    for task in context.chain.tasks:
        problems = [*task.problems, *found] if task.id == context.leader else task.problems
        invalid = []
        for verdict in (health.invalid(problem, troubles) for problem in problems):
            known = conditions.known(Topic.INPUT, verdict, task.id)
            if known and not conditions.is_news(Topic.INPUT, verdict, task.id):
                verdict = health.still_invalid(verdict, known, patience, context.now)
            invalid.append(verdict)
        conditions.answer(Topic.INPUT, invalid, task.id)
        failing = troubles.undelivered.get(task.id, {})
        conditions.answer(Topic.DELIVERY, [health.undelivered(*each) for each in failing.items()], task.id)
    if all(condition["told"] for condition in conditions.open([Topic.INPUT])):
        return so_far
    return so_far.waking_at(context.now + patience)


def _report_sources(
    failures: Sequence[Unavailable], troubles: HealthFacts, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    """Also adds the wait of a task that is in doubt."""
    now = context.now
    blind = []
    if context.chain.readable and failures:
        outage = health.outage(failures, troubles, so_far.state.outage_since, context.config.poll_seconds, now)
        conditions.answer(Topic.SOURCE, outage.verdicts)
        so_far = so_far.with_state(outage_since=outage.since).waking_at(outage.retry_at)
        blind = [TimedWait(waits.UNREAD, outage.since, outage.deadline)]
    elif context.chain.readable:
        conditions.answer(Topic.SOURCE, [])
        so_far = so_far.with_state(outage_since=None)
    if conditions.open([Topic.INPUT]):
        blind = [TimedWait(waits.for_chair("an input file to be mended"), now, now)]
    return replace(so_far, timed=[*so_far.timed, *blind])


def _outage_notes(before: ChainState, after: ChainState, view: View) -> list[Note]:
    if after.outage_since and not before.outage_since:
        return [Note("unknown", view["unknown"] or "")]
    if before.outage_since and not after.outage_since:
        return [Note("known_again", "everything can be read again")]
    return []
