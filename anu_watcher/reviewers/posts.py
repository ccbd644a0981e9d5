"""Tells what a bot's review or comment is: a verdict, findings, a notice, word of progress, or just talk."""

import re
from dataclasses import dataclass
from functools import lru_cache

from anu_watcher.reviewers import formats, notices
from anu_watcher.reviewers.bots import FORMATS, Format
from anu_watcher.reviewers.labels import Label, rank
from anu_watcher.reviewers.review_body import Contents, Embedded, read_contents

_REVIEW_HEADING = re.compile(r"code review|pull request overview|actionable comments posted \d+|.*no issues found.*")


@dataclass(frozen=True)
class Claims:
    """What a post says about findings, to be held against those that were read."""

    total: int = 0  # in threads or in its body
    threadless: int = 0
    has_some: bool = False
    titles: tuple[str, ...] = ()  # of the open findings that it lists
    stray_labels: tuple[Label, ...] = ()


@dataclass(frozen=True)
class Post:
    findings: tuple[Embedded, ...] = ()
    claims: Claims = Claims()
    is_review: bool = False  # a review object that is a verdict on its commit
    is_other_work: bool = False  # of the same account, such as its coding agent
    is_summary: bool = False  # the bot edits it in place
    reviewed: str | None = None  # the commit that it says it has reviewed
    at_work: bool = False
    notice: str | None = None

    @property
    def threadless_read(self) -> int:
        """How many of the findings that `claims.threadless` counts were read."""
        sections = [found.section for found in self.findings if found.section]
        return sum(section.is_actionable and not section.lists_threads for section in sections)


@lru_cache(maxsize=128)
def read_post(body: str, format_name: str, is_review_object: bool) -> Post:
    if not body.strip():
        return Post()  # a bot's reply in a thread arrives as a review with no body
    form = FORMATS[format_name]
    contents = read_contents(body, form)
    progress = form.read_progress(body)
    is_summary = not is_review_object and bool(form.summary_mark.search(body))
    is_talk = not (is_review_object or is_summary or progress.reviewed or _is_marked_as_review(body, form))
    findings = tuple(found for found in contents.findings if _counts(found, format_name, is_talk))
    lists_resolved = is_summary and bool(form.resolved.search(body))
    claims = _claims(contents, form, progress.has_findings, is_talk, lists_resolved)

    at_work = progress.at_work
    notice = None
    if progress.refusal is not None:
        notice = notices.refusal_text(progress.refusal)
    elif not (findings or claims.total or claims.has_some or progress.reviewed or _has_review_headings(contents)):
        notice = notices.remark_in(body, is_review_object)
        if notice and notices.is_progress(notice):
            at_work = True
            notice = None

    is_other_work = not form.review_mark.search(body) or bool(form.other_work.search(body))
    return Post(
        findings=findings,
        claims=claims,
        is_review=is_review_object and not (is_other_work or notice or at_work),
        is_other_work=is_other_work,
        is_summary=is_summary,
        reviewed=progress.reviewed,
        at_work=at_work,
        notice=notice,
    )


def _is_marked_as_review(body: str, form: Format) -> bool:
    mark = form.review_mark.search(body)
    return bool(mark and mark[0]) or bool(form.security.search(body))


def _has_review_headings(contents: Contents) -> bool:
    return bool(contents.sections) or any(map(_REVIEW_HEADING.fullmatch, contents.lines))


def _counts(found: Embedded, format_name: str, is_talk: bool) -> bool:
    """A bot's answer may cite a place, and its nitpicks ask for nothing. A grave label counts wherever it stands."""
    is_aside = found.section is not None and not found.section.is_actionable
    if not is_aside and not is_talk:
        return True
    reading = formats.read(found.text, format_name)
    if reading.security or reading.unknown_label:
        return True
    mildest = "high" if is_aside else "low"
    return rank(reading.severity) <= rank(mildest)


def _claims(contents: Contents, form: Format, has_some: bool, is_talk: bool, lists_resolved: bool) -> Claims:
    sections = [section for section in contents.sections if section.is_actionable]
    totals = [sum(int(number[:9]) for number in form.announces.findall(line)) for line in contents.lines]
    labels = contents.stray_labels
    if is_talk:
        labels = [label for label in labels if not label.in_prose]
    else:
        totals += (section.count for section in sections if section.lists_threads)
    if lists_resolved:
        labels = []  # it keeps the labels of findings that are over, so only its count and titles tell
    titles = filter(None, map(form.listed_title.match, contents.fold_summaries))
    return Claims(
        total=max(totals, default=0),
        threadless=sum(section.count for section in sections if not section.lists_threads),
        has_some=has_some or any(map(form.has_findings.search, contents.lines)),
        titles=tuple(title[1].strip() for title in titles),
        stray_labels=tuple(labels),
    )
