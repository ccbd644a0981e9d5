"""One reviewer's findings that have no thread, and its posts that tell of more findings than were read."""

from collections import Counter
from collections.abc import Iterator, Sequence

from anu_watcher.forges.github.statements import Statement
from anu_watcher.forges.github.threads import Thread
from anu_watcher.model.finding import Finding, Reading
from anu_watcher.model.pull import UnreadReview
from anu_watcher.model.text import count, digest, nfc
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.labels import rank
from anu_watcher.reviewers.markdown import words
from anu_watcher.reviewers.review_body import Embedded

_SHORTEST_TITLE = 12  # a shorter one could open two different findings


def threadless_findings(statements: Sequence[Statement], threads: Sequence[Thread]) -> list[Finding]:
    """A finding that also has a thread, or is repeated word for word about one commit, counts once."""
    threads_by_path: dict[str, list[Thread]] = {}
    for thread in threads:
        threads_by_path.setdefault(thread.finding.path, []).append(thread)
    distinct: dict[object, Finding] = {}
    for statement in statements:
        for key, embedded in _keyed(statement):
            finding = _finding(key, embedded, statement)
            nearby = threads_by_path.get(finding.path, [])
            if not nearby or not _has_thread(finding, statement, nearby):
                distinct.setdefault((finding.path, finding.lines, finding.commit, finding.body), finding)
    return list(distinct.values())


def unread_reviews(statements: Sequence[Statement], threads: Sequence[Thread]) -> list[UnreadReview]:
    has_any_finding = bool(threads) or any(statement.post.findings for statement in statements)
    unread = []
    for statement in statements:
        cause = _what_was_missed(statement, threads)
        if not cause and statement.post.has_findings and not _has_findings(statement, threads, has_any_finding):
            cause = "it says that it has findings, and none could be read"
        if cause:
            login = statement.reviewer.login
            unread.append(UnreadReview(statement.id, login, cause, statement.url, statement.changed_at))
    return unread


def _keyed(statement: Statement) -> Iterator[tuple[str, Embedded]]:
    """A key outlives edits. A review keeps its places and may be reworded; a summary keeps its titles as lines move."""
    seen: Counter[object] = Counter()
    for embedded in sorted(statement.post.findings, key=_is_in_a_later_section):
        identity: object = embedded.place.lines
        if statement.post.is_summary:
            identity = _title(formats.read(embedded.text, statement.reviewer.format))
        seen[embedded.place.path, identity] += 1
        number = seen[embedded.place.path, identity]
        yield f"{statement.id}:{digest(embedded.place.path, identity, number)[:8]}", embedded


def _is_in_a_later_section(embedded: Embedded) -> bool:
    """Findings outside the diff are numbered first, so that no other section can shift their stored keys."""
    return embedded.section is not None and "outside diff" not in embedded.section.title


def _finding(key: str, embedded: Embedded, statement: Statement) -> Finding:
    is_withdrawn = bool(statement.reviewer.writes.resolved.search(embedded.text)) and not statement.edited_by
    return Finding(
        key=key,
        id=key,
        origin="review_body",
        reviewer=statement.reviewer.login,
        path=embedded.place.path,
        body=nfc(embedded.text),
        lines=embedded.place.lines,
        commit=embedded.place.commit or statement.commit,
        resolved=is_withdrawn,
        resolved_by_reviewer=is_withdrawn,
        edited_by=statement.edited_by,
        url=statement.url,
    )


def _has_thread(finding: Finding, statement: Statement, threads: Sequence[Thread]) -> bool:
    """The same title in the same file, no graver than its thread. Once that is resolved, a repeat is news."""
    reading = formats.read(finding.body, statement.reviewer.format)
    return any(
        _have_one_title(reading, thread.reading)
        and rank(reading.severity) >= rank(thread.reading.severity)
        and (thread.reading.security or not reading.security)
        for thread in threads
        if not thread.finding.resolved or finding.commit in (None, thread.finding.commit) or statement.post.is_summary
    )


def _have_one_title(one: Reading, other: Reading) -> bool:
    shorter, longer = sorted((_title(one), _title(other)), key=len)
    return len(shorter) >= _SHORTEST_TITLE and longer.startswith(shorter)


def _title(reading: Reading) -> str:
    return words(reading.prose.partition("\n")[0]).lstrip("0123456789 ")


def _threads_of(statement: Statement, threads: Sequence[Thread]) -> list[Thread]:
    if not statement.is_review_object:
        return list(threads)
    return [thread for thread in threads if thread.review_id == statement.id]


def _has_findings(statement: Statement, threads: Sequence[Thread], has_any_finding: bool) -> bool:
    if statement.reviewer.writes.repeats_findings or not statement.is_review_object:
        return has_any_finding
    return bool(statement.post.findings or _threads_of(statement, threads))


def _what_was_missed(statement: Statement, threads: Sequence[Thread]) -> str | None:
    post = statement.post
    if statement.edited_by and statement.is_review_object and not post.findings:
        return f"{statement.edited_by} edited it, and may have removed findings"
    if post.announced_in_body > post.read_in_sections:
        return _shortfall(post.announced_in_body, post.read_in_sections)
    if not post.announced and not post.stray_labels:
        return None
    own_threads = _threads_of(statement, threads)
    read = len(own_threads) + len(post.findings)
    if post.announced > read:
        return _shortfall(post.announced, read)

    # A label may belong to a summary of a finding that was read elsewhere.
    repeats = statement.reviewer.writes.repeats_findings
    summarised = Counter(thread.reading.severity for thread in (threads if repeats else own_threads))
    for label in post.stray_labels:
        if not label.severity or not (repeats or label.in_prose) or not summarised[label.severity]:
            return f"it rates something “{label.severity or label.unknown}”, in a layout that could not be read"
        if not label.in_prose:
            summarised[label.severity] -= 1
    return None


def _shortfall(announced: int, read: int) -> str:
    return f"it announces {count(announced, 'finding')}, and {read} could be read"
