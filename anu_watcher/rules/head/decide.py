"""Rule 2's decision. `__init__.py` states it in words."""

from dataclasses import dataclass, replace

from anu_watcher.model.config import HeadAdvanceSettings
from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.rules.authorization.rounds import Allowance, Round, Rounds
from anu_watcher.rules.authorization.waivers import WIDER_SCOPE, Waiver, unwaived
from anu_watcher.rules.head.facts import ChairsHead, HeadFacts, Lineage, Push
from anu_watcher.rules.head.state import Advance, Authority, HeadState

_MENDABLE = frozenset({Code.SCOPE, Code.OUTSIDE_EXPECTED_FILES, Code.CONTRACT, Code.CARELESS, Code.BEFORE_THE_ORDER})


@dataclass(frozen=True)
class Refuse:
    reasons: tuple[Reason, ...]
    to_agent: bool = False


@dataclass(frozen=True)
class Diverge:
    """The history was rewritten, which is the chair's to accept."""

    would_pass_if_judged: bool = False  # judged like any push, it would not have reached the chair


@dataclass(frozen=True)
class Wait:
    """It is too early to tell."""

    for_pushers: bool = False
    for_opinion: bool = False


Move = Advance | Refuse | Diverge | Wait | None  # None: there is nothing to object to, and nowhere to move


def decide(facts: HeadFacts, state: HeadState, allowance: Allowance, settings: HeadAdvanceSettings) -> Move:
    if written := facts.in_handoff:
        authority = Authority.AMENDED if state.accepted else Authority.PINNED
        return Advance(written.sha, authority, carries_review=written.descends)
    if not state.accepted:
        return _pin(facts, state, settings)
    if facts.approved:
        return _approved(facts.approved)
    if facts.doing_new_work:
        return _new_work(facts)
    if not facts.push or not facts.pull:
        return None
    if facts.push.lineage == Lineage.ANCESTOR:
        return _behind(state, facts.pull.head_from_git)

    move = _judge(facts.push, facts, state, allowance)
    if facts.push.lineage == Lineage.REWRITTEN and (settings.rewrites != "judge" or facts.push.unjudgeable):
        return Diverge(would_pass_if_judged=not isinstance(move, Refuse) or move.to_agent)
    return move


def _pin(facts: HeadFacts, state: HeadState, settings: HeadAdvanceSettings) -> Advance | None:
    pull = facts.pull
    if facts.finished_at:
        return Advance(facts.finished_at, Authority.PINNED, carries_review=False)
    if not pull:
        return None
    is_due = settings.pin_on == "pr_open" and not pull.draft and not facts.doing_new_work
    if is_due or pull.head in state.approved_heads:
        return Advance(pull.head, Authority.PINNED, carries_review=False)
    return None


def _approved(head: ChairsHead) -> Advance:
    return Advance(
        head.sha, Authority.CHAIR_APPROVED, carries_review=head.descends, by=head.approved_by, admits=head.new_strays
    )


def _new_work(facts: HeadFacts) -> Advance | None:
    """Its pushes are free until it finishes."""
    if not facts.finished_at:
        return None
    return Advance(facts.finished_at, Authority.NEW_WORK, carries_review=False)


def _behind(state: HeadState, head_from_git: bool) -> Move:
    if not state.was_pushed:
        return None  # the handoff names a head that is still to be pushed
    if not head_from_git:
        return Wait()  # a forge's API can lag by hours
    return Diverge()


def _judge(push: Push, facts: HeadFacts, state: HeadState, allowance: Allowance) -> Advance | Refuse | Wait:
    rounds = allowance.rounds
    is_rewritten = push.lineage == Lineage.REWRITTEN
    if rounds.rejected and rounds.rejected.head == push.head:
        return Refuse((Reason("rejected", "the chair sent it back"), *push.objections), to_agent=True)
    if push.unjudgeable:
        return Refuse((push.unjudgeable,))
    if push.only_removes_artifacts:
        return Advance(push.head, Authority.ANU_HYGIENE, restarts_count=is_rewritten)
    if not push.has_own_change:
        return Advance(push.head, Authority.BASE_SYNC, restarts_count=is_rewritten)
    if push.repeats_rejection:  # to the chair, or empty commits could pass it back and forth for ever
        return Refuse((Reason("rejected", "it adds nothing to the push that the chair sent back"), *push.objections))
    return _judge_fix(push, facts, state, allowance)


def _judge_fix(push: Push, facts: HeadFacts, state: HeadState, allowance: Allowance) -> Advance | Refuse | Wait:
    rounds = allowance.rounds
    current = allowance.round_for_push(state.accepted or "")
    if not current:
        return Refuse((_no_round(allowance), *_objections(push, allowance.lines_per_item)))
    allowed_pushers = allowance.pushers_of(current)
    if allowed_pushers is not None and push.pushers is None and _may_learn_pushers(facts, state, allowance.now):
        return Wait(for_pushers=True)

    objections = unwaived(_objections(push, current.budget), _waivers(rounds, current, facts))
    objections += _pusher_objections(push.pushers, allowed_pushers)
    if not objections and push.repeats_refusal:
        objections = [Reason(Code.BEFORE_THE_ORDER, "it was refused before the present order, and is no answer to it")]
    if objections:
        return Refuse(tuple(objections), to_agent=_agent_may_mend(objections, push, rounds))
    return _spend(push, current, opens_round=not allowance.open_round)


def _spend(push: Push, current: Round, opens_round: bool) -> Advance | Refuse | Wait:
    """Accepts a micro-fix, unless the second opinion stops it."""
    if push.opinion is None:
        return Wait(for_opinion=True)
    if push.opinion:
        return Refuse(push.opinion)
    strays = tuple(reason.path or "" for reason in push.objections if reason.code == Code.OUTSIDE_EXPECTED_FILES)
    # Lines that the chair allowed beyond the budget are not held against later pushes.
    is_oversized = push.round_lines > current.budget
    spent = current.spent if is_oversized else push.round_lines
    return Advance(
        push.head,
        Authority.EXCEPTIONAL_OWNER_TRIGGER,
        restarts_count=is_oversized or push.resolves_conflict or push.lineage == Lineage.REWRITTEN,
        round=replace(current, spent=spent, answered=True, widened=False),
        opens_round=opens_round,
        admits=strays,
        sensitive_places=push.sensitive_places,
    )


def _no_round(allowance: Allowance) -> Reason:
    if allowance.live:
        return Reason(Code.ROUNDS_EXHAUSTED, "the authorization has no round left")
    return Reason(Code.NO_AUTHORIZATION, "there is no live authorization")


def _objections(push: Push, budget: int) -> list[Reason]:
    if push.round_lines <= budget:
        return list(push.objections)
    size = Reason(Code.SCOPE, f"{push.round_lines} changed lines, and the limit is {budget}", concern=Concern.SIZE)
    return [*push.objections, size]


def _waivers(rounds: Rounds, current: Round, facts: HeadFacts) -> list[Waiver]:
    """A finding that was pushed for, and is resolved by now, is over although Rule 1 has yet to say so."""
    waivers = [WIDER_SCOPE] if current.widened else []
    for finding in rounds.ordered:
        if not (finding.pushed and finding.key in facts.finished_findings):
            waivers += finding.waivers
    return waivers


def _may_learn_pushers(facts: HeadFacts, state: HeadState, now: float) -> bool:
    asked_at = min(state.asked_for_pushers_at or now, now)
    return now - asked_at < facts.pusher_lag


def _pusher_objections(pushers: frozenset[str] | None, allowed: tuple[str, ...] | None) -> list[Reason]:
    if allowed is None:
        return []
    if pushers is None:
        return [Reason("pusher_unknown", "the authorization names its pushers, and who pushed cannot be told")]
    return [Reason("pusher", f"{login} is not among the pushers") for login in sorted(pushers - set(allowed))]


def _agent_may_mend(objections: list[Reason], push: Push, rounds: Rounds) -> bool:
    return rounds.may_send_back(push.head) and all(reason.code in _MENDABLE for reason in objections)
