"""Rule 1's answers, in words."""

from collections.abc import Sequence
from typing import Any

from anu_watcher.model.config import Recipient
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import UnreadReview
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import count, excerpt
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.authorization import hints
from anu_watcher.rules.authorization.waivers import Waiver
from anu_watcher.rules.findings.state import Case


def place_of(finding: Finding) -> str:
    line = f":{finding.lines[1]}" if finding.lines else ""
    return excerpt(finding.path) + line


def details_of(finding: Finding) -> dict[str, Any]:
    return {
        "finding_id": finding.id,
        "origin": finding.origin,
        "reviewer": finding.reviewer,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.lines[1] if finding.lines else None,
        "url": finding.url,
        "quoted_reviewer_text": finding.body,
        "replies": [{"author": reply.author, "text": reply.body} for reply in finding.replies],
        "resolve": finding.resolve_command,
    }


def for_chair(case: Case, reasons: Sequence[Reason]) -> Verdict:
    return Verdict(
        Kind.CHAIR_REQUIRED,
        f"the finding on {place_of(case.finding)} needs the chair",
        to=("chair",),
        reasons=tuple(dict.fromkeys(reasons)),
        details=_details(case) | hints.spared_by_always_expected(reasons),
        subject=case.finding.key,
        parts=tuple(dict.fromkeys(Waiver.of(reason).label for reason in reasons)),
    )


def micro_fix(case: Case) -> Verdict:
    if case.approved is None:
        reason = Reason("micro_fix", "it is in an expected file, and nothing in it needs the chair")
    else:
        codes = dict.fromkeys(label.split()[0] for label in case.approved)
        reason = Reason("approved", f"the chair approved the fix, and allowed: {', '.join(codes) or 'nothing more'}")
    return Verdict(
        Kind.EXPECTED_FILES_MICRO_FIX,
        f"the finding on {place_of(case.finding)} is a micro-fix",
        to=_recipients(case),
        reasons=(reason,),
        details=_details(case),
        subject=case.finding.key,
    )


def _recipients(case: Case) -> tuple[Recipient, ...]:
    if case.ordered_under:
        return ("agent",)
    if case.addressed:
        return ()  # only its thread is left to resolve
    return ("chair",)


def _details(case: Case) -> dict[str, Any]:
    details = details_of(case.finding) | {"addressed": case.addressed}
    if case.gone:
        details["origin"] = "deleted"
    return details


def not_fixed(high: Sequence[Finding]) -> Verdict:
    """One question for all the HIGH findings that were resolved with no push to their files."""
    reasons = (
        Reason("not_fixed", f"the finding on {place_of(finding)} was resolved, and no push has touched that file")
        for finding in high
    )
    return Verdict(
        Kind.CHAIR_REQUIRED,
        f"{count(len(high), 'HIGH finding')} resolved without a fix",
        to=("chair",),
        reasons=tuple(reasons),
        details={"findings": list(map(details_of, high))},
        parts=tuple(finding.key for finding in high),
    )


def unread(review: UnreadReview) -> Verdict:
    return Verdict(
        Kind.CHAIR_REQUIRED,
        f"a review by {review.reviewer} could not be read whole",
        to=("chair",),
        reasons=(Reason(Code.UNREAD_REVIEW, review.cause),),
        details={"reviewer": review.reviewer, "url": review.url},
        subject=review.id,
        parts=(review.cause,),
    )
