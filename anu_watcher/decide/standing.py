"""The last decision of a pass: how the task stands, now that its head has moved as far as it can."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.decide import open_pull
from anu_watcher.decide.callbacks import judge_locations
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Note, Outcome
from anu_watcher.decide.snapshot import OpenPull, Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.decide.waiting import Standing, await_pull, close, time_waits, wait_view
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.handoff import newest_value
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import View
from anu_watcher.model.text import timestamp
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import FIX_ORDERS, State, Topic, Verdict
from anu_watcher.rules import health, secrets
from anu_watcher.rules.health import HealthFacts
from anu_watcher.rules.readiness import proofs, waits
from anu_watcher.rules.readiness.waits import TimedWait


def decide(snapshot: Snapshot, troubles: HealthFacts, context: Context) -> Outcome:
    pull = snapshot.pull.pull if isinstance(snapshot.pull, OpenPull) else snapshot.pull
    head = pull.head if isinstance(pull, Pull) else context.stored.view["pr_head_sha"]
    conditions = Conditions(context, context.state, head)
    standing = _judge(snapshot, context, conditions)

    errors = [unknown.error for unknown in snapshot.unknowns]
    if standing.opinions_wanted and troubles.opinion_failure:
        errors.append(troubles.opinion_failure)
    failures = [*(error for error in errors if isinstance(error, Unavailable)), *standing.failures]
    _report_inputs([error for error in errors if isinstance(error, InputError)], troubles, context, conditions)
    is_in_doubt = bool(failures or conditions.open([Topic.INPUT]))

    withdraws_orders = standing.phase == State.CLOSED or _has_stale_orders(context, conditions)
    if withdraws_orders and context.stored.has_undelivered_orders:
        conditions.tell_agent_again()
    standing = replace(standing, state=conditions.noting_orders(standing.state))
    standing = time_waits(standing, is_in_doubt, context, conditions)
    state, outage = _report_sources(failures, troubles, standing.state, context, conditions)

    view = _view(
        standing, pull, failures, context, [*standing.timed, *_blind_waits(outage, state, conditions, context)]
    )
    moments = [*standing.wake_at, *([outage.retry_at] if outage else [])]
    if not all(condition["told"] for condition in conditions.open([Topic.INPUT])):
        moments.append(context.now + context.config.stall_minutes * 60)
    return conditions.outcome(
        state,
        callbacks=standing.callbacks,
        view=view,
        notes=[*standing.notes, *_outage_notes(context.state, state, view)],
        withdraws_orders=withdraws_orders,
        withdraws_ready=context.state.readiness.announced not in (None, state.readiness.announced),
        opinions_wanted=standing.opinions_wanted,
        reviewers_to_ask=standing.reviewers_to_ask,
        vouched=isinstance(pull, Pull) and pull.head == context.accepted and not is_in_doubt,
        expects_news=any(each.wait.key in waits.NEWS and each.deadline > context.now for each in standing.timed),
        wake_at=min(moments, default=None),
    )


def _judge(snapshot: Snapshot, context: Context, conditions: Conditions) -> Standing:
    pull = snapshot.pull
    state = _noting_pull(snapshot, context.state)
    if isinstance(pull, Pull):  # closure comes first: what was open when it closed goes into its marker
        return close(pull, snapshot, state, context, conditions)
    is_blind = isinstance(pull, Unknown) or not context.chain.readable
    is_closed = is_blind and bool(state.pull.closed)
    callbacks = judge_locations(snapshot.locations, context, conditions, is_closed)
    if is_blind:
        return Standing(state, callbacks, context.stored.view["phase"], was_read=False)
    state = replace(state, pull=replace(state.pull, closed=None))
    if isinstance(pull, OpenPull):
        return open_pull.judge(pull, snapshot, Standing(state, callbacks), context, conditions)
    return await_pull(snapshot, Standing(state, callbacks), context, conditions)


def _noting_pull(snapshot: Snapshot, state: ChainState) -> ChainState:
    pull = snapshot.pull.pull if isinstance(snapshot.pull, OpenPull) else snapshot.pull
    target = snapshot.target
    if not isinstance(pull, Pull) or not target:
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
    found: Sequence[InputError], troubles: HealthFacts, context: Context, conditions: Conditions
) -> None:
    for task in context.chain.tasks:
        problems = [*task.problems, *found] if task.id == context.leader else task.problems
        invalid = [_invalid(problem, task.id, troubles, context, conditions) for problem in problems]
        conditions.answer(Topic.INPUT, invalid, task.id)
        failing = troubles.undelivered.get(task.id, {})
        conditions.answer(Topic.DELIVERY, [health.undelivered(*each) for each in failing.items()], task.id)


def _invalid(
    problem: InputError, task: str, troubles: HealthFacts, context: Context, conditions: Conditions
) -> Verdict:
    """A file whose alert another one's stood in for gets its own if it is still broken long after that is mended."""
    verdict = health.invalid(problem, troubles)
    known = conditions.known(Topic.INPUT, verdict, task)
    if not known or conditions.is_news(Topic.INPUT, verdict, task):
        return verdict
    if known["told"]:
        return replace(verdict, to=("chair",))
    is_overdue = known["marker"]["created_at"] < timestamp(context.now - context.config.stall_minutes * 60)
    return verdict if is_overdue else replace(verdict, to=())


def _report_sources(
    failures: Sequence[Unavailable], troubles: HealthFacts, state: ChainState, context: Context, conditions: Conditions
) -> tuple[ChainState, health.Outage | None]:
    if not context.chain.readable:
        return state, None
    if not failures:
        conditions.answer(Topic.SOURCE, [])
        return replace(state, outage_since=None), None
    since = min(state.outage_since or context.now, context.now)  # a clock that was set back restarts it
    outage = health.outage(failures, troubles, since, context.config.poll_seconds, context.now)
    conditions.answer(Topic.SOURCE, outage.verdicts)
    return replace(state, outage_since=since), outage


def _blind_waits(
    outage: health.Outage | None, state: ChainState, conditions: Conditions, context: Context
) -> list[TimedWait]:
    if conditions.open([Topic.INPUT]):
        return [TimedWait(waits.for_chair("an input file to be mended"), context.now, context.now)]
    if outage:
        return [TimedWait(proofs.UNREAD, state.outage_since or context.now, outage.deadline)]
    return []


def _outage_notes(before: ChainState, after: ChainState, view: View) -> list[Note]:
    if after.outage_since and not before.outage_since:
        return [Note("unknown", view["unknown"] or "")]
    if before.outage_since and not after.outage_since:
        return [Note("known_again", "everything can be read again")]
    return []


def _view(
    standing: Standing,
    pull: Pull | Unknown | None,
    failures: Sequence[Unavailable],
    context: Context,
    timed: Sequence[TimedWait],
) -> View:
    view = context.stored.view.copy()
    if isinstance(pull, Pull):
        view["pr_head_sha"] = pull.head
        view["pr_url"] = pull.url or view["pr_url"]
        view["title"] = pull.title or view["title"]
    view["title"] = newest_value(context.chain.handoffs, "title") or view["title"]
    view["phase"] = standing.phase
    view["unknown"] = str(failures[0]) if failures else None
    view["waits"] = list(map(wait_view, timed))
    view["proofs"] = [{"name": each.name, "met": not each.waits, "detail": each.detail} for each in standing.proofs]
    if standing.was_read:
        view["checked_at"] = timestamp(context.now)
        view["ending"] = standing.ending
        view["waiting_for"] = list(dict.fromkeys(wait.what for wait in standing.waits))
        threads = pull.other_threads if isinstance(pull, Pull) else ()
        view["other_threads"] = [{"author": each.reviewer, "path": each.path, "url": each.url} for each in threads]
    masked: View = secrets.mask_all(view, context.secrets)
    return masked | {"task_id": view["task_id"]}
