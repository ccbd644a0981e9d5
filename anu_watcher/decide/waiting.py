"""Tasks that have no open pull request, and the clocks of every wait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from anu_watcher.decide.callbacks import judge_locations
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Note
from anu_watcher.decide.snapshot import Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import WaitView, is_with_agent
from anu_watcher.model.text import timestamp
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import OBJECTIONS, PER_TASK, State, Topic, Verdict
from anu_watcher.rules.head import verdicts as head_verdicts
from anu_watcher.rules.head.facts import Push
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.rules.readiness import agent_notes, announcing, repairs, verdicts, waits
from anu_watcher.rules.readiness.proofs import UNREAD, Proof
from anu_watcher.rules.readiness.waits import TimedWait, Wait


@dataclass(frozen=True)
class Standing:
    """What the rules have made of a chain so far."""

    state: ChainState
    callbacks: dict[str, LastCallback]
    phase: State = State.WORKING
    was_read: bool = True
    ending: str | None = None
    is_refused: bool = False  # the PR's head, by Rule 2, even if the chair has set the question aside
    refused_paths: frozenset[str] = frozenset()  # those of a refused answer to the order
    paths_in_question: frozenset[str] = frozenset()  # Rule 2 has, or will have, its say on these
    proofs: Sequence[Proof] = ()
    waits: Sequence[Wait] = ()
    timed: Sequence[TimedWait] = ()
    ready: Verdict | None = None  # to announce if nothing is waited for
    failures: Sequence[Unavailable] = ()
    notes: Sequence[Note] = ()
    opinions_wanted: Sequence[Finding | Push] = ()
    reviewers_to_ask: Sequence[str] = ()
    wake_at: Sequence[float] = ()

    def has_failed(self, task: str) -> bool:
        return task in self.callbacks and self.callbacks[task].has_failed


def close(pull: Pull, snapshot: Snapshot, state: ChainState, context: Context, conditions: Conditions) -> Standing:
    ending = context.stored.view["ending"]
    is_merged = pull.state == "merged"
    if state.pull.closed not in (pull.state, "merged"):
        named = (handoff.head_sha for handoff in context.chain.handoffs[-1:] if handoff.head_sha)
        accepted = next((sha for sha in named if not state.head.has_accepted(sha)), state.head.accepted)
        summaries = [condition["now"]["summary"] for condition in conditions.open(OBJECTIONS)]
        verdict = verdicts.closed(pull, bool(accepted and pull.head.startswith(accepted)), summaries)
        conditions.announce(verdict)
        ending = verdict.summary
        state = replace(state, pull=replace(state.pull, closed="merged" if is_merged else "closed"))
    if is_merged:  # whatever comes next on this branch needs a review of its own
        file_reviews = {task: replace(review, head="") for task, review in state.readiness.file_reviews.items()}
        state = replace(state, readiness=replace(state.readiness, file_reviews=file_reviews, pushed_by={}))
    state = replace(state, readiness=replace(state.readiness, announced=None, chair_thinks_ready=False))
    for topic in set(Topic) - PER_TASK - {Topic.PUSHED, Topic.SILENCE, Topic.SOURCE}:
        conditions.suspend(topic)
    callbacks = judge_locations(snapshot.locations, context, conditions, is_closed=True)
    state = judge_finish(snapshot, state, context, conditions, is_merged)
    owed = [agent_notes.wait_on(condition, state.readiness) for condition in conditions.open([Topic.PUSHED])]
    return Standing(state, callbacks, State.CLOSED, ending=ending, waits=owed)


def await_pull(snapshot: Snapshot, standing: Standing, context: Context, conditions: Conditions) -> Standing:
    """The agent is still at work, or has finished without a pull request."""
    if not isinstance(snapshot.head, Unknown):
        accepted = standing.state.head.accepted or ""
        conditions.answer(Topic.HEAD, head_verdicts.conditions(None, snapshot.head, accepted, None))
    state = judge_finish(snapshot, standing.state, context, conditions)
    state = hear_agent(state, context, conditions)
    awaited = [agent_notes.wait_on(condition, state.readiness) for condition in conditions.open(OBJECTIONS)]
    if standing.has_failed(context.leader) and not awaited:
        awaited.append(waits.for_chair("the task, which failed, to finish well"))
    elif not isinstance(snapshot.agent, Unknown):
        complaint = "the agent has opened no pull request"
        awaited.append(waits.for_agent("a pull request", "no_pull", complaint, active_at=snapshot.agent.active_at))
    return replace(standing, state=state, waits=awaited)


def judge_finish(
    snapshot: Snapshot, state: ChainState, context: Context, conditions: Conditions, is_merged: bool = False
) -> ChainState:
    """Holds the newest callback's commit against the PR. One that Rule 4 objects to has had its answer."""
    facts = snapshot.agent
    if isinstance(facts, Unknown):
        return state
    if facts.finish and any(facts.finish.id in each["parts"] for each in conditions.open([Topic.LOCATION])):
        facts = replace(facts, finish=None)
    is_authorized = bool(context.allowance(state.rounds).live)
    readiness, unpushed = repairs.unpushed(facts, state.readiness, is_authorized, is_merged)
    conditions.answer(Topic.PUSHED, unpushed)
    return replace(state, readiness=readiness)


def hear_agent(state: ChainState, context: Context, conditions: Conditions) -> ChainState:
    notes = [note for task in context.chain.tasks for note in task.agent_notes]
    disputable = conditions.open(OBJECTIONS - {Topic.ASKS})
    readiness = agent_notes.hear(state.readiness, notes, disputable, context.secrets)
    conditions.answer(Topic.ASKS, agent_notes.questions(readiness.asks, disputable))
    # An exit that was noted belongs to the last order, and not to one that this pass has just made.
    return conditions.noting_orders(replace(state, readiness=readiness))


def time_waits(standing: Standing, is_in_doubt: bool, context: Context, conditions: Conditions) -> Standing:
    """Announces that the task is ready, or who is late. What is in doubt is neither."""
    if not standing.was_read:
        return standing
    known = [wait for wait in standing.waits if wait != UNREAD]
    if is_in_doubt:
        # A passing outage must not make the chair hear twice that one head is ready.
        subjects = {condition["subject"] for condition in conditions.open([Topic.READINESS])}
        if known or not standing.ready or subjects != {standing.ready.subject}:
            return _announce_ready(standing, False, conditions)
        return standing

    reported = [
        *(each["subject"] for each in conditions.open([Topic.SILENCE])),
        *conditions.dismissed_subjects(Topic.SILENCE),
    ]
    running = _unblocked(known, standing, context, conditions)
    since = standing.state.readiness.waiting_since
    silence = waits.decide(running, since, reported, context.config.stall_minutes, context.now)
    conditions.answer(Topic.SILENCE, silence.verdicts)
    standing = _announce_ready(standing, not standing.waits, conditions)
    readiness = replace(standing.state.readiness, waiting_since={each.wait.key: each.since for each in silence.timed})
    deadlines = [each.deadline for each in silence.timed if each.deadline > context.now]
    return replace(
        standing,
        state=replace(standing.state, readiness=readiness),
        timed=silence.timed,
        wake_at=[*standing.wake_at, *deadlines],
    )


def _announce_ready(standing: Standing, is_proved: bool, conditions: Conditions) -> Standing:
    state = standing.state.readiness
    if standing.ready and is_proved:
        announcement = announcing.proved(standing.ready, state)
    else:
        head = standing.ready.subject if standing.ready else None
        announcement = announcing.unproved(head, standing.waits, conditions.open(OBJECTIONS), state)
    conditions.answer(Topic.READINESS, [announcement.ready] if announcement.ready else [])
    if announcement.retraction:
        conditions.announce(announcement.retraction)
    return replace(standing, state=replace(standing.state, readiness=announcement.state))


def _unblocked(awaited: list[Wait], standing: Standing, context: Context, conditions: Conditions) -> list[Wait]:
    """The agent is not late while its push, its question or its failure is with somebody else."""
    blocking = conditions.open([Topic.HEAD, Topic.ASKS, Topic.PUSHED, Topic.LOCATION])
    is_with_others = not all(map(is_with_agent, blocking)) or bool(standing.opinions_wanted)
    if is_with_others or (standing.has_failed(context.leader) and not blocking):
        return [wait for wait in awaited if wait.key != waits.AGENT]
    return awaited


def wait_view(timed: TimedWait) -> WaitView:
    wait = timed.wait
    return WaitView(owner=wait.owner, what=wait.what, since=timestamp(timed.since), deadline=timestamp(timed.deadline))
