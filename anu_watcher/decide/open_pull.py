"""Asks each rule about an open pull request, in turn."""

from dataclasses import replace

from anu_watcher.decide.agent import hear_agent, judge_finish
from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.head import next_move
from anu_watcher.decide.outcome import Note
from anu_watcher.decide.snapshot import OpenPull, Snapshot
from anu_watcher.decide.state import ChainState
from anu_watcher.model.pull import Pull
from anu_watcher.model.text import count
from anu_watcher.model.unknown import Unknown, known
from anu_watcher.model.verdict import OBJECTIONS, State, Topic
from anu_watcher.rules.findings import decide as findings_rule
from anu_watcher.rules.findings import posted, whole_diff
from anu_watcher.rules.findings import state as cases
from anu_watcher.rules.findings.facts import FindingsFacts
from anu_watcher.rules.findings.whole_diff import DiffFacts
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.head.outcome import outcome_of
from anu_watcher.rules.hygiene import decide as hygiene_rule
from anu_watcher.rules.readiness import agent_notes, proofs, repairs, reviews, verdicts, waits
from anu_watcher.rules.readiness.facts import ReadinessFacts


def judge(
    facts: OpenPull, snapshot: Snapshot, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    """A rule whose facts are unknown is not asked, and its conditions stay as they are."""
    so_far = _noting_head(facts, snapshot, so_far, context)
    if not isinstance(snapshot.head, Unknown):
        so_far = judge_head(snapshot.head, so_far, context, conditions)
    if not isinstance(facts.diff, Unknown):
        so_far = judge_diff(facts.diff, so_far, context, conditions)
    if not isinstance(facts.findings, Unknown):
        so_far = _judge_findings(facts.findings, facts.pull, so_far, context, conditions)
    if not isinstance(facts.readiness, Unknown):
        so_far = _order_repairs(facts.readiness, facts.pull, so_far, context, conditions)
    if conditions.has_mail("agent", Topic.HEAD):  # whoever takes the push back must know what it was to fix
        conditions.tell_agent_again()
    state = judge_finish(snapshot, so_far.state, context, conditions)
    state = hear_agent(state, context, conditions)
    so_far = replace(so_far, state=state, notes=_order_notes(context.state, state))
    return _prove(facts, snapshot, so_far, context, conditions)


def _noting_head(facts: OpenPull, snapshot: Snapshot, so_far: Assessment, context: Context) -> Assessment:
    head = facts.pull.head
    files = facts.file_reviews
    readiness = replace(so_far.state.readiness, file_reviews=files.by_task, pushed_by=files.pushed_by)
    if head != context.stored.view["pr_head_sha"]:
        readiness = waits.after_push(readiness)
    if head == context.enforced_head and (agent := known(snapshot.agent)):
        readiness = repairs.noting_delivery(agent, readiness)
    pull = so_far.state.pull
    # A branch that was rewound to its base must not later look merged.
    if (diff := known(facts.diff)) and diff.fork_point != head:
        pull = replace(pull, last_head=head)
    return so_far.with_state(readiness=readiness, pull=pull)


def judge_head(facts: HeadFacts, so_far: Assessment, context: Context, conditions: Conditions) -> Assessment:
    """Rule 2, on a head that it would not move to."""
    allowance = context.allowance(so_far.state.rounds)
    outcome = outcome_of(next_move(facts, context), facts, so_far.state.head, allowance, context.config.poll_seconds)
    if outcome.verdicts is not None:
        conditions.answer(Topic.HEAD, outcome.verdicts)
    if outcome.awaits_opinion:
        so_far = replace(so_far, opinions_wanted=[outcome.awaits_opinion])
    if outcome.retry_seconds:
        so_far = so_far.waking_at(context.now + outcome.retry_seconds)
    return replace(so_far, head=outcome).with_state(head=outcome.state, rounds=outcome.rounds)


def judge_diff(diff: DiffFacts, so_far: Assessment, context: Context, conditions: Conditions) -> Assessment:
    """Rule 3, and Rule 1 on the PR as a whole."""
    state = so_far.state
    contaminated = hygiene_rule.decide(diff.artifacts, context.scope, diff.fork_point, diff.head)
    is_news = any(conditions.is_news(Topic.HYGIENE, verdict) for verdict in contaminated)
    rounds_used = sum(state.rounds.used.values())
    hygiene, contaminated = hygiene_rule.limit_cleanups(contaminated, is_news, state.hygiene, rounds_used)
    conditions.answer(Topic.HYGIENE, contaminated)

    in_question = so_far.head.paths_in_question if so_far.head else frozenset()
    excused = whole_diff.excused_paths(state.head.admitted, in_question, conditions.open([Topic.WHOLE_DIFF]))
    files = whole_diff.check_files(diff, context.hygiene, excused)
    conditions.answer(Topic.WHOLE_DIFF, [*files, *whole_diff.check_secrets(diff)])

    findings = cases.with_leaks(state.findings, diff.leaks, (diff.base, diff.head))
    readiness = state.readiness
    if findings != state.findings:
        readiness = agent_notes.masked(readiness, context.secrets)
    return so_far.with_state(findings=findings, hygiene=hygiene, readiness=readiness)


def _judge_findings(
    facts: FindingsFacts, pull: Pull, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    """Rule 1."""
    state = so_far.state
    chairs = context.config.github.chairs
    allowance = context.allowance(state.rounds)
    followed = cases.follow(state.findings, facts, chairs, context.secrets)
    if so_far.head:
        followed = cases.with_refused_fix(followed, so_far.head.refused_fix, facts.baseline)
    is_refused = (so_far.head and so_far.head.is_refused) or conditions.open([Topic.HEAD])
    outcome = findings_rule.decide(followed, facts, allowance, chairs, pull.head if is_refused else None)
    conditions.answer(Topic.FINDINGS, outcome.verdicts)
    still_open = conditions.open([Topic.FINDINGS, Topic.FIXED])
    conditions.answer(Topic.FIXED, findings_rule.not_fixed(outcome.unfixed, pull.head == facts.baseline, still_open))

    if outcome.verdicts and allowance.next_expiry:
        so_far = so_far.waking_at(allowance.next_expiry)
    findings = cases.put_away(replace(state.findings, cases=outcome.cases), context.chain.tasks[:-1])
    opinions_wanted = [*so_far.opinions_wanted, *(case.finding for case in outcome.unvetted)]
    so_far = replace(so_far, unfixed=outcome.unfixed, opinions_wanted=opinions_wanted)
    return so_far.with_state(findings=findings, rounds=outcome.rounds)


def _order_repairs(
    facts: ReadinessFacts, pull: Pull, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    state = so_far.state
    needs = repairs.needed(pull, context.enforced_head, facts.conflicts, context.config.ready)
    dismissed = [need.kind for need in needs if conditions.is_dismissed(Topic.REPAIRS, need)]
    outcome = repairs.order(needs, state.readiness.repairs, context.allowance(state.rounds), dismissed)
    conditions.answer(Topic.REPAIRS, outcome.verdicts)
    so_far = replace(so_far, reviewers_to_ask=reviews.to_ask(pull, context.enforced_head, facts))
    return so_far.with_state(
        rounds=repairs.rounds_after(outcome, pull.head == context.enforced_head),
        readiness=replace(state.readiness, repairs=outcome.repairs),
    )


def _order_notes(before: ChainState, after: ChainState) -> list[Note]:
    order = after.rounds.current
    if not order or order == before.rounds.current:
        return []
    return [Note("order", f"a fix order under {order.authorization}, for up to {count(order.budget, 'line')}")]


def _prove(
    facts: OpenPull, snapshot: Snapshot, so_far: Assessment, context: Context, conditions: Conditions
) -> Assessment:
    state = so_far.state
    unread, arriving = posted.unread_reviews(facts.pull, context.now)
    conditions.answer(Topic.UNREAD_REVIEWS, unread)
    diff = known(facts.diff)
    agent = known(snapshot.agent)
    last_callback = so_far.callbacks.get(context.leader)
    evidence = proofs.Evidence(
        facts.pull,
        context.enforced_head,
        facts=known(facts.readiness),
        state=state.readiness,
        conditions=conditions.open(OBJECTIONS),
        unknown=_unanswered(snapshot, conditions),
        settings=context.config.ready,
        has_failed=so_far.has_failed(context.leader),
        idle_follow_up=proofs.idle_follow_up(context.leader, state.terms.by_task, state.head.steps, last_callback),
        forwarded_threads=state.findings.cases.keys(),
        chairs=context.config.github.chairs,
        is_unscanned=bool(diff and diff.unscanned),
        opinion_is_due=bool(so_far.opinions_wanted),
        review_is_arriving=bool(arriving),
        active_at=agent.active_at if agent else 0,
    )
    proved = proofs.prove(evidence)
    awaited = [wait for proof in proved for wait in proof.waits]
    return replace(
        so_far.waking_at(*arriving),
        phase=State.WATCHING if context.enforced_head else State.WORKING,
        proofs=proved,
        waits=awaited,
        ready=verdicts.ready(evidence, state.rulings, so_far.unfixed, state.head.sensitive_places),
        failures=proofs.failures(facts.pull, awaited),
    )


def _unanswered(snapshot: Snapshot, conditions: Conditions) -> frozenset[Topic]:
    topics = OBJECTIONS - conditions.answered
    if not isinstance(snapshot.head, Unknown):
        topics -= {Topic.HEAD}  # Rule 2 may be waiting, and then the head is simply not accepted yet
    if any(isinstance(each, Unknown) for each in snapshot.locations.values()):
        topics |= {Topic.LOCATION}
    return topics
