"""Tells what a bot's review or comment is: a verdict, findings, a notice, word of progress, or just talk."""

import re
from dataclasses import dataclass
from functools import lru_cache

from anu_watcher.model.text import excerpt
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.bots import FORMATS, Format
from anu_watcher.reviewers.labels import Label, rank
from anu_watcher.reviewers.markdown import visible_text
from anu_watcher.reviewers.review_body import Contents, Embedded, read_contents

_ALERT = re.compile(r"\[!(?:WARNING|NOTE|CAUTION|IMPORTANT)\]\s*")
_REVIEW_HEADING = re.compile(r"code review|pull request overview|actionable comments posted \d+")
_LIMIT = r"(?:quota|limits?|budget|credits)\b"
_SPENT = r"\b(?:reached|exceeded|exhausted|hit|used up|out of|spent)\b"
_REFUSAL = re.compile(
    rf"{_SPENT}.{{0,60}}{_LIMIT}|{_LIMIT}.{{0,30}}{_SPENT}"
    r"|(?:unable|n.t able|not able|failed) to (?:\w+ ){0,2}review|(?:cannot|can.t|couldn.t|could not) (?:review|run)"
    r"|review (?:was |is )?(?:skipped|paused|failed)|skipp(?:ed|ing) (?:\w+ ){0,2}review|too many files",
    re.I,
)
_AT_WORK = re.compile(r"review (?:is )?in progress|(?:currently|is) (?:processing|reviewing|analy[sz]ing)", re.I)
_SHUTDOWN = re.compile(r"sunset|shut ?down|has ended|discontinued|ceased|no longer (?:available|review)", re.I)
_LONGEST_PLAIN_NOTICE = 400


@dataclass(frozen=True)
class Post:
    findings: tuple[Embedded, ...] = ()
    is_review: bool = False  # a review object that is a verdict on its commit
    is_other_work: bool = False  # of the same account, such as its coding agent
    reviewed: str | None = None  # the commit that it says it has reviewed
    at_work: bool = False
    notice: str | None = None
    is_summary: bool = False  # the bot edits it in place

    # What it says about findings, to be held against those that were read:
    announced: int = 0  # in threads or in its body
    announced_in_body: int = 0
    has_findings: bool = False
    stray_labels: tuple[Label, ...] = ()

    @property
    def read_in_sections(self) -> int:
        sections = [found.section for found in self.findings if found.section]
        return sum(section.is_actionable and not section.lists_threads for section in sections)

    @property
    def is_shutdown(self) -> bool:
        return bool(_SHUTDOWN.search(self.notice or ""))


@lru_cache(maxsize=128)
def read_post(body: str, format_name: str, is_review_object: bool) -> Post:
    form = FORMATS[format_name]
    contents = read_contents(body, form)
    progress = form.read_progress(body)
    is_summary = bool(form.summary_mark.search(body)) and not is_review_object
    is_talk = not (is_review_object or is_summary or progress.reviewed or _has_review_mark(body, form))
    findings = [found for found in contents.findings if _counts(found, format_name, is_talk)]
    actionable = [section for section in contents.sections if section.is_actionable]
    announced = max(
        [*_announcements(contents, form), *(section.count for section in actionable if section.lists_threads)],
        default=0,
    )
    announced_in_body = sum(section.count for section in actionable if not section.lists_threads)
    has_findings = progress.has_findings or any(form.has_findings.search(line) for line in contents.lines)

    is_substantial = bool(findings or announced or announced_in_body or has_findings or progress.reviewed)
    remark = "" if is_substantial else _remark(body, contents)
    at_work = progress.at_work or bool(_AT_WORK.search(remark) and not _REFUSAL.search(remark))
    notice = None
    if progress.refusal is not None:
        notice = _ALERT.sub("", visible_text(progress.refusal)) or "It will not review for now."
    elif remark and not at_work:
        notice = _ALERT.sub("", remark)

    is_own_work = bool(form.review_mark.search(body)) and not form.other_work.search(body)
    return Post(
        findings=tuple(findings),
        is_review=is_review_object and is_own_work and bool(body.strip()) and notice is None and not at_work,
        is_other_work=bool(body.strip()) and not is_own_work,
        reviewed=progress.reviewed,
        at_work=at_work,
        notice=None if notice is None else excerpt(notice, 300),
        is_summary=is_summary,
        announced=announced,
        announced_in_body=announced_in_body,
        has_findings=has_findings,
        stray_labels=_stray_labels(contents, is_talk, lists_resolved=is_summary and bool(form.resolved.search(body))),
    )


def _has_review_mark(body: str, form: Format) -> bool:
    mark = form.review_mark.search(body)
    return bool(mark and mark[0]) or bool(form.security.search(body))


def _counts(found: Embedded, format_name: str, is_talk: bool) -> bool:
    """A bot's answer may cite a place, and its nitpicks ask for nothing. A grave label counts wherever it stands."""
    is_aside = found.section is not None and not found.section.is_actionable
    if not is_aside and not is_talk:
        return True
    reading = formats.read(found.text, format_name)
    if reading.security or reading.unknown_label:
        return True
    return rank(reading.severity) <= rank("high" if is_aside else "low")


def _stray_labels(contents: Contents, is_talk: bool, lists_resolved: bool) -> tuple[Label, ...]:
    """A summary keeps the labels of findings that are over, and then only its count of open ones tells."""
    if lists_resolved:
        return ()
    return tuple(label for label in contents.stray_labels if not (is_talk and label.in_prose))


def _announcements(contents: Contents, form: Format) -> list[int]:
    return [sum(int(number[:9]) for number in form.announces.findall(line)) for line in contents.lines]


def _remark(body: str, contents: Contents) -> str:
    """What a bot said about itself in place of a review, or nothing."""
    if any(_REVIEW_HEADING.fullmatch(line) for line in contents.lines):
        return ""
    text = visible_text(body)
    if _ALERT.match(text):
        return text
    is_about_itself = _REFUSAL.search(text[:_LONGEST_PLAIN_NOTICE]) or _AT_WORK.search(text[:_LONGEST_PLAIN_NOTICE])
    return text if is_about_itself and len(text) < _LONGEST_PLAIN_NOTICE else ""
