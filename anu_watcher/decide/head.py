"""One move of the accepted head, as Rule 2 decides it."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import HandoffWrite, Note, Outcome
from anu_watcher.decide.state import ChainState
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.authorization import amendments
from anu_watcher.rules.head import decide as rule
from anu_watcher.rules.head import verdicts
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.head.state import Advance, Authority, Intent, rounds_after


def next_move(facts: HeadFacts, context: Context) -> rule.Move:
    allowance = context.allowance(context.state.rounds)
    return rule.decide(facts, context.state.head, allowance, context.config.head_advance)


def move_head(facts: HeadFacts, context: Context) -> Outcome | None:
    """None once the accepted head, and the handoff's copy of it, are where they should be."""
    advance = next_move(facts, context)
    if not isinstance(advance, Advance):
        return _restore(context)
    intent = Intent(context.leader, timestamp(context.now), advance)
    outcome = _take([intent], context, facts.pull.head if facts.pull else None)
    if facts.pull:
        head = outcome.state.head.with_base(facts.pull.base_branch)
        outcome = replace(outcome, state=replace(outcome.state, head=head))
    if advance.authority.is_ours:
        return replace(outcome, handoff_write=HandoffWrite.REQUIRED, intent=intent)
    return replace(outcome, handoff_write=HandoffWrite.IF_POSSIBLE)


def settle_intents(context: Context) -> Outcome | None:
    """A pass died between its intent and its commit. What reached the handoff happened, and the rest did not."""
    intents = list(context.stored.intents)
    if not intents:
        return None
    written = {handoff.task_id: handoff.head_sha for handoff in context.chain.handoffs}
    while intents and written.get(intents[-1].task_id) != intents[-1].advance.to:
        intents.pop()
    return _take(intents, context, intents[-1].advance.to if intents else None)


def _take(intents: Sequence[Intent], context: Context, pr_head: str | None) -> Outcome:
    view = context.stored.view
    conditions = Conditions(context, context.state, pr_head or view["pr_head_sha"])
    state = context.state
    notes = []
    for intent in intents:
        advance = intent.advance
        if advance.authority == Authority.PINNED:
            notes.append(Note("pinned", f"the accepted head is {advance.to[:8]}"))
        elif advance.authority == Authority.AMENDED:
            state = _amended(state, advance, conditions)
        else:
            conditions.announce(verdicts.advanced(state.head.accepted, advance))
        state = replace(state, head=state.head.after(intent), rounds=rounds_after(state.rounds, advance))
    if any(ready["subject"] != state.head.accepted for ready in conditions.open([Topic.READINESS])):
        conditions.answer(Topic.READINESS, [])
    return conditions.outcome(state, notes=notes, settles_intents=True)


def _amended(state: ChainState, advance: Advance, conditions: Conditions) -> ChainState:
    reason = amendments.amendment("head_sha", state.head.accepted, advance.to)
    conditions.announce(amendments.amended([reason]))
    return replace(state, rulings=(*state.rulings, amendments.ruling(reason)))


def _restore(context: Context) -> Outcome | None:
    """Puts the accepted head into a handoff that lacks it."""
    accepted = context.state.head.accepted
    handoff = context.chain.leader.handoff
    if not accepted or not handoff or not context.state.head.is_ahead_of(handoff.head_sha):
        return None
    note = Note("head_restored", f"the handoff's head_sha was brought up to {accepted[:8]}")
    conditions = Conditions(context, context.state, context.stored.view["pr_head_sha"])
    return conditions.outcome(context.state, notes=[note], handoff_write=HandoffWrite.REQUIRED)
