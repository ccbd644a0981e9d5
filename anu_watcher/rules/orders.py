"""Rule 1 over time: which findings go to the agent in a fix order, which go to the chair, and when each ends."""

from collections.abc import Callable, Collection, Iterable, Sequence

from anu_watcher.model.config import Recipient
from anu_watcher.model.memory import Case, Round
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import excerpt
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules import rounds
from anu_watcher.rules.rounds import APPROVAL, Allowance

_OUT_OF_ROUNDS = Reason("rounds_exhausted", "it needs a new fix order, and no round is left")
PathReasons = Callable[[str], Iterable[Reason]]


def is_over(case: Case) -> bool:
    """For a micro-fix. One with no thread to resolve ends when an accepted push touches its lines."""
    finding = case.finding
    if finding.origin == "file" and case.gone:
        return True
    if finding.origin == "review_body" or (case.gone and not finding.resolved) or case.needs_push:
        return case.addressed
    return finding.resolved


def route(
    cases: Sequence[Case],
    path_reasons: PathReasons,
    allowance: Allowance,
    chairs: Collection[str],
    start: str,
    lines: int,
) -> tuple[list[Verdict], Round | None]:
    """Gives each open finding its one class. When a new order is due, it also begins that round and returns it."""
    escalated: list[tuple[Case, list[Reason]]] = []
    fixes: list[Case] = []
    for case in cases:
        # An agent can resolve any thread, so only the chair ends what needs the chair.
        if case.dismissed or (case.finding.resolved and case.finding.resolved_by in chairs):
            continue
        case.out_of_rounds &= not allowance.for_new_round
        reasons = [*case.reasons, *path_reasons(case.finding.path), *[_OUT_OF_ROUNDS] * case.out_of_rounds]
        if reasons := [reason for reason in reasons if reason.code not in (case.approved or ())]:
            escalated.append((case, reasons))
        elif is_over(case):
            case.ordered_under = None
        else:
            fixes.append(case)
            if not case.addressed and not allowance.covers(case.ordered_under):
                case.ordered_under = None

    order = _order(fixes, allowance, start, lines)
    if allowance.live:
        for case in (case for case in fixes if not case.ordered_under and not case.addressed):
            case.out_of_rounds = True
            escalated.append((case, [_OUT_OF_ROUNDS]))
        fixes = [case for case in fixes if not case.out_of_rounds]
    return [*(_for_chair(*each) for each in escalated), *map(_micro_fix, fixes)], order


def _order(fixes: Sequence[Case], allowance: Allowance, start: str, lines: int) -> Round | None:
    grant = allowance.for_new_round
    new = [
        case for case in fixes if not case.ordered_under and not case.addressed and (grant or case.approved is not None)
    ]
    if not new:
        return None
    authorization = grant.id if grant else APPROVAL
    for case in new:
        case.ordered_under = authorization
    # What an earlier order still has outstanding will be answered within this round.
    due = [case for case in fixes if case.ordered_under and not case.addressed]
    allowed = tuple((code, case.finding.path) for case in due for code in case.approved or ())
    order = Round(authorization, start, lines * len(due), allowed)
    rounds.begin(allowance.rounds, order)
    return order


def _for_chair(case: Case, reasons: Sequence[Reason]) -> Verdict:
    return _verdict(case, Kind.CHAIR_REQUIRED, "needs the chair", ("chair",), reasons)


def _micro_fix(case: Case) -> Verdict:
    to: tuple[Recipient, ...] = ("agent",) if case.ordered_under else () if case.addressed else ("chair",)
    if case.approved:
        reason = Reason("approved", f"the chair allowed {', '.join(case.approved)}")
    else:
        reason = Reason("micro_fix", "it is in an expected file, and nothing in it needs the chair")
    return _verdict(case, Kind.EXPECTED_FILES_MICRO_FIX, "is a micro-fix", to, [reason])


def _verdict(case: Case, kind: Kind, says: str, to: tuple[Recipient, ...], reasons: Sequence[Reason]) -> Verdict:
    finding = case.finding
    line = finding.lines[1] if finding.lines else None
    return Verdict(
        kind,
        f"the finding on {excerpt(finding.path)}{f':{line}' if line else ''} {says}",
        to=to,
        reasons=tuple(dict.fromkeys(reasons)),
        details={
            "finding_id": finding.id,
            "origin": "deleted" if case.gone else finding.origin,
            "reviewer": finding.reviewer,
            "severity": finding.severity,
            "path": finding.path,
            "line": line,
            "url": finding.url,
            "addressed": case.addressed,
            "quoted_reviewer_text": finding.body,
        },
        subject=finding.key,
    )
