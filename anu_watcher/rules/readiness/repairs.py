"""What the agent can mend without a finding: failing checks, a conflict, and work that it did not push."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from anu_watcher.model.callback import Received
from anu_watcher.model.config import ReadySettings
from anu_watcher.model.pull import FailedCheck, Pull
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import count, excerpt
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.authorization.rounds import Allowance, Demand, Rounds
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.rules.readiness.facts import AgentFacts
from anu_watcher.rules.readiness.state import ReadinessState, Repair

_MAX_CHECKS = 20
_QUOTED_OUTPUT = 4000


@dataclass(frozen=True)
class RepairsOutcome:
    repairs: dict[str, Repair]
    rounds: Rounds
    verdicts: list[Verdict]


def needed(pull: Pull, accepted: str | None, conflicts: Sequence[str], settings: ReadySettings) -> list[Verdict]:
    """They are addressed to nobody yet. A head that is not accepted needs none, since it may well be taken back."""
    if pull.head != accepted:
        return []
    verdicts = []
    if conflicts:
        verdicts.append(_conflict(pull, conflicts))
    if settings.require_checks and pull.checks and pull.checks.failed:
        verdicts.append(_failing(pull, pull.checks.failed))
    return verdicts


def order(
    needs: Sequence[Verdict], earlier: Mapping[str, Repair], allowance: Allowance, dismissed: Collection[str]
) -> RepairsOutcome:
    """Each goes to the agent if a round pays for it, and otherwise to the chair."""
    repairs = {kind: replace(repair, ended=True) for kind, repair in earlier.items()}
    verdicts = []
    for need in needs:
        repair = earlier.get(need.kind)
        if not repair or repair.head != need.subject:
            repair = Repair(need.subject)
        is_ordered = not repair.ended and allowance.covers(repair.ordered_under)
        if not is_ordered and need.kind not in dismissed:
            repair, allowance = _fund(repair, allowance)
        repairs[need.kind] = repair
        verdicts.append(_addressed(need, repair, allowance))
    return RepairsOutcome(repairs, allowance.rounds, verdicts)


def rounds_after(outcome: RepairsOutcome, is_at_accepted_head: bool) -> Rounds:
    """An approval's round lasts while a repair is ordered, or a push is still to be judged."""
    is_ordered = any(repair.ordered_under and not repair.ended for repair in outcome.repairs.values())
    if is_ordered or not is_at_accepted_head:
        return outcome.rounds
    return outcome.rounds.without_spent_approval()


def _fund(repair: Repair, allowance: Allowance) -> tuple[Repair, Allowance]:
    demand = Demand(
        repair.head,
        heads=frozenset([repair.head]),
        new_items=1,
        outstanding_items=sum(not finding.pushed for finding in allowance.rounds.ordered),
        is_repeat=repair.ended,
        is_approved=repair.approved,
    )
    rounds = allowance.fund(demand)
    if not rounds or not rounds.current:
        return replace(repair, ordered_under=None), allowance
    return Repair(repair.head, rounds.current.authorization), replace(allowance, rounds=rounds)


def _addressed(need: Verdict, repair: Repair, allowance: Allowance) -> Verdict:
    if repair.ordered_under:
        return replace(need, to=("agent",))
    code = Code.ROUNDS_EXHAUSTED if allowance.live else Code.NO_AUTHORIZATION
    return replace(need, to=("chair",), reasons=(*need.reasons, Reason(code, "no round pays for an order to mend it")))


def _conflict(pull: Pull, paths: Sequence[str]) -> Verdict:
    return Verdict(
        Kind.MERGE_CONFLICT,
        f"the PR conflicts with {pull.base_branch}",
        reasons=(Reason("conflict", f"merging {pull.base_branch} conflicts in {excerpt(', '.join(paths), 400)}"),),
        details={"base_branch": pull.base_branch, "paths": list(paths), "url": pull.url},
        subject=pull.head,
    )


def _failing(pull: Pull, failed: Sequence[FailedCheck]) -> Verdict:
    shown = failed[:_MAX_CHECKS]
    checks = [{"name": each.name, "url": each.url, "quoted_output": each.output[:_QUOTED_OUTPUT]} for each in shown]
    return Verdict(
        Kind.CHECKS_FAILING,
        f"{count(len(failed), 'check')} failed on {pull.head[:8]}",
        reasons=tuple(Reason("check_failed", f"{each.name} failed {each.url or ''}".strip()) for each in shown),
        details={"checks": checks, "url": pull.url},
        subject=pull.head,
    )


def finish_to_check(callbacks: Iterable[LastCallback], pull: Pull | None) -> Received | None:
    """The chain's newest callback, if it is a success that names a commit. A PR that was given up owes nothing."""
    last = max(callbacks, key=lambda each: each.received.written_at, default=None)
    if not last or last.has_failed or not last.received.callback.git_head:
        return None
    return None if pull and pull.state == "closed" else last.received


def noting_delivery(facts: AgentFacts, state: ReadinessState) -> ReadinessState:
    """For a PR at its accepted head. Work that was seen there stays delivered, even after a rebase."""
    if facts.finish and facts.finish_is_pushed:
        return replace(state, delivered_callback=facts.finish.id)
    return state


def unpushed(
    facts: AgentFacts, state: ReadinessState, misplaced: Sequence[Condition], is_authorized: bool, is_merged: bool
) -> tuple[ReadinessState, list[Verdict]]:
    """A task that finished at a commit which the PR lacks goes to the agent once, and then to the chair.

    `misplaced` are Rule 4's objections. A callback among them has had its answer.
    """
    finish = facts.finish
    if not finish or any(finish.id in condition["parts"] for condition in misplaced):
        return state, []
    if facts.finish_is_pushed:
        return replace(state, sent_back_callback=None), []
    if is_authorized and not state.sent_back_callback:
        state = replace(state, sent_back_callback=finish.id)
    return state, [_not_pushed(finish, state.sent_back_callback == finish.id, is_merged)]


def _not_pushed(finish: Received, to_agent: bool, is_merged: bool) -> Verdict:
    head = finish.callback.git_head or ""
    where = "was not in the PR when it was merged" if is_merged else "is not on the task's branch at the remote"
    return Verdict(
        Kind.WORK_NOT_PUSHED,
        "the task finished with work that is not in the PR",
        to=("collector", "agent") if to_agent else ("collector", "chair"),
        head=head,
        reasons=(Reason("not_pushed", f"its callback names {head[:8]}, which {where}"),),
        details={"callback": finish.file, "merged": is_merged},
        parts=(finish.id,),
    )
