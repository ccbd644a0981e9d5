"""Rule 1's decision. `__init__.py` states it in words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from anu_watcher.model.finding import Finding
from anu_watcher.model.fix import Spot
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.status import Condition, is_with_agent
from anu_watcher.model.verdict import Topic, Verdict
from anu_watcher.rules.authorization.rounds import Allowance, Demand, OrderedFinding, Rounds
from anu_watcher.rules.authorization.waivers import Waiver
from anu_watcher.rules.findings import verdicts
from anu_watcher.rules.findings.facts import FindingsFacts
from anu_watcher.rules.findings.state import Case

_OUT_OF_ROUNDS = Reason(Code.ROUNDS_EXHAUSTED, "it needs a new fix order, and no round is left")


@dataclass(frozen=True)
class FindingsOutcome:
    cases: dict[str, Case]
    rounds: Rounds
    verdicts: list[Verdict]  # one for each open finding
    unfixed: list[Finding]  # over on the agent's word alone
    unvetted: list[Case]  # waiting for the second opinion


@dataclass(frozen=True)
class _Sorted:
    escalated: list[tuple[Case, list[Reason]]] = field(default_factory=list)
    fixes: list[Case] = field(default_factory=list)
    over: list[Case] = field(default_factory=list)
    unvetted: list[Case] = field(default_factory=list)


def decide(
    cases: dict[str, Case],
    facts: FindingsFacts,
    allowance: Allowance,
    chairs: Collection[str],
    refused_head: str | None = None,
) -> FindingsOutcome:
    if allowance.for_new_round:
        cases = cases | {key: replace(case, out_of_rounds=False) for key, case in cases.items() if case.out_of_rounds}
    found = _sort(_unsettled(cases.values(), chairs), facts)
    fixes = [_without_lapsed_order(case, allowance) for case in found.fixes]
    fixes, rounds = _order(fixes, allowance, facts.baseline, refused_head)

    if allowance.live:
        fixes = [replace(case, out_of_rounds=True) if _needs_order(case) else case for case in fixes]
    answers = [verdicts.for_chair(case, reasons) for case, reasons in found.escalated]
    answers += (verdicts.for_chair(case, [_OUT_OF_ROUNDS]) for case in fixes if case.out_of_rounds)
    answers += (verdicts.micro_fix(case) for case in fixes if not case.out_of_rounds)

    ended = [replace(case, ordered_under=None) for case in found.over if case.ordered_under]
    ordered = tuple(_as_ordered(case, facts) for case in fixes if case.ordered_under)
    return FindingsOutcome(
        cases=cases | {case.finding.key: case for case in (*fixes, *ended)},
        rounds=replace(rounds, ordered=ordered),
        verdicts=answers,
        unfixed=[case.finding for case in found.over if _rests_on_agents_word(case)],
        unvetted=found.unvetted,
    )


def not_fixed(unfixed: Sequence[Finding], is_at_baseline: bool, still_open: Sequence[Condition]) -> list[Verdict]:
    """The chair is not asked while the fix may yet come: with a push that is being judged, or the rest of an order."""
    is_asked = any(condition["topic"] == Topic.FIXED for condition in still_open)
    is_settled = is_at_baseline and not any(map(is_with_agent, still_open))
    high = [finding for finding in unfixed if finding.severity == "high"]
    if high and (is_asked or is_settled):
        return [verdicts.not_fixed(high)]
    return []


def _unsettled(cases: Collection[Case], chairs: Collection[str]) -> list[Case]:
    """Those that the chair has not ended. An agent can resolve any thread, so that alone ends nothing here."""
    # Rewording a finding in its file does not get it past the chair: the first wording stands until it is settled.
    reworded = {case.finding.id for case in cases if case.gone and _awaits_chair_in_file(case)}

    def is_unsettled(case: Case) -> bool:
        finding = case.finding
        if case.dismissed or (finding.resolved and finding.resolved_by in chairs):
            return False
        return case.gone or bool(case.reasons) or finding.id not in reworded

    return list(filter(is_unsettled, cases))


def _awaits_chair_in_file(case: Case) -> bool:
    return case.finding.origin == "file" and bool(case.reasons) and not case.dismissed and case.approved is None


def _sort(cases: Sequence[Case], facts: FindingsFacts) -> _Sorted:
    found = _Sorted()
    for case in cases:
        if reasons := [reason for reason in _reasons(case, facts) if not case.is_approved(reason)]:
            found.escalated.append((case, reasons))
        elif case.out_of_rounds:
            found.escalated.append((case, [_OUT_OF_ROUNDS]))
        elif case.is_over:
            found.over.append(case)
        elif facts.opinions is not None and wants_opinion(case):
            found.unvetted.append(case)
        else:
            found.fixes.append(case)
    return found


def wants_opinion(case: Case) -> bool:
    """Only what would otherwise go to the agent unseen is worth asking about."""
    return not (case.vetted or case.reasons or case.ordered_under or case.approved is not None or case.is_over)


def _reasons(case: Case, facts: FindingsFacts) -> tuple[Reason, ...]:
    return case.reasons + facts.path_reasons.get(case.finding.path, ())


def _without_lapsed_order(case: Case, allowance: Allowance) -> Case:
    if case.ordered_under and not case.addressed and not allowance.covers(case.ordered_under):
        return replace(case, ordered_under=None)
    return case


def _needs_order(case: Case) -> bool:
    return not case.ordered_under and not case.addressed


def _order(fixes: list[Case], allowance: Allowance, start: str, refused_head: str | None) -> tuple[list[Case], Rounds]:
    """Orders all that is new or, if no round pays for that, what the chair approved."""
    outstanding = sum(bool(case.ordered_under) and not case.addressed for case in fixes)

    def fund(batch: Sequence[Case]) -> Rounds | None:
        demand = Demand(
            start,
            heads=frozenset(case.finding.commit or start for case in batch),
            new_items=len(batch),
            outstanding_items=outstanding,
            is_repeat=any(case.was_ordered and case.approved is None for case in batch),
            is_approved=all(case.approved is not None for case in batch),
            refused_head=refused_head,
        )
        return allowance.fund(demand) if batch else None

    batch = list(filter(_needs_order, fixes))
    rounds = fund(batch)
    if not rounds:
        batch = [case for case in batch if case.approved is not None]
        rounds = fund(batch)
    if not rounds or not rounds.current:
        return fixes, allowance.rounds
    under = rounds.current.authorization
    ordered = {case.finding.key: replace(case, ordered_under=under, was_ordered=True) for case in batch}
    return [ordered.get(case.finding.key, case) for case in fixes], rounds


def _as_ordered(case: Case, facts: FindingsFacts) -> OrderedFinding:
    finding = case.finding
    waivers = tuple(dict.fromkeys(map(Waiver.of, _reasons(case, facts))))
    return OrderedFinding(finding.key, Spot(finding.path, finding.lines), waivers, pushed=case.file_touched)


def _rests_on_agents_word(case: Case) -> bool:
    return not (case.file_touched or case.addressed or case.finding.resolved_by_reviewer)
