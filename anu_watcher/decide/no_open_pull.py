"""Asks the rules about a task whose pull request is closed, or still to come."""

from dataclasses import replace

from anu_watcher.decide.agent import hear_agent, judge_finish
from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.callbacks import judge_locations
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.snapshot import Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.model.pull import Pull
from anu_watcher.model.unknown import known
from anu_watcher.model.verdict import OBJECTIONS, State, Topic
from anu_watcher.rules.head import verdicts as head_verdicts
from anu_watcher.rules.readiness import no_open_pull as rule
from anu_watcher.rules.readiness import verdicts


def close(pull: Pull, snapshot: Snapshot, state: ChainState, context: Context, conditions: Conditions) -> Assessment:
    ending = context.stored.view["ending"]
    is_merged = pull.state == "merged"
    if state.pull.closed not in (pull.state, "merged"):
        was_accepted = state.head.accepts(pull.head, in_handoff=context.chain.handoffs[-1].head_sha)
        verdict = verdicts.closed(pull, was_accepted, conditions.open(OBJECTIONS))
        conditions.announce(verdict)
        ending = verdict.summary
        state = replace(state, pull=replace(state.pull, closed="merged" if is_merged else "closed"))
    state = replace(state, readiness=rule.after_closing(state.readiness, is_merged))
    for topic in sorted(rule.ENDED_BY_CLOSING):
        conditions.suspend(topic)
    callbacks = judge_locations(snapshot.locations, context, conditions, is_closed=True)
    state = judge_finish(snapshot, state, context, conditions, is_merged)
    owed = rule.waits_after_closing(conditions.open(OBJECTIONS), state.readiness)
    return Assessment(state, callbacks, State.CLOSED, ending=ending, waits=owed)


def await_pull(snapshot: Snapshot, so_far: Assessment, context: Context, conditions: Conditions) -> Assessment:
    """The agent is still at work, or has finished without a pull request."""
    if head := known(snapshot.head):
        conditions.answer(Topic.HEAD, head_verdicts.conditions(None, head, so_far.state.head.accepted or "", None))
    state = judge_finish(snapshot, so_far.state, context, conditions)
    state = hear_agent(state, context, conditions)
    has_failed = so_far.has_failed(context.leader)
    awaited = rule.waits_before_opening(conditions.open(OBJECTIONS), state.readiness, known(snapshot.agent), has_failed)
    return replace(so_far, state=state, waits=awaited)
