"""Bringing a handoff's `head_sha` up to the accepted head."""

from dataclasses import replace

from anu_watcher.decide.context import Context
from anu_watcher.gather.world import World
from anu_watcher.model.chain import Chain
from anu_watcher.outputs import handoffs
from anu_watcher.rules.head.state import HeadState


class HandoffUnwritable(Exception):
    """Nothing was changed."""


def write_head(world: World, context: Context, state: HeadState) -> Chain:
    """Returns the chain as it now is. Raises Overtaken if the file no longer holds the bytes that were judged."""
    chain = context.chain
    task = chain.leader
    head = state.steps[-1].new
    assert task.handoff
    if task.handoff.head_sha and head.startswith(task.handoff.head_sha) and not _is_missing_history(task.id, state):
        return chain
    if world.dry_run:
        leader = replace(task, handoff=replace(task.handoff, head_sha=head))
        return Chain((*chain.tasks[:-1], leader))

    advances = (step for step in state.steps if step.task_id == task.id and step.authority.is_ours)
    entries = [{"from": step.old, "to": step.new, "at": step.at, "authority": step.authority} for step in advances]
    try:
        written = handoffs.move_head(world.config, chain.file, task.handoff_bytes, head, entries)
    except OSError as error:
        raise HandoffUnwritable(str(error)) from None
    leader = replace(task, handoff=replace(task.handoff, head_sha=head), handoff_bytes=written)
    # Our own write is no reason for another pass, so long as nothing else has changed meanwhile.
    world.workspace.refresh([chain.file])
    fresh = world.workspace.chain(task.id)
    if fresh and fresh.leader.id == task.id and fresh.leader.handoff_bytes == written:
        leader = replace(leader, handoff_version=fresh.leader.handoff_version)
    return Chain((*chain.tasks[:-1], leader))


def _is_missing_history(task: str, state: HeadState) -> bool:
    """An advance always adds its entry, even if it stays on the same commit."""
    last = state.steps[-1]
    return last.task_id == task and last.authority.is_ours
