"""Asks each rule about an open pull request, in turn."""

from collections.abc import Sequence
from dataclasses import replace

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.head import next_move
from anu_watcher.decide.outcome import Note
from anu_watcher.decide.snapshot import OpenPull, Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.decide.waiting import Standing, hear_agent, judge_finish
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import is_with_agent
from anu_watcher.model.text import count, natural_order
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import OBJECTIONS, State, Topic
from anu_watcher.rules.findings import decide as findings_rule
from anu_watcher.rules.findings import state as cases
from anu_watcher.rules.findings import verdicts as finding_verdicts
from anu_watcher.rules.findings import whole_diff
from anu_watcher.rules.findings.facts import FindingsFacts
from anu_watcher.rules.findings.whole_diff import DiffFacts
from anu_watcher.rules.head import decide as head_rule
from anu_watcher.rules.head import verdicts as head_verdicts
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.hygiene import decide as hygiene_rule
from anu_watcher.rules.readiness import agent_notes, proofs, repairs, reviews, verdicts, waits
from anu_watcher.rules.readiness.facts import ReadinessFacts

_PUSHER_RETRY_SECONDS = 5
_REVIEW_GRACE_SECONDS = 30  # a review can be listed a moment before its threads are
_UNREADABLE_CHECKS = Unavailable(
    "the PR's checks", "the token cannot read them", "Use a token that can, or set ready.require_checks = false"
)


def judge(
    facts: OpenPull, snapshot: Snapshot, standing: Standing, context: Context, conditions: Conditions
) -> Standing:
    """A rule whose facts are unknown is not asked, and its conditions stay as they are."""
    pull = facts.pull
    unfixed: Sequence[Finding] = ()
    standing = replace(standing, state=_noting_push(facts, snapshot, standing.state, context))
    if not isinstance(snapshot.head, Unknown):
        standing = judge_head(snapshot.head, standing, context, conditions)
    if not isinstance(facts.diff, Unknown):
        standing = judge_diff(facts.diff, standing, context, conditions)
    if not isinstance(facts.findings, Unknown):
        standing, unfixed = _findings(facts.findings, pull, standing, context, conditions)
    if not isinstance(facts.readiness, Unknown):
        standing = _repairs(facts.readiness, pull, standing, context, conditions)
    if conditions.has_mail("agent", Topic.HEAD):  # whoever takes the push back must know what it was to fix
        conditions.tell_agent_again()
    state = judge_finish(snapshot, standing.state, context, conditions)
    state = hear_agent(state, context, conditions)
    standing = replace(standing, state=state, notes=_order_notes(context.state, state))
    return _prove(facts, snapshot, unfixed, standing, context, conditions)


def _noting_push(facts: OpenPull, snapshot: Snapshot, state: ChainState, context: Context) -> ChainState:
    head = facts.pull.head
    readiness = replace(
        state.readiness, file_reviews=facts.file_reviews.by_task, pushed_by=facts.file_reviews.pushed_by
    )
    if head != context.stored.view["pr_head_sha"]:
        restarted = (waits.AGENT, "new_review", waits.CHECKS)
        waiting_since = {key: since for key, since in readiness.waiting_since.items() if key not in restarted}
        readiness = replace(readiness, waiting_since=waiting_since)
    agent = snapshot.agent
    if not isinstance(agent, Unknown) and agent.finish and agent.finish_is_pushed and head == context.accepted:
        readiness = replace(readiness, delivered_callback=agent.finish.id)  # a later rebase does not undo it
    state = replace(state, readiness=readiness)
    # A branch that was rewound to its base must not later look merged.
    if not isinstance(facts.diff, Unknown) and facts.diff.fork_point != head:
        state = replace(state, pull=replace(state.pull, last_head=head))
    return state


def judge_head(facts: HeadFacts, standing: Standing, context: Context, conditions: Conditions) -> Standing:
    state = standing.state
    move = next_move(facts, context)
    head, rounds = head_rule.remember(move, facts, state.head, context.allowance(state.rounds))
    is_refused = isinstance(move, head_rule.Refuse | head_rule.Diverge)
    standing = replace(standing, state=replace(state, head=head, rounds=rounds), is_refused=is_refused)
    came_before_the_order = bool(facts.push and rounds.current and rounds.current.refused == facts.push.head)
    if facts.push and is_refused and not came_before_the_order:
        standing = replace(standing, refused_paths=frozenset(change.path for change in facts.push.fix))
    if facts.push and not facts.push.unjudgeable and not isinstance(move, head_rule.Diverge):
        paths = frozenset(reason.path for reason in facts.push.objections if reason.path)
        standing = replace(standing, paths_in_question=paths)
    poll_seconds = context.config.poll_seconds
    if not isinstance(move, head_rule.Wait):
        conditions.answer(Topic.HEAD, head_verdicts.conditions(move, facts, head.accepted or "", rounds.rejected))
    elif move.for_pushers:
        return replace(standing, wake_at=[context.now + min(_PUSHER_RETRY_SECONDS, poll_seconds)])
    elif move.for_opinion and facts.push:
        conditions.answer(Topic.HEAD, [])
        return replace(standing, opinions_wanted=[facts.push])
    if facts.unwritable:
        return replace(standing, wake_at=[context.now + poll_seconds])
    return standing


def judge_diff(diff: DiffFacts, standing: Standing, context: Context, conditions: Conditions) -> Standing:
    state = standing.state
    contaminated = hygiene_rule.decide(diff.artifacts, context.scope, diff.fork_point, diff.head)
    is_news = any(conditions.is_news(Topic.HYGIENE, verdict) for verdict in contaminated)
    readiness, contaminated = repairs.limit_cleanups(contaminated, is_news, state.readiness, state.rounds)
    conditions.answer(Topic.HYGIENE, contaminated)
    # One cause makes one question: a file that a refused push brings is settled with that push.
    already_asked = {path for each in conditions.open([Topic.WHOLE_DIFF]) for path in each["parts"]}
    excused = {*state.head.admitted, *(standing.paths_in_question - already_asked)}
    files = whole_diff.check_files(diff, context.hygiene, excused)
    conditions.answer(Topic.WHOLE_DIFF, [*files, *whole_diff.check_secrets(diff)])
    findings = cases.with_leaks(state.findings, diff.leaks, (diff.base, diff.head))
    if findings != state.findings:
        readiness = agent_notes.masked(readiness, context.secrets)
    return replace(standing, state=replace(state, findings=findings, readiness=readiness))


def _findings(
    facts: FindingsFacts, pull: Pull, standing: Standing, context: Context, conditions: Conditions
) -> tuple[Standing, Sequence[Finding]]:
    """Also returns the findings that were resolved without a push."""
    state = standing.state
    chairs = context.config.github.chairs
    allowance = context.allowance(state.rounds)
    refused_head = pull.head if standing.is_refused or conditions.open([Topic.HEAD]) else None
    followed = cases.follow(state.findings, facts, chairs, context.secrets)
    followed = cases.with_refused_fix(followed, standing.refused_paths, facts.baseline)
    outcome = findings_rule.decide(followed, facts, allowance, chairs, refused_head)
    conditions.answer(Topic.FINDINGS, outcome.verdicts)

    # The fix may yet come with a push that is being judged, or with the rest of the order.
    is_settled = pull.head == facts.baseline and not any(map(is_with_agent, conditions.open([Topic.FINDINGS])))
    is_asked = bool(conditions.open([Topic.FIXED]))
    conditions.answer(Topic.FIXED, finding_verdicts.not_fixed(outcome.unfixed if is_settled or is_asked else []))

    wake_at = list(standing.wake_at)
    if outcome.verdicts and allowance.next_expiry:
        wake_at.append(allowance.next_expiry)
    earlier_files = {task.id: task.findings_file.version for task in context.chain.tasks[:-1] if task.findings_file}
    findings = cases.put_away(replace(state.findings, cases=outcome.cases), earlier_files)
    standing = replace(
        standing,
        state=replace(state, findings=findings, rounds=outcome.rounds),
        opinions_wanted=[*standing.opinions_wanted, *(case.finding for case in outcome.unvetted)],
        wake_at=wake_at,
    )
    return standing, outcome.unfixed


def _repairs(
    facts: ReadinessFacts, pull: Pull, standing: Standing, context: Context, conditions: Conditions
) -> Standing:
    state = standing.state
    is_accepted = pull.head == context.accepted
    needs = repairs.needed(pull, facts.conflicts, context.config.ready) if is_accepted else []
    dismissed = [need.kind for need in needs if conditions.is_dismissed(Topic.REPAIRS, need)]
    outcome = repairs.order(needs, state.readiness.repairs, context.allowance(state.rounds), dismissed)
    conditions.answer(Topic.REPAIRS, outcome.verdicts)
    rounds = outcome.rounds.without_spent_approval() if is_accepted and not outcome.is_ordered else outcome.rounds
    state = replace(state, rounds=rounds, readiness=replace(state.readiness, repairs=outcome.repairs))
    return replace(standing, state=state, reviewers_to_ask=reviews.to_ask(pull, facts) if is_accepted else [])


def _order_notes(before: ChainState, after: ChainState) -> list[Note]:
    order = after.rounds.current
    if not order or order == before.rounds.current:
        return []
    return [Note("order", f"a fix order under {order.authorization}, for up to {count(order.budget, 'line')}")]


def _prove(
    facts: OpenPull,
    snapshot: Snapshot,
    unfixed: Sequence[Finding],
    standing: Standing,
    context: Context,
    conditions: Conditions,
) -> Standing:
    pull = facts.pull
    state = standing.state
    arriving = _unread_reviews(pull, context, conditions)
    unknown = OBJECTIONS - conditions.answered
    if not isinstance(snapshot.head, Unknown):
        unknown -= {Topic.HEAD}  # Rule 2 may be waiting, and then the head is simply not accepted yet
    if any(isinstance(each, Unknown) for each in snapshot.locations.values()):
        unknown |= {Topic.LOCATION}
    evidence = proofs.Evidence(
        pull,
        context.accepted,
        facts=None if isinstance(facts.readiness, Unknown) else facts.readiness,
        state=state.readiness,
        conditions=conditions.open(OBJECTIONS),
        unknown=unknown,
        settings=context.config.ready,
        has_failed=standing.has_failed(context.leader),
        idle_follow_up=context.leader if _is_idle_follow_up(standing, context) else None,
        open_threads=[thread for thread in pull.other_threads if thread.key not in state.findings.cases],
        overruled_threads=_overruled_threads(pull, state, context),
        is_unscanned=not isinstance(facts.diff, Unknown) and bool(facts.diff.unscanned),
        opinion_is_due=bool(standing.opinions_wanted),
        review_is_arriving=bool(arriving),
        active_at=0 if isinstance(snapshot.agent, Unknown) else snapshot.agent.active_at,
    )
    proved = proofs.prove(evidence)
    awaited = [wait for proof in proved for wait in proof.waits]
    # Checks that cannot be read are a fault only when nothing else is left to wait for.
    lacks_only_checks = awaited == [proofs.UNREAD] and pull.checks and not pull.checks.readable
    return replace(
        standing,
        phase=State.WATCHING if context.accepted else State.WORKING,
        proofs=proved,
        waits=awaited,
        ready=verdicts.ready(evidence, state.rulings, unfixed, state.head.sensitive_places),
        failures=[_UNREADABLE_CHECKS] if lacks_only_checks else [],
        wake_at=[*standing.wake_at, *arriving],
    )


def _overruled_threads(pull: Pull, state: ChainState, context: Context) -> list[Finding]:
    chairs = context.config.github.chairs
    threads = (thread for thread in pull.resolved_threads if thread.key not in state.findings.cases)
    return [thread for thread in threads if thread.resolved_by not in (thread.reviewer, *chairs)]


def _unread_reviews(pull: Pull, context: Context, conditions: Conditions) -> list[float]:
    """Sends the chair those that have had their grace. Returns when the others' ends."""
    due_at = {review: review.posted_at + _REVIEW_GRACE_SECONDS for review in pull.unread_reviews}
    arriving = {review: at for review, at in due_at.items() if 0 < at - context.now <= 2 * _REVIEW_GRACE_SECONDS}
    overdue = [review for review in due_at if review not in arriving]
    conditions.answer(Topic.UNREAD_REVIEWS, list(map(finding_verdicts.unread, overdue)))
    return list(arriving.values())


def _is_idle_follow_up(standing: Standing, context: Context) -> bool:
    """Whether the leader follows another task, and has neither pushed nor finished well."""
    leader = context.leader
    last = standing.callbacks.get(leader)
    if leader == min(standing.state.terms.by_task, key=natural_order, default=leader) or (last and not last.has_failed):
        return False
    own_steps = (step for step in reversed(standing.state.head.steps) if step.task_id == leader)
    return not any(step.authority.is_a_push for step in own_steps)
