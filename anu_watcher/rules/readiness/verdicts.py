"""A pull request's two good endings, in words: ready, and closed."""

from collections.abc import Sequence

from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import excerpt
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.findings.verdicts import place_of
from anu_watcher.rules.readiness.proofs import Evidence, describe_review


def ready(evidence: Evidence, rulings: Sequence[str], unfixed: Sequence[Finding], sensitive: Sequence[str]) -> Verdict:
    """It also names what the chair may want to look at before merging."""
    pull = evidence.pull
    review = evidence.newest_review
    places = list(map(place_of, unfixed))
    reasons = [Reason("ready", f"the head is accepted and clean, and {describe_review(evidence)}")]
    if places:
        reasons.append(Reason("resolved_unfixed", f"resolved with no push to the file: {_listed(places)}"))
    if evidence.overruled_threads:
        threads = [f"{thread.reviewer} on {place_of(thread)}" for thread in evidence.overruled_threads]
        reasons.append(Reason("resolved_by_another", f"resolved by somebody other than its author: {_listed(threads)}"))
    if sensitive:
        reasons.append(Reason("sensitive_place", f"changed unattended: {_listed(sensitive)}"))
    reasons += (Reason("ruling", ruling) for ruling in rulings)
    return Verdict(
        Kind.READY_TO_MERGE,
        f"{pull.head[:8]} is ready to merge",
        to=("chair",),
        reasons=tuple(reasons),
        details={
            "reviewed_head": review and review.commit,
            "fixes_after_review": review and review.fixes_after,
            "resolved_unfixed": places,
            "sensitive_places": list(sensitive),
            "rulings": list(rulings),
            "url": pull.url,
            "merge": pull.merge_command,
        },
        subject=pull.head,
    )


def _listed(names: Sequence[str]) -> str:
    return excerpt(", ".join(names), 600)


def closed(pull: Pull, head_accepted: bool, objections: Sequence[Condition]) -> Verdict:
    """A merge that went around the rules is the chair's business too."""
    merged = pull.state == "merged"
    details = {"merged": merged, "url": pull.url}
    faults = [Reason("merged_over_condition", condition["now"]["summary"]) for condition in objections]
    if not head_accepted:
        faults.insert(0, Reason("merged_unaccepted", f"{pull.head[:8]} was not the accepted head"))
    if merged and faults:
        summary = "merged against the rules"
        return Verdict(Kind.PR_CLOSED, summary, ("collector", "chair"), pull.head, tuple(faults), details)
    reason = Reason(pull.state, f"the PR is {pull.state}")
    return Verdict(Kind.PR_CLOSED, pull.state, ("collector",), pull.head, (reason,), details)
