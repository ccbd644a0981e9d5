"""Which head a review covers, and whose verdict is still due."""

from collections.abc import Mapping, Sequence

from anu_watcher.model.findings_file import FindingsFile
from anu_watcher.model.pull import Notice, Pull
from anu_watcher.rules.head.state import Step
from anu_watcher.rules.readiness.facts import Coverage, ReadinessFacts
from anu_watcher.rules.readiness.state import FileReview

FILE_REVIEWER = "a findings file"
TRIED_BETWEEN_POLLS = 3  # a review of a push that no poll saw counts too, if it is among its reviewer's newest


def reviewable(steps: Sequence[Step]) -> Sequence[Step]:
    """The steps to whose heads a review still speaks: back to the pin, or to the last rewrite."""
    breaks = (index for index in reversed(range(len(steps))) if not steps[index].carries_review)
    return steps[next(breaks, 0) :]


def count_fixes(steps: Sequence[Step]) -> int:
    return sum(step.authority.changes_the_work for step in steps)


def at_accepted_head(reviewer: str, commits: Sequence[str], steps: Sequence[Step]) -> Coverage | None:
    """The newest accepted head among the commits that the reviewer has reviewed."""
    prefixes = tuple(commits)
    for index in reversed(range(len(steps))):
        if steps[index].new.startswith(prefixes):
            return Coverage(reviewer, steps[index].new, count_fixes(steps[index + 1 :]))
    return None


def review_in_file(file: FindingsFile, old: FileReview, has_news: bool, pushed_by: Mapping[str, float]) -> FileReview:
    """It covers the head that it names, or else the last one that was surely pushed before it was written."""
    resolved = sum(bool(entry.resolved) for entry in file.findings)
    is_untouched = file.version == old.version or file.written_at == old.written_at
    is_ticked_off = bool(old.version) and resolved > old.resolved and not has_news
    if file.head_sha and not (is_untouched and old.version):
        head = file.head_sha
    elif is_untouched or is_ticked_off:
        head = old.head
    else:
        earlier = (sha for sha, moment in reversed(list(pushed_by.items())) if moment <= file.written_at)
        head = next(earlier, old.head)
    return FileReview(file.version, resolved, file.written_at, head)


def still_due(pull: Pull, facts: ReadinessFacts) -> list[str]:
    """The reviewers whose verdict on the present work is to come."""
    up_to_date = {each.reviewer for each in facts.coverage if not each.fixes_after} - set(pull.half_done_reviewers)
    shut_down = {notice.reviewer for notice in pull.notices if notice.is_shutdown}
    return sorted({*pull.awaited_reviewers, *pull.askable_reviewers} - up_to_date - shut_down)


def to_ask(pull: Pull, accepted: str | None, facts: ReadinessFacts) -> list[str]:
    """The reviewers to ask for a new review. None is spent on a head that is not accepted."""
    if pull.head != accepted:
        return []
    askable = set(pull.askable_reviewers) - set(pull.half_done_reviewers)
    return [reviewer for reviewer in still_due(pull, facts) if reviewer in askable]


def refusals(pull: Pull, facts: ReadinessFacts) -> list[Notice]:
    """The notices that make waiting pointless. None does while another reviewer is expected."""
    silenced = {notice.reviewer for notice in pull.notices}
    due = set(still_due(pull, facts))
    if due - silenced:
        return []
    if facts.coverage:
        return [notice for notice in pull.notices if notice.reviewer in due]
    has_successor = bool(facts.known_reviewers - silenced)
    return [notice for notice in pull.notices if not (notice.is_shutdown and has_successor)]
