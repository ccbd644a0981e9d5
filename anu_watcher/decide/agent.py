"""Asks readiness about what the agent has done and said, whether or not there is a pull request."""

from dataclasses import replace

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.snapshot import Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import OBJECTIONS, Topic
from anu_watcher.rules.readiness import agent_notes, repairs


def judge_finish(
    snapshot: Snapshot, state: ChainState, context: Context, conditions: Conditions, is_merged: bool = False
) -> ChainState:
    """Holds the newest callback's commit against the PR."""
    if isinstance(snapshot.agent, Unknown):
        return state
    is_authorized = bool(context.allowance(state.rounds).live)
    misplaced = conditions.open([Topic.LOCATION])
    readiness, unpushed = repairs.unpushed(snapshot.agent, state.readiness, misplaced, is_authorized, is_merged)
    conditions.answer(Topic.PUSHED, unpushed)
    return replace(state, readiness=readiness)


def hear_agent(state: ChainState, context: Context, conditions: Conditions) -> ChainState:
    notes = [note for task in context.chain.tasks for note in task.agent_notes]
    disputable = conditions.open(OBJECTIONS - {Topic.ASKS})
    readiness = agent_notes.hear(state.readiness, notes, disputable, context.secrets)
    conditions.answer(Topic.ASKS, agent_notes.questions(readiness.asks, disputable))
    # An exit that was noted belongs to the last order, and not to one that this pass has just made.
    return conditions.noting_orders(replace(state, readiness=readiness))
