"""Rule 4: each task's newest callback, its evidence, and the leader's worktree."""

import os

from anu_watcher.checks.context import Pass
from anu_watcher.model.callback import EVIDENCE_FIELDS
from anu_watcher.model.chain import Place, Task
from anu_watcher.model.memory import LastCallback
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Topic
from anu_watcher.rules import location as rule
from anu_watcher.sources import whereabouts
from anu_watcher.sources.worktree import Worktree


def check(run: Pass) -> None:
    for task in run.chain.tasks:
        if task.handoff and task.place:
            with run.tolerating_failure():
                _check(run, task, task.place)


def _check(run: Pass, task: Task, place: Place) -> None:
    is_new = _receive(run, task)
    if run.memory.closed and not is_new:
        run.board.answer(Topic.LOCATION, [], task.id)
        return
    # An earlier task's worktree may be gone by now; its follow-up's is the one in use.
    worktree = _worktree_faults(run, place) if task is run.task and not run.memory.closed else []
    if not (last := run.callbacks.get(task.id)):
        run.board.answer(Topic.LOCATION, rule.objections(None, [], [], worktree), task.id)
        return
    callback = last.received.callback
    paths = whereabouts.resolved_paths(callback)
    for field in paths.keys() & EVIDENCE_FIELDS:
        run.depends_on(paths[field])
    found, context = whereabouts.locate(paths), []
    # Where a task finished is judged once: a later rebase does not make it untrue. Its evidence must last, though.
    if not last.accepted:
        found = whereabouts.with_checkout(found, callback, place.worktree, place.branch)
        context = list(rule.context_faults(last.received, found, place.worktree, place.branch))
    evidence = list(rule.evidence_faults(found, whereabouts.real_roots(run.config.location.volatile_roots)))
    objections = rule.objections(last.received, context, evidence, worktree)
    run.board.answer(Topic.LOCATION, [] if run.memory.closed else objections, task.id)
    for verdict in objections if run.memory.closed else ():
        run.board.announce(verdict, task.id)  # the collector still waits for an answer
    if not objections and not last.accepted:
        last.accepted = True
        run.board.announce(rule.acceptance(last.received), task.id)


def _receive(run: Pass, task: Task) -> bool:
    new, old = task.callback, run.callbacks.get(task.id)
    if not new or (old and old.received.id == new.id):
        return False
    # Deleting the newest file does not bring an older one back. A time in the future is from a clock since set back.
    if old and new.written_at < old.received.written_at <= run.now:
        return False
    run.callbacks[task.id] = LastCallback(new)
    return True


def _worktree_faults(run: Pass, place: Place) -> list[Reason]:
    run.depends_on(os.path.join(place.worktree, ".git"))
    run.folders[os.path.dirname(place.worktree)] = False
    if worktree := Worktree.at(place.worktree):
        run.depends_on(worktree.git_dir / "HEAD")
        run.folders |= {str(folder): below for folder, below in worktree.event_folders().items()}
    return list(rule.checkout_faults(whereabouts.checkout_at(place.worktree), place.branch))
