"""Closure, silence and readiness."""

from dataclasses import replace
from typing import Literal

from anu_watcher.checks.accepted_head import named_head
from anu_watcher.checks.context import Pass
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Pull, Target
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import PER_TASK, State, Topic
from anu_watcher.rules import lifecycle as rule
from anu_watcher.sources.mirror import Mirror

_OBJECTIONS = (Topic.HEAD, Topic.FINDINGS, Topic.WHOLE_DIFF, Topic.HYGIENE, Topic.LOCATION)


def note_sighting(run: Pass, target: Target, pull: Pull | None) -> None:
    memory, view = run.memory, run.view
    view["checked_at"] = timestamp(run.now)
    if pull:
        memory.pr_id, memory.pr_lookup = pull.id, f"{target.repo} {target.pr_number}"
        run.board.head = view["pr_head_sha"] = pull.head
        view["pr_url"] = pull.url or view["pr_url"]
    if pull and pull.state != "open":
        _close(run, pull, pull.state)
        return
    run.pull, memory.closed, view["ending"] = pull, None, None
    if not pull:
        view["phase"], view["waiting_for"] = State.WORKING, ["a pull request"]
        run.board.answer(Topic.READINESS, [])


def _close(run: Pass, pull: Pull, how: Literal["closed", "merged"]) -> None:
    memory = run.memory
    if memory.closed not in (how, "merged"):
        accepted = named_head(run) or memory.head
        open_summaries = [condition["now"]["summary"] for condition in run.board.open(*_OBJECTIONS)]
        verdict = rule.closed(pull, bool(accepted and pull.head.startswith(accepted)), open_summaries)
        run.board.announce(verdict)
        run.view["waiting_for"], run.view["ending"] = [], verdict.summary
        memory.closed = how
    run.view["phase"], run.view["other_threads"], run.withdraws_orders = State.CLOSED, [], True
    if how == "merged":  # whatever comes next on this branch needs a review of its own
        memory.file_reviews = {task: replace(review, head="") for task, review in memory.file_reviews.items()}
    memory.waiting_since.clear()
    dismissed = dict(memory.dismissed)  # should it reopen, the chair is not asked again
    for topic in (topic for topic in Topic if topic not in PER_TASK):
        run.board.answer(topic, [])
    memory.dismissed.update(dismissed)


def check(run: Pass, pull: Pull, mirror: Mirror) -> None:
    memory, view = run.memory, run.view
    reviewed = _reviewed_head(run, pull, mirror)
    waits = ["the task, which failed, to finish well"] * run.has_failed
    waits += rule.waiting_for(pull, memory.head, reviewed, run.config.ready)
    view["phase"], view["waiting_for"] = State.WATCHING if memory.head else State.WORKING, waits
    view["other_threads"] = [{"author": t.reviewer, "path": t.path, "url": t.url} for t in pull.other_threads]
    if pull.head != memory.last_head:
        memory.waiting_since.pop("agent", None)
    if mirror.merge_bases(pull.base, pull.head) != [pull.head]:  # a branch rewound to its base was not merged
        memory.last_head = pull.head
    if run.in_doubt:
        moved_on = any(condition["subject"] != pull.head for condition in run.board.open(Topic.READINESS))
        if moved_on or waits or run.board.open(*_OBJECTIONS):
            run.board.answer(Topic.READINESS, [])
        return
    _check_silence(run, pull, reviewed)
    unopposed = not run.board.open(*_OBJECTIONS, Topic.SILENCE)
    if unopposed and len(waits) == 1 and pull.checks and not pull.checks.readable and run.config.ready.require_checks:
        advice = "Use a token that can, or set ready.require_checks = false"
        run.failures.append(Unavailable("GitHub's checks", "the token cannot read them", advice))
    run.board.answer(Topic.READINESS, [rule.ready(pull, reviewed, memory.rulings)] if unopposed and not waits else [])


def _reviewed_head(run: Pass, pull: Pull, mirror: Mirror) -> str | None:
    steps, files = run.memory.steps, run.memory.file_reviews
    heads = [review.commit for review in pull.reviews]
    heads += (files[task.id].head for task in run.chain.tasks if task.findings_version and task.id in files)
    if (found := rule.reviewed_head(steps, heads)) or run.memory.head != pull.head:
        return found
    # A review of a push that no poll saw lies inside a step.
    first = next((step.new for step in reversed(steps) if not step.forward), pull.head)
    known = (sha for sha in dict.fromkeys(reversed(heads)) if sha and first != pull.head and mirror.commit(sha))
    return next((sha for sha in known if mirror.is_ancestor(first, sha) and mirror.is_ancestor(sha, pull.head)), None)


def _check_silence(run: Pass, pull: Pull, reviewed: str | None) -> None:
    memory, minutes = run.memory, run.config.stall_minutes
    said = tuple(f"{notice.reviewer}: {notice.text}" for notice in pull.notices)
    if reviewed:
        memory.old_notices = said
    if (run.task.id, "agent") in run.board.mail:
        memory.waiting_since.pop("agent", None)
    ordered = any("chair" not in condition["told"] for condition in run.board.open(Topic.FINDINGS, Topic.HYGIENE))
    silences = {
        "agent": ordered and not run.board.open(Topic.HEAD),  # a refused push waits for the chair, not the agent
        "review": run.config.ready.require_review and bool(memory.head) and not reviewed and not pull.draft,
    }
    verdicts = []
    for what, is_silent in silences.items():
        notices = said if what == "review" and said != memory.old_notices else ()
        if not is_silent:
            memory.waiting_since.pop(what, None)
        elif (left := minutes * 60 - memory.waited(what, run.now)) > 0 and not notices:
            run.wake_in(left)
        else:
            verdicts.append(rule.stalled(what, minutes, notices))
    run.board.answer(Topic.SILENCE, verdicts)
