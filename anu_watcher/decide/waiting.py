"""Asks readiness whether the task is ready, or else who is late."""

from dataclasses import replace

from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.model.verdict import OBJECTIONS, Topic
from anu_watcher.rules.readiness import announcing, waits


def time_waits(so_far: Assessment, is_in_doubt: bool, context: Context, conditions: Conditions) -> Assessment:
    """While an input or a source cannot be read, nobody is late and nothing becomes ready."""
    if not so_far.was_read:
        return so_far
    if is_in_doubt:
        if announcing.outlasts_doubt(so_far.ready, so_far.waits, conditions.open([Topic.READINESS])):
            return so_far
        return _announce_ready(so_far, False, conditions)

    reported = [each["subject"] for each in conditions.open([Topic.SILENCE])]
    reported += conditions.dismissed_subjects(Topic.SILENCE)
    has_failed = so_far.has_failed(context.leader)
    running = waits.unblocked(so_far.waits, conditions.open(OBJECTIONS), has_failed, bool(so_far.opinions_wanted))
    since = so_far.state.readiness.waiting_since
    silence = waits.decide(running, since, reported, context.config.stall_minutes, context.now)
    conditions.answer(Topic.SILENCE, silence.verdicts)

    so_far = _announce_ready(so_far, not so_far.waits, conditions)
    readiness = replace(so_far.state.readiness, waiting_since={each.wait.key: each.since for each in silence.timed})
    deadlines = [each.deadline for each in silence.timed if each.deadline > context.now]
    return replace(so_far, timed=silence.timed).with_state(readiness=readiness).waking_at(*deadlines)


def _announce_ready(so_far: Assessment, is_proved: bool, conditions: Conditions) -> Assessment:
    state = so_far.state.readiness
    if so_far.ready and is_proved:
        announcement = announcing.proved(so_far.ready, state)
    else:
        head = so_far.ready.subject if so_far.ready else None
        announcement = announcing.unproved(head, so_far.waits, conditions.open(OBJECTIONS), state)
    conditions.answer(Topic.READINESS, [announcement.ready] if announcement.ready else [])
    if announcement.retraction:
        conditions.announce(announcement.retraction)
    return so_far.with_state(readiness=announcement.state)
