"""Rule 2, REMEDIATION_HEAD_ADVANCE_POLICY: the accepted head moves only on proof, or on the chair's authority.

Commit names and messages authorize nothing, since anyone can write them.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from anu_watcher.model.change import Change
from anu_watcher.model.memory import Authority, Memory, Round, Step
from anu_watcher.model.paths import matching
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules import rounds
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.rounds import Allowance


@dataclass(frozen=True)
class Push:
    """From the accepted head to a descendant. `own` leaves out what a clean merge of the base brings."""

    own: Sequence[Change]
    merges_base: bool
    flagged_before: Collection[str]  # by Rule 3
    pr_diff: Mapping[str, Change]
    undoes_a_leak: bool = False  # an artifact came and went between the two heads


def proof(push: Push) -> Authority | None:
    """The authorities that need nobody's word."""
    if not push.own:
        return "BASE_SYNC" if push.merges_base else "ANU_HYGIENE" if push.undoes_a_leak else None
    taken_back = all(change.path in push.flagged_before and change.path not in push.pr_diff for change in push.own)
    return "ANU_HYGIENE" if taken_back else None


def round_for_push(allowance: Allowance, accepted: str, max_fix_lines: int) -> Round | Reason:
    """Pushes share the open round until the next order, so that it does not matter when a poll happens."""
    if current := allowance.open_round:
        return current
    if grant := allowance.for_new_round:
        return Round(grant.id, accepted, max_fix_lines)
    if allowance.live:
        return Reason("rounds_exhausted", "the authorization has no round left")
    return Reason("no_authorization", "there is no live authorization")


def the_fix(own: Iterable[Change], pr_diff: Mapping[str, Change], hygiene: Hygiene) -> list[Change]:
    """Leaves out artifacts, which are Rule 3's, and stray paths that are put back as the base has them."""

    def left_out(change: Change) -> bool:
        if hygiene.is_allowed_report(change.path):
            return True
        in_pr = pr_diff.get(change.path)
        if not in_pr and not matching(hygiene.scope.expected, change.path):
            return True
        if in_pr and in_pr.deleted and matching(hygiene.scope.forbidden, change.path):
            return False
        is_new = in_pr.added if in_pr else change.deleted
        return not hygiene.scope.artifact_pr and bool(hygiene.artifact_pattern(change.path, is_new))

    return [change for change in own if not left_out(change)]


def not_allowed(reasons: Iterable[Reason], current: Round) -> list[Reason]:
    """Drops what the chair allowed by approving a finding. A secret's value is never allowed."""
    grows = any(code == "scope" for code, _ in current.allowed)

    def allowed(reason: Reason) -> bool:
        if reason.detail.startswith("BLOCKING"):
            return False
        return (reason.code, reason.path) in current.allowed or (
            grows and reason.code in ("scope", "outside_expected_files")
        )

    return [reason for reason in reasons if not allowed(reason)]


def pusher_reasons(pushers: Collection[str] | None, allowed: Collection[str]) -> list[Reason]:
    if pushers is None:
        return [Reason("pusher_unknown", "the authorization names its pushers, and who pushed cannot be told")]
    return [Reason("pusher", f"{login} is not among the pushers") for login in sorted(pushers) if login not in allowed]


def take(memory: Memory, step: Step) -> None:
    """Makes a step part of the history."""
    memory.steps.append(step)
    memory.head_was_pushed = step.is_advance
    memory.approved_heads.pop(step.new, None)
    current = memory.rounds.current
    if step.round:
        if step.opens_round:
            rounds.begin(memory.rounds, step.round)
        memory.rounds.current = replace(step.round, answered=True)
    elif current and step.authority not in ("BASE_SYNC", "ANU_HYGIENE"):
        # What the chair accepted must not count against the agent's round.
        memory.rounds.current = None if current.answered else replace(current, start=step.new)


def advanced(step: Step) -> Verdict:
    basis = f"approved by {step.by}" if step.by else _PROOFS[step.authority]
    return Verdict(
        Kind.HEAD_ADVANCED,
        f"the accepted head moved to {step.new[:8]} by {step.authority}",
        head=step.new,
        reasons=(Reason(step.authority, basis),),
        details={"from": step.old, "to": step.new, "authority": step.authority}
        | ({"authorization": step.round.authorization} if step.round else {}),
    )


_PROOFS = {
    "EXCEPTIONAL_OWNER_TRIGGER": "the agent's own change is a micro-fix, within an authorized round",
    "ANU_HYGIENE": "the agent's own change only takes back artifacts",
    "BASE_SYNC": "it is a clean merge of the base, with no change of its own",
}


def unauthorized(accepted: str, head: str, reasons: Sequence[Reason]) -> Verdict:
    return Verdict(
        Kind.HEAD_ADVANCE_UNAUTHORIZED,
        f"the push to {head[:8]} is not authorized",
        to=("chair",),
        head=head,
        reasons=tuple(reasons),
        details={"from": accepted, "to": head},
        parts=tuple(reason.path for reason in reasons if reason.path),
    )


def diverged(accepted: str, head: str, rewound: bool, diff_unchanged: bool) -> Verdict:
    if rewound:
        reason = Reason("rewound", f"the branch was rewound from {accepted[:8]} to {head[:8]}")
    else:
        effect = "is unchanged, as after a clean rebase" if diff_unchanged else "has changed"
        reason = Reason("rewritten", f"{head[:8]} does not descend from {accepted[:8]}, and the PR's diff {effect}")
    return Verdict(
        Kind.HEAD_DIVERGED,
        "the branch's history was rewritten",
        to=("chair",),
        head=head,
        reasons=(reason,),
        details={"from": accepted, "to": head, "diff_unchanged": diff_unchanged},
    )


def stale(head: str, cause: str) -> Verdict:
    return Verdict(
        Kind.HANDOFF_STALE,
        f"{head[:8]} is authorized, but the handoff cannot be written",
        to=("chair",),
        head=head,
        reasons=(Reason("unwritable", cause),),
    )
