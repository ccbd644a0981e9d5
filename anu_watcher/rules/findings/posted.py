"""Which posts are findings, and which reviews hold findings that could not be read."""

from collections.abc import Iterable
from dataclasses import replace
from threading import Lock

from cachetools import LRUCache, cached

from anu_watcher.model.chain import Task
from anu_watcher.model.finding import Finding
from anu_watcher.model.findings_file import FindingsFile
from anu_watcher.model.pull import Pull
from anu_watcher.model.text import digest
from anu_watcher.model.verdict import Verdict
from anu_watcher.rules.authorization.rounds import OrderedFinding
from anu_watcher.rules.findings import verdicts
from anu_watcher.rules.findings.state import FindingsState, version_of

_GRACE_SECONDS = 30  # a review can be listed a moment before its threads are


def posted_findings(pull: Pull, tasks: Iterable[Task], state: FindingsState) -> dict[str, Finding]:
    """By trusted reviewers, in findings files, and in the threads that the chair has forwarded."""
    posted = {finding.key: finding for finding in pull.findings}
    for task in tasks:
        if task.findings_file and task.findings_file.version != state.put_away.get(task.id):
            posted |= _in_file(task.id, task.findings_file)
    for thread in pull.other_threads:
        if thread.key in state.cases:  # what the chair forwarded stands, whatever its author makes of it later
            posted[thread.key] = replace(thread, body=state.cases[thread.key].finding.body)
        elif state.forwarded.get(thread.key) == version_of(thread):
            posted[thread.key] = thread
    return posted


def no_longer_open(
    ordered: Iterable[OrderedFinding], pull: Pull, tasks: Iterable[Task], state: FindingsState
) -> frozenset[str]:
    """The keys of approved findings that are resolved or not to be found. In doubt, a waiver had better end."""
    with_waivers = {finding.key for finding in ordered if finding.waivers}
    if not with_waivers:
        return frozenset()
    still_open = {key for key, finding in posted_findings(pull, tasks, state).items() if not finding.resolved}
    return frozenset(with_waivers - still_open)


@cached(LRUCache(maxsize=512), key=lambda task, file: (task, file.version), lock=Lock())
def _in_file(task: str, file: FindingsFile) -> dict[str, Finding]:
    """A reviewer may number each review from 1, so an id with new words is a new finding."""
    keyed = ((f"{task} {digest(entry.id, entry.path, entry.body.split())}", entry) for entry in file.findings)
    return {key: replace(entry.finding(key), commit=file.head_sha) for key, entry in keyed}


def unread_reviews(pull: Pull, now: float) -> tuple[list[Verdict], list[float]]:
    """A question to the chair for each that has had its grace, and the moments at which the others' grace ends."""
    overdue = []
    arriving = []
    for review in pull.unread_reviews:
        due_at = review.posted_at + _GRACE_SECONDS
        if 0 < due_at - now <= 2 * _GRACE_SECONDS:  # any later, and the forge's clock is not to be believed
            arriving.append(due_at)
        else:
            overdue.append(verdicts.unread(review))
    return overdue, arriving
