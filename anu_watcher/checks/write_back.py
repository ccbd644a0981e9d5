"""Queues what the forge should be told."""

from anu_watcher.checks.context import Pass
from anu_watcher.forges.forge import Report
from anu_watcher.model.pull import Target


def queue(run: Pass, target: Target | None) -> None:
    memory, pull = run.memory, run.pull
    if not target and run.task.place and run.task.place.remote:
        target = Target(run.task.id, run.task.place.remote, run.task.place.branch, memory.posted.get("repo"))
    if not target:
        return
    advanced = pull and any(step.new == pull.head and step.old for step in run.steps)
    done = {review.reviewer for review in pull.reviews if review.commit == pull.head} if pull else set()
    to_ask = sorted({*pull.askable_reviewers} - done) if pull and advanced else []
    vouched = bool(pull and pull.head == memory.head and not run.in_doubt)
    report = Report(run.task.id, pull, memory.last_head, run.chain.readable, run.board.open(), vouched, to_ask)
    deliveries, memory.posted = run.world.remotes.forge(target).write_back(report, memory.posted)
    run.parcels += deliveries
