"""Rule 2's answers, in words."""

from typing import Any

from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.authorization import hints
from anu_watcher.rules.authorization.rounds import Rejection
from anu_watcher.rules.head.decide import Diverge, Move, Refuse
from anu_watcher.rules.head.facts import HeadFacts, Lineage, Push
from anu_watcher.rules.head.state import Advance, Authority

_MOST_PATHS = 200
_GROUNDS = {
    Authority.EXCEPTIONAL_OWNER_TRIGGER: "the agent's own change is a micro-fix, within an authorized round",
    Authority.ANU_HYGIENE: "the agent's own change only takes back artifacts",
    Authority.BASE_SYNC: "it has no change of its own, beyond what the base brings",
    Authority.CHAIR_APPROVED: "the chair approved it",
    Authority.NEW_WORK: "the follow-up was tracked as new work, and has finished",
}


def advanced(old: str | None, advance: Advance) -> Verdict:
    grounds = f"approved by {advance.by}" if advance.by else _GROUNDS[advance.authority]
    details = {"from": old, "to": advance.to, "authority": advance.authority}
    if advance.round:
        details["authorization"] = advance.round.authorization
    return Verdict(
        Kind.HEAD_ADVANCED,
        f"the accepted head moved to {advance.to[:8]} by {advance.authority}",
        head=advance.to,
        reasons=(Reason(advance.authority, grounds),),
        details=details,
    )


def conditions(move: Move, facts: HeadFacts, accepted: str, rejected: Rejection | None) -> list[Verdict]:
    """What holds against the PR's head."""
    verdicts = []
    if facts.pull and facts.push:
        details = _about(facts.push, facts.pull, accepted)
        if rejected and rejected.head == facts.push.head:
            details["note"] = rejected.note
        if isinstance(move, Refuse):
            verdicts.append(_unauthorized(move, facts.push, details))
        if isinstance(move, Diverge):
            verdicts.append(_diverged(move, facts.push, accepted, details))
    if facts.unwritable:
        verdicts.append(_stale(move.to if isinstance(move, Advance) else accepted, facts.unwritable))
    return verdicts


def _about(push: Push, pull: Pull, accepted: str) -> dict[str, Any]:
    lines = sum(change.lines or 0 for change in push.fix)
    details: dict[str, Any] = {"from": accepted, "to": push.head, "url": pull.url}
    details["rewritten"] = push.lineage != Lineage.DESCENDANT
    details["merges_base"] = push.merges_base
    details["take_back"] = [change.path for change in push.fix] if len(push.fix) <= _MOST_PATHS else []
    if push.fix:
        details["diffstat"] = f"{count(lines, 'line')} in {count(len(push.fix), 'file')}"
    if pull.compare_url:
        details["compare_url"] = f"{pull.compare_url}{accepted[:12]}...{push.head[:12]}"
    return details


def _unauthorized(refusal: Refuse, push: Push, details: dict[str, Any]) -> Verdict:
    faulted = list(dict.fromkeys(reason.path for reason in refusal.reasons))
    if all(faulted) and len(faulted) <= _MOST_PATHS:  # the rest of the push may stay
        details = details | {"take_back": faulted}
    return Verdict(
        Kind.HEAD_ADVANCE_UNAUTHORIZED,
        f"the push to {push.head[:8]} is not authorized",
        to=("agent",) if refusal.to_agent else ("chair",),
        head=push.head,
        reasons=refusal.reasons,
        details=details | hints.spared_by_always_expected(refusal.reasons),
        # The agent's try is for one head. The chair is asked once, however often the agent pushes meanwhile.
        subject=push.head if refusal.to_agent else "",
        parts=tuple(reason.path for reason in refusal.reasons if reason.path),
    )


def _diverged(diverge: Diverge, push: Push, accepted: str, details: dict[str, Any]) -> Verdict:
    unchanged = push.lineage == Lineage.REWRITTEN and not push.has_own_change
    if push.lineage == Lineage.ANCESTOR:
        reason = Reason("rewound", f"the branch was rewound from {accepted[:8]} to {push.head[:8]}")
    else:
        effect = "is unchanged, as after a clean rebase" if unchanged else "has changed"
        reason = Reason(
            "rewritten", f"{push.head[:8]} does not descend from {accepted[:8]}, and the PR's diff {effect}"
        )
    if diverge.would_pass_if_judged:
        details = details | hints.JUDGING_REWRITES
    is_rejected = "note" in details
    return Verdict(
        Kind.HEAD_DIVERGED,
        "the branch's history was rewritten",
        to=("agent",) if is_rejected else ("chair",),
        head=push.head,
        reasons=(reason,),
        details=details | {"diff_unchanged": unchanged},
        subject=push.head if is_rejected else "",
    )


def _stale(head: str, cause: str) -> Verdict:
    summary = f"{head[:8]} is authorized, but the handoff cannot be written"
    return Verdict(Kind.HANDOFF_STALE, summary, to=("chair",), head=head, reasons=(Reason("unwritable", cause),))
