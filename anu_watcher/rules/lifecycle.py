"""When a task is ready, stalled or closed."""

from collections.abc import Collection, Sequence

from anu_watcher.model.config import ReadySettings
from anu_watcher.model.memory import Step
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Verdict


def reviewed_head(steps: Sequence[Step], reviewed: Collection[str]) -> str | None:
    """The accepted head, or the nearest ancestor joined to it by recorded steps, that a review covers."""
    for step in reversed(steps):
        if step.new in reviewed:
            return step.new
        if not step.forward:
            break
    return None


def waiting_for(pull: Pull, accepted: str | None, reviewed: str | None, settings: ReadySettings) -> list[str]:
    """What holds back readiness, besides open conditions."""
    if not accepted:
        return ["the PR to leave draft" if pull.draft else "the head to be pinned"]
    checks = pull.checks
    waits = {
        f"the accepted head {accepted[:8]} to be the PR's": pull.head != accepted,
        "the PR to leave draft": pull.draft,
        "a review": settings.require_review and not reviewed,
        f"{count(len(pull.other_threads), 'thread')} of others to be resolved": bool(pull.other_threads),
        "checks to pass": bool(
            settings.require_checks and checks and (checks.failed or checks.pending or not checks.passed)
        ),
    }
    return [what for what, holds in waits.items() if holds]


def ready(pull: Pull, reviewed: str | None, rulings: Sequence[str]) -> Verdict:
    review = f"the review covers {reviewed[:8]}" if reviewed else "no review is required"
    return Verdict(
        Kind.READY_TO_MERGE,
        f"{pull.head[:8]} is ready to merge",
        to=("chair",),
        reasons=(
            Reason("ready", f"the head is accepted and clean, and {review}"),
            *(Reason("ruling", r) for r in rulings),
        ),
        details={"reviewed_head": reviewed, "rulings": list(rulings), "url": pull.url},
        subject=pull.head,
    )


def stalled(what: str, minutes: float, notices: Sequence[str] = ()) -> Verdict:
    if notices:
        summary, reasons = "the reviewer did not review", [Reason("review_notice", notice) for notice in notices]
    elif what == "review":
        summary, reasons = "no review has come", [Reason("no_review", f"none for {minutes:g} minutes")]
    else:
        summary, reasons = (
            "the agent has not answered",
            [Reason("no_answer", f"its order is still open after {minutes:g} minutes")],
        )
    return Verdict(Kind.STALLED, summary, ("chair",), reasons=tuple(reasons), subject=what)


def closed(pull: Pull, head_accepted: bool, open_summaries: Sequence[str]) -> Verdict:
    """A merge that went around the rules is the chair's business too."""
    merged = pull.state == "merged"
    faults = [Reason("merged_unaccepted", f"{pull.head[:8]} was not the accepted head")] * (
        merged and not head_accepted
    )
    faults += [Reason("merged_over_condition", summary) for summary in open_summaries if merged]
    return Verdict(
        Kind.PR_CLOSED,
        "merged against the rules" if faults else "merged" if merged else "closed",
        to=("collector", "chair") if faults else ("collector",),
        head=pull.head,
        reasons=tuple(faults) or (Reason(pull.state, f"the PR is {pull.state}"),),
        details={"merged": merged, "url": pull.url},
    )
