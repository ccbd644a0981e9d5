"""What a bot says about itself in place of a review."""

import re

from anu_watcher.model.text import excerpt
from anu_watcher.reviewers.markdown import visible_text

_ALERT = re.compile(r"\[!(?:WARNING|NOTE|CAUTION|IMPORTANT)\]\s*")
_LIMIT = r"(?:quota|limits?|budget|credits)\b"
_SPENT = r"\b(?:reached|exceeded|exceeds|exhausted|hit|used up|out of|spent|larger than)\b"
_REFUSAL = re.compile(
    rf"^Sorry\b|{_SPENT}.{{0,60}}{_LIMIT}|{_LIMIT}.{{0,30}}{_SPENT}"
    r"|(?:unable|n.t able|not able|failed) to (?:\w+ ){0,2}review|(?:cannot|can.t|couldn.t|could not) (?:review|run)"
    r"|review (?:was |is )?(?:skipped|paused|failed)|skipp(?:ed|ing) (?:\w+ ){0,2}review|too (?:many files|large to)",
    re.I,
)
_AT_WORK = re.compile(r"review (?:is )?in progress|currently (?:processing|reviewing|analy[sz]ing)", re.I)
_SHUTDOWN = re.compile(r"sunset|shut ?down|has ended|discontinued|ceased|no longer (?:available|review)", re.I)
_OPENING = 400
_QUOTED = 300


def remark_in(body: str, is_review_object: bool) -> str | None:
    """An alert, or words of refusal or progress. A long comment that has such words is only talk."""
    text = visible_text(body)
    if _ALERT.match(text):
        return _quotable(text)
    if len(text) > _OPENING and not is_review_object:
        return None
    opening = text[:_OPENING]
    return _quotable(text) if _REFUSAL.search(opening) or _AT_WORK.search(opening) else None


def refusal_text(markdown: str) -> str:
    return _quotable(visible_text(markdown))


def is_progress(remark: str) -> bool:
    return bool(_AT_WORK.search(remark)) and not _REFUSAL.search(remark)


def is_shutdown(notice: str) -> bool:
    return bool(_SHUTDOWN.search(notice))


def _quotable(text: str) -> str:
    return excerpt(_ALERT.sub("", text), _QUOTED) or "It will not review for now."
