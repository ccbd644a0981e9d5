"""One reviewer's findings that have no thread."""

from collections import Counter
from collections.abc import Iterator, Sequence

from anu_watcher.forges.github.statements import Statement
from anu_watcher.forges.github.threads import Thread
from anu_watcher.model.finding import Finding
from anu_watcher.model.text import digest, nfc
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.labels import rank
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


def _keyed(statement: Statement) -> Iterator[tuple[str, Embedded]]:
    """A key outlives edits. A review keeps its places and may be reworded; a summary keeps its titles as lines move."""
    seen: Counter[object] = Counter()
    for embedded in sorted(statement.post.findings, key=_is_in_a_later_section):
        identity: object = embedded.place.lines
        if statement.post.is_summary:
            identity = formats.title_of(formats.read(embedded.text, statement.reviewer.format).prose)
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
    title = formats.title_of(reading.prose)
    return any(
        _is_one_title(title, thread.title)
        and (statement.post.is_summary or not _is_elsewhere(finding, thread.finding))
        and rank(reading.severity) >= rank(thread.reading.severity)
        and (thread.reading.security or not reading.security)
        for thread in threads
        if not thread.finding.resolved or finding.commit in (None, thread.finding.commit) or statement.post.is_summary
    )


def _is_elsewhere(one: Finding, other: Finding) -> bool:
    """Line numbers can be compared only within one commit."""
    if one.commit != other.commit or not one.lines or not other.lines:
        return False
    return one.lines[1] < other.lines[0] or other.lines[1] < one.lines[0]


def _is_one_title(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= _SHORTEST_TITLE and longer.startswith(shorter)
