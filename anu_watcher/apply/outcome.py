"""Makes an outcome happen. Its state, its markers and its deliveries commit together."""

from dataclasses import replace
from typing import NamedTuple

from anu_watcher.apply.conclusion import Conclusion
from anu_watcher.apply.deliveries import deliveries_of, seal_mail
from anu_watcher.apply.handoff import HandoffUnwritable, write_head
from anu_watcher.apply.views import views_of
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import HandoffWrite, Outcome
from anu_watcher.decide.state import Stored
from anu_watcher.gather.world import World
from anu_watcher.model.errors import Overtaken
from anu_watcher.model.messages import Envelope
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.outputs.questions import questions
from anu_watcher.system.log import log


class Applied(NamedTuple):
    context: Context  # what the next decision starts from
    has_deliveries: bool


def apply(world: World, context: Context, outcome: Outcome, conclusion: Conclusion | None = None) -> Applied:
    """Raises Overtaken if a decision or a handoff came between."""
    context = _write_handoff(world, context, outcome)
    if conclusion:
        pull = replace(outcome.state.pull, posted=conclusion.posted)
        outcome = replace(outcome, state=replace(outcome.state, pull=pull))
    stored = context.stored
    ids = context.chain.ids
    with world.records.database.transaction():
        if conclusion or outcome.hears_decisions:
            _confirm_decisions(world, context)
        row = world.chains.save(stored, outcome.state)
        for view, tasks in views_of(outcome, context, of_all=bool(conclusion) or not stored.row):
            world.chains.save_view(context.chain, row, view, tasks, context.now)
        world.chains.save_callbacks(stored.callbacks, outcome.callbacks)
        world.records.replace_conditions(ids, stored.conditions, outcome.conditions)
        _carry_out(world, context, outcome)
        has_deliveries = _publish(world, context, outcome)
        if conclusion:
            _conclude(world, context, conclusion)
    _after_commit(world, context, outcome)
    stored = Stored(
        outcome.state,
        outcome.view,
        row,
        outcome.conditions,
        outcome.callbacks,
        intents=() if outcome.settles_intents else stored.intents,
        decisions={} if outcome.hears_decisions else stored.decisions,
        has_undelivered_orders=stored.has_undelivered_orders and not outcome.withdraws_orders,
    )
    return Applied(replace(context, stored=stored), has_deliveries)


def _write_handoff(world: World, context: Context, outcome: Outcome) -> Context:
    """The handoff cannot join the transaction, so an advance first commits an intent for a later pass to settle."""
    if outcome.handoff_write == HandoffWrite.NONE:
        return context
    if outcome.intent:
        with world.records.database.transaction():
            _confirm_decisions(world, context)
            world.chains.set_intents([context.leader], [outcome.intent])
    try:
        return replace(context, chain=write_head(world, context, outcome.state.head))
    except HandoffUnwritable:
        if outcome.handoff_write == HandoffWrite.IF_POSSIBLE:
            return context
        world.chains.set_intents([context.leader], [])
        raise


def _confirm_decisions(world: World, context: Context) -> None:
    """A command changes the handoff and records its decision in one transaction, so this covers both."""
    if world.records.pending_decisions(context.chain.ids).keys() != context.stored.decisions.keys():
        raise Overtaken


def _carry_out(world: World, context: Context, outcome: Outcome) -> None:
    ids = context.chain.ids
    if outcome.settles_intents:
        world.chains.set_intents(ids, [])
    if outcome.hears_decisions:
        world.records.mark_heard(list(context.stored.decisions))
    if outcome.withdraws_orders:
        world.outbox.withdraw_orders(ids)
    if outcome.retries_deliveries:
        world.outbox.retry_now(ids)
    if outcome.withdraws_ready:
        world.outbox.withdraw_ready(ids)
    if _finds_a_secret(context, outcome):
        world.records.redact(ids, context.secrets)


def _finds_a_secret(context: Context, outcome: Outcome) -> bool:
    return bool(outcome.state.findings.leaks.keys() - context.state.findings.leaks.keys())


def _publish(world: World, context: Context, outcome: Outcome) -> bool:
    """Returns whether anything went into the outbox."""
    records = world.records
    sealed = seal_mail(outcome, context)
    deliveries = list(deliveries_of(outcome, context, sealed))
    for delivery in deliveries:
        world.outbox.add(delivery)
    for note in outcome.notes:
        entry = {"task_id": context.leader, "kind": note.event, "created_at": timestamp(context.now)}
        records.add_to_timeline(context.leader, context.now, entry | {"summary": note.summary})
    for marker in outcome.markers:
        records.add_to_timeline(marker["task_id"], context.now, marker)
    for envelope in sealed:
        if asked := _questions_in(envelope):
            records.count_questions(envelope["task_id"], context.now, asked)
    return bool(deliveries)


def _questions_in(envelope: Envelope) -> int:
    if envelope["to"] != "chair":
        return 0
    markers = [
        marker for marker in envelope["markers"] if marker["kind"] not in (Kind.READY_TO_MERGE, Kind.NO_LONGER_READY)
    ]
    return len(questions(envelope["task_id"], markers))


def _conclude(world: World, context: Context, conclusion: Conclusion) -> None:
    world.chains.save_watch(context.chain, conclusion.watch)
    world.records.mark_judged(context.chain.ids)
    for delivery in conclusion.write_back:
        world.outbox.add(delivery)
    if conclusion.watch.target and conclusion.reviewers:
        world.records.note_reviewers(conclusion.watch.target.remote, conclusion.reviewers)


def _after_commit(world: World, context: Context, outcome: Outcome) -> None:
    if _finds_a_secret(context, outcome):
        world.records.scrub()
    for note in outcome.notes:
        level = "warning" if note.event == "unknown" else "info"
        log(note.event, level, task=context.leader, head=outcome.state.head.accepted, message=note.summary)
    troubles = {each["marker"]["id"] for each in outcome.conditions if each["topic"] != Topic.READINESS}
    for marker in outcome.markers:
        log(
            marker["kind"],
            "warning" if marker["id"] in troubles else "info",
            task=marker["task_id"],
            rule=marker["rule"],
            head=marker["head_sha"],
            id=marker["id"],
            message=marker["summary"],
        )


def apply_without_handoff(world: World, context: Context, outcome: Outcome) -> None:
    """For a task that has left, or for the watcher's own markers. Its state is kept for its return."""
    with world.records.database.transaction():
        world.records.replace_conditions(context.chain.ids, context.stored.conditions, outcome.conditions)
        world.records.stop_watching(context.leader, context.now)
        _publish(world, context, outcome)
    _after_commit(world, context, outcome)
