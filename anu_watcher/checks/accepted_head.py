"""Keeps the handoff's `head_sha` and the watcher's memory of it in step, across crashes and old copies."""

from contextlib import suppress
from dataclasses import replace

from anu_watcher.checks import decisions
from anu_watcher.checks.context import Pass
from anu_watcher.model.chain import Chain
from anu_watcher.model.errors import InputError, Overtaken, Unavailable
from anu_watcher.model.memory import Step
from anu_watcher.model.text import timestamp
from anu_watcher.outputs import handoffs
from anu_watcher.rules import amendments
from anu_watcher.rules import head as rule
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.git import Git


def settle_intents(run: Pass) -> None:
    """A pass died between its intent and its commit. The steps that reached the handoff happened; the rest did not."""
    intents = run.world.records.intents(run.chain.ids)
    heads = {handoff.task_id: handoff.head_sha for handoff in run.chain.handoffs}
    while intents and heads.get(intents[-1].task_id) != intents[-1].new:
        intents.pop()
    for step in intents:
        _take(run, step)


def advance(run: Pass, step: Step) -> None:
    """Raises OSError when the handoff cannot be written."""
    records = run.world.records
    with records.database.transaction():
        if records.decisions(run.chain.ids).keys() != run.decisions.keys():
            raise Overtaken
        records.save(run.task.id, run.now, intents=[*run.steps, step])
    _write(run, [*run.memory.steps, step])
    _take(run, step)


def named_head(run: Pass) -> str | None:
    """The leader's `head_sha`, unless it is only an old copy of one that was accepted before."""
    named = [handoff.head_sha for handoff in run.chain.handoffs]
    sha = named[-1] if run.memory.head else next(filter(None, reversed(named)), None)
    return None if sha and any(step.new.startswith(sha) for step in run.memory.steps) else sha


def adopt(run: Pass, mirror: Git) -> None:
    """Takes the handoff's word, or pins the head when that is due, or puts back what an old copy lost."""
    memory, at = run.memory, timestamp(run.now)
    if named := named_head(run):
        if sha := _full_id(run, mirror, named):
            old = memory.head
            forward = bool(
                run.pull and old and mirror.commit(sha) and mirror.commit(old) and mirror.is_ancestor(old, sha)
            )
            _take(run, Step(run.task.id, old, sha, at, "AMENDED" if old else "PINNED", forward))
        elif run.pull:
            raise InputError("names no commit that the remote or the worktree has", run.chain.file, "head_sha")
        else:
            return
    elif not memory.head and (sha := _head_to_pin(run, mirror)):
        pin = Step(run.task.id, None, sha, at, "PINNED", forward=False)
        try:
            advance(run, pin)
        except OSError:
            _take(run, pin)  # pushes must not stay free because a file is read-only
    written = run.task.handoff and run.task.handoff.head_sha
    if memory.head and not (written and memory.head.startswith(written)):
        _write(run, memory.steps)
        run.notes.append(("head_restored", f"the handoff's head_sha was brought up to {memory.head[:8]}"))


def _head_to_pin(run: Pass, mirror: Git) -> str | None:
    last = run.callbacks.get(run.task.id)
    if last and last.accepted and (callback := last.received.callback).outcome == "success" and callback.git_head:
        return _full_id(run, mirror, callback.git_head)
    pull, on_open = run.pull, run.config.head_advance.pin_on == "pr_open"
    return pull.head if pull and ((on_open and not pull.draft) or pull.head in run.memory.approved_heads) else None


def _full_id(run: Pass, mirror: Git, sha: str) -> str | None:
    if run.pull and run.pull.head.startswith(sha):
        return run.pull.head
    if run.pull and (found := mirror.commit(sha)):
        return found
    if run.task.place and (worktree := Worktree.at(run.task.place.worktree)):
        with suppress(Unavailable):
            if found := worktree.commit(sha):
                return found
    return sha if len(sha) in (40, 64) else None


def _take(run: Pass, step: Step) -> None:
    rule.take(run.memory, step)
    run.steps.append(step)
    if step.authority in ("CHAIR_APPROVED", "AMENDED"):
        run.memory.base_branch = run.pull.base_branch if run.pull else ""
    if step.authority == "AMENDED":
        decisions.amended(run, step.task_id, [amendments.amendment("head_sha", step.old, step.new)])
    elif step.authority == "PINNED":
        run.notes.append(("pinned", f"the accepted head is {step.new[:8]}"))
    else:
        run.board.announce(rule.advanced(step))


def _write(run: Pass, steps: list[Step]) -> None:
    task, head = run.task, steps[-1].new
    assert task.handoff
    written = task.handoff_bytes
    if not run.world.dry_run:
        written = handoffs.rewrite(
            run.chain.file, written, lambda document: handoffs.set_head(document, task.id, steps)
        )
    leader = replace(task, handoff=replace(task.handoff, head_sha=head), handoff_bytes=written)
    # Our own write is no reason for another pass, so long as nothing else has changed meanwhile.
    fresh = run.world.workspace.chain(task.id, afresh=True)
    if fresh and fresh.leader.id == task.id and fresh.leader.handoff_bytes == written:
        leader = replace(leader, handoff_version=fresh.leader.handoff_version)
    run.chain = Chain((*run.chain.tasks[:-1], leader))
