"""Rule 4's decision. `__init__.py` states it in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from anu_watcher.model.callback import EVIDENCE_FIELDS, Received
from anu_watcher.model.config import Recipient
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.location.facts import Checkout, LocationFacts
from anu_watcher.rules.location.state import LastCallback

_SUMMARIES = {
    Kind.WORKTREE_CONTEXT_MISMATCH: "the task is not in its worktree",
    Kind.EVIDENCE_NOT_DURABLE: "the evidence will not last",
    Kind.LOCATION_METADATA_MISSING: "the callback lacks location fields",
}
_RAN = {"finish_task_cwd": "it finished in", "goal_assertion_cwd": "its checks ran in"}


@dataclass(frozen=True)
class LocationOutcome:
    last: LastCallback | None
    objections: list[Verdict]
    acceptance: Verdict | None = None


def decide(facts: LocationFacts, last: LastCallback | None, is_authorized: bool = False) -> LocationOutcome:
    seen = list(checkout_faults(facts.worktree_now, facts.branch))
    claimed = _callback_faults(facts, last) if last else {}
    if last and claimed and is_authorized and _may_finish_again(last):
        last = replace(last, sent_back=last.received.id)

    objections = []
    for kind in _SUMMARIES:
        also = seen if kind == Kind.WORKTREE_CONTEXT_MISMATCH else []
        if last and kind in claimed:
            objections.append(_answer(_objection(kind, [*claimed[kind], *also]), last))
        elif also:
            objections.append(_objection(kind, also))
    if objections or not last or last.accepted:
        return LocationOutcome(last, objections)
    last = LastCallback(last.received, accepted=True)
    return LocationOutcome(
        last, [], _acceptance(last, "its callback came from its worktree, and its evidence is durable")
    )


def _may_finish_again(last: LastCallback) -> bool:
    """A failure is the chair's to hear of at once, whatever else is wrong with its callback."""
    return not last.accepted and not last.has_failed and last.sent_back is None


def overrule(outcome: LocationOutcome) -> LocationOutcome:
    """For when the chair has set every objection aside."""
    if not outcome.last or outcome.last.accepted:
        return outcome
    last = LastCallback(outcome.last.received, accepted=True)
    return LocationOutcome(last, outcome.objections, _acceptance(last, "the chair accepted its callback as it is"))


def checkout_faults(checkout: Checkout | None, branch: str | None) -> Iterator[Reason]:
    """A worktree exists, is the top of a git checkout, and is on its branch."""
    if not checkout:
        return
    if not checkout.exists:
        yield Reason("worktree_missing", f"{checkout.path} does not exist")
    elif not checkout.is_top:
        yield Reason("not_worktree_top", f"{checkout.path} is not the top of a git worktree")
    elif branch and checkout.branch != branch:
        yield Reason("wrong_branch", f"{checkout.path} is on {checkout.branch or 'no branch'}, not {branch}")


def _callback_faults(facts: LocationFacts, last: LastCallback) -> dict[Kind, list[Reason]]:
    faults = {
        Kind.WORKTREE_CONTEXT_MISMATCH: [] if last.accepted else list(_context_faults(facts, last.received)),
        Kind.EVIDENCE_NOT_DURABLE: list(_evidence_faults(facts)),
        Kind.LOCATION_METADATA_MISSING: [
            Reason("missing_field", f"{name} is absent", name) for name in last.received.missing
        ],
    }
    return {kind: reasons for kind, reasons in faults.items() if reasons}


def _context_faults(facts: LocationFacts, received: Received) -> Iterator[Reason]:
    """Holds a callback to its own `target_worktree`, and to the handoff's worktree and branch when there is one."""
    callback = received.callback
    target = facts.paths.get("target_worktree", facts.worktree)
    branch = facts.branch or callback.git_branch
    for field, ran_in in _RAN.items():
        if target and facts.paths.get(field, target) != target:
            yield Reason(field, f"{ran_in} {facts.paths[field]}, not in the worktree {target}")
    if facts.worktree and target != facts.worktree:
        yield Reason("target_worktree", f"it names {target}, but the handoff's worktree is {facts.worktree}")
    if callback.git_branch not in (None, branch):
        yield Reason("git_branch", f"it names {callback.git_branch}, but the handoff's branch is {branch}")
    yield from checkout_faults(facts.finished_in, branch)
    if facts.head_on_branch is False:
        yield Reason("git_head", f"{callback.git_head} is not on {branch}")


def _evidence_faults(facts: LocationFacts) -> Iterator[Reason]:
    for field in EVIDENCE_FIELDS:
        path = facts.paths.get(field)
        if not path:
            continue
        if roots := [root for root in facts.volatile_roots if _is_under(path, root)]:
            yield Reason("volatile", f"{field} {path} is under {roots[0]}", path)
        elif field in facts.absent:
            yield Reason("missing", f"{field} {path} does not exist", path)
        elif field in facts.uncommitted:
            yield Reason("in_worktree", f"{field} {path} is not committed, and would go with the worktree", path)


def _is_under(path: str, folder: str) -> bool:
    """Both are resolved."""
    return f"{path}/".startswith(folder.removesuffix("/") + "/")


def _objection(kind: Kind, reasons: list[Reason]) -> Verdict:
    distinct = tuple(dict.fromkeys(reasons))
    parts = tuple(f"{reason.code} {reason.path}" for reason in distinct)
    return Verdict(kind, _SUMMARIES[kind], to=("collector",), reasons=distinct, parts=parts)


def _answer(objection: Verdict, last: LastCallback) -> Verdict:
    """Makes an objection the answer to this callback, so that each new one gets an answer of its own."""
    received = last.received
    details = _details(received)
    if objection.kind == Kind.LOCATION_METADATA_MISSING:
        details["fields"] = list(received.missing)
    parts = (*objection.parts, received.id)
    return replace(objection, to=_recipients(last), head=received.callback.git_head, details=details, parts=parts)


def _acceptance(last: LastCallback, grounds: str) -> Verdict:
    callback = last.received.callback
    return Verdict(
        Kind.CALLBACK_ACCEPTED,
        "the task failed" if last.has_failed else "the task finished",
        to=_recipients(last),
        head=callback.git_head,
        reasons=(Reason(callback.outcome, grounds),),
        details=_details(last.received),
    )


def _recipients(last: LastCallback) -> tuple[Recipient, ...]:
    if last.sent_back == last.received.id:
        return ("collector", "agent")
    if last.sent_back or last.has_failed:
        return ("collector", "chair")
    return ("collector",)


def _details(received: Received) -> dict[str, Any]:
    return {"callback": received.file, "outcome": received.callback.outcome}
