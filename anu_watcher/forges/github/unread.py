"""One reviewer's posts that tell of more findings than were read. A new layout must cost a question, never a miss."""

from collections import Counter
from collections.abc import Iterator, Sequence

from anu_watcher.forges.github.statements import Statement
from anu_watcher.forges.github.threads import Thread
from anu_watcher.model.pull import UnreadReview
from anu_watcher.model.text import count
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.labels import Label


def unread_reviews(statements: Sequence[Statement], threads: Sequence[Thread]) -> list[UnreadReview]:
    has_any_finding = bool(threads) or any(statement.post.findings for statement in statements)
    threads_by_review: dict[str | None, list[Thread]] = {}
    for thread in threads:
        threads_by_review.setdefault(thread.review_id, []).append(thread)

    unread = []
    for statement in statements:
        own_threads = threads_by_review.get(statement.id, []) if statement.is_review_object else threads
        if cause := next(_causes(statement, own_threads, threads, has_any_finding), None):
            login = statement.reviewer.login
            unread.append(UnreadReview(statement.id, login, cause, statement.url, statement.changed_at))
    return unread


def _causes(
    statement: Statement, own_threads: Sequence[Thread], all_threads: Sequence[Thread], has_any_finding: bool
) -> Iterator[str]:
    post = statement.post
    if statement.edited_by and statement.is_review_object and not post.findings:
        yield f"{statement.edited_by} edited it, and may have removed findings"
    if post.claims.threadless > post.threadless_read:
        yield _shortfall(post.claims.threadless, post.threadless_read)

    read = len(own_threads) + len(post.findings)
    if post.claims.total > read:
        yield _shortfall(post.claims.total, read)
    repeats = statement.reviewer.writes.repeats_findings
    may_mean_earlier_ones = repeats or not statement.is_review_object
    if post.claims.has_some and not read and not (may_mean_earlier_ones and has_any_finding):
        yield "it says that it has findings, and none could be read"

    for number, title in enumerate(map(formats.title_of, post.claims.titles), 1):
        if not any(thread.title.startswith(title) for thread in all_threads):
            yield f"open finding {number} of its list has no thread"
    if label := _unexplained(post.claims.stray_labels, all_threads if repeats else own_threads, repeats):
        yield f"it rates something {label.severity or 'in an unknown way'}, in a layout that could not be read"


def _unexplained(labels: Sequence[Label], threads: Sequence[Thread], repeats: bool) -> Label | None:
    """The first label that cannot be a mention of one of these threads."""
    if not labels:
        return None
    unmatched = Counter(thread.reading.severity for thread in threads)
    for label in labels:
        may_be_a_mention = label.severity and (repeats or label.in_prose)
        if not may_be_a_mention or not unmatched[label.severity]:
            return label
        if not label.in_prose:
            unmatched[label.severity] -= 1
    return None


def _shortfall(announced: int, read: int) -> str:
    return f"it announces {count(announced, 'finding')}, and {read} could be read"
