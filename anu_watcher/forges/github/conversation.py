"""Where each reviewer of a pull request stands: what it has found, what it has reviewed, and whether more will come."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.checks import Run, latest_runs
from anu_watcher.forges.github.nodes import login_of, reviewer_of, seconds
from anu_watcher.forges.github.statements import Statement, read_statements
from anu_watcher.forges.github.threadless import threadless_findings
from anu_watcher.forges.github.threads import Thread, read_threads
from anu_watcher.forges.github.unread import unread_reviews
from anu_watcher.model.pull import Notice, Pull, Review
from anu_watcher.reviewers.bots import Reviewer
from anu_watcher.reviewers.notices import is_shutdown
from anu_watcher.reviewers.roster import WORKFLOWS, Roster

_NEVER = float("-inf")


@dataclass(frozen=True)
class Participant:
    """A trusted reviewer that has shown itself on this pull request."""

    reviewer: Reviewer
    statements: Sequence[Statement]
    threads: Sequence[Thread]
    asked_at: float  # by its last command
    is_requested: bool  # GitHub removes a review request once it is answered
    runs: Sequence[Run]  # its own checks
    head: str

    @cached_property
    def verdicts(self) -> list[tuple[float, str]]:
        """When each commit was reviewed. A thread shows a review too, unless it is part of other work."""
        found = [(each.verdict_at, each.commit) for each in self.statements if each.is_verdict and each.commit]
        other_work = {each.id for each in self.statements if each.post.is_other_work}
        for thread in self.threads:
            is_other_work = thread.review_id in other_work or self.reviewer.writes.other_work.search(
                thread.finding.body
            )
            if thread.finding.commit and not is_other_work:
                found.append((thread.posted_at, thread.finding.commit))
        for run in self.runs:
            if run.completed_at and self.reviewer.writes.clean_check.fullmatch(run.description):
                found.append((seconds(run.completed_at), self.head))
        return sorted(found)

    @property
    def last_verdict_at(self) -> float:
        return self.verdicts[-1][0] if self.verdicts else _NEVER

    @cached_property
    def last_remark(self) -> Statement | None:
        """Its newest notice or word of progress, unless a verdict has come since."""
        remarks = [each for each in self.statements if each.post.notice or each.post.at_work]
        current = [each for each in remarks if each.changed_at >= self.last_verdict_at]
        return max(current, key=lambda each: each.changed_at, default=None)

    @property
    def notice(self) -> Notice | None:
        remark = self.last_remark
        if not remark or not remark.post.notice:
            return None
        return Notice(self.reviewer.login, remark.post.notice, is_shutdown(remark.post.notice))

    @property
    def has_shut_down(self) -> bool:
        return bool(self.notice and self.notice.is_shutdown)

    @property
    def has_reviewed_head(self) -> bool:
        return any(self.head.startswith(commit) for _, commit in self.verdicts)

    @property
    def is_half_done(self) -> bool:
        """It has given a verdict on the head, and its summary says that another part, such as security, is to come."""
        summaries = [each for each in self.statements if each.post.is_summary]
        return self.has_reviewed_head and any(each.post.at_work for each in summaries[-1:])

    @property
    def owes_a_review(self) -> bool:
        is_at_work = self.is_half_done or bool(self.last_remark and self.last_remark.post.at_work)
        is_running = any(run.is_running for run in self.runs)
        return is_at_work or is_running or self.is_requested or self.asked_at > self.last_verdict_at

    @property
    def is_awaited(self) -> bool:
        return not self.has_shut_down and (self.owes_a_review or self.reviewer.reviews_each_push)

    @property
    def is_askable(self) -> bool:
        return bool(self.reviewer.review_command and self.verdicts) and not self.has_shut_down

    def comments_to_watch(self) -> set[str]:
        """Those in which an edit could bring its next verdict. A sweep does not see edits otherwise."""
        if self.has_shut_down or (self.has_reviewed_head and not self.owes_a_review):
            return set()
        comments = [each for each in self.statements if not each.is_review_object]
        watched = [each for each in comments if each.post.is_summary][-2:]
        if self.is_awaited:
            watched += comments[:1] + comments[-1:]
        return {each.id for each in watched}


def with_conversation(pull: Pull, node: Json, roster: Roster, may_ask: bool) -> tuple[Pull, list[Json]]:
    """Also returns the comments whose edits a sweep should look for."""
    threads, other_threads = read_threads(node, roster)
    participants = list(_participants(node, pull.head, threads, roster))

    findings = [thread.finding for thread in threads if not thread.asks_nothing]
    unread = []
    watched: set[str] = set()
    for participant in participants:
        findings += threadless_findings(participant.statements, participant.threads)
        unread += unread_reviews(participant.statements, participant.threads)
        watched |= participant.comments_to_watch()
    reviews = [Review(each.reviewer.login, commit) for each in participants for _, commit in each.verdicts]

    pull = replace(
        pull,
        findings=tuple(findings),
        other_threads=tuple(thread for thread in other_threads if not thread.resolved),
        resolved_threads=tuple(thread for thread in other_threads if thread.resolved),
        reviews=tuple(dict.fromkeys(reviews)),
        unread_reviews=tuple(unread),
        awaited_reviewers=tuple(each.reviewer.login for each in participants if each.is_awaited),
        half_done_reviewers=tuple(each.reviewer.login for each in participants if each.is_half_done),
        askable_reviewers=tuple(each.reviewer.login for each in participants if may_ask and each.is_askable),
        notices=tuple(each.notice for each in participants if each.notice),
        change_requesters=_change_requesters(node["reviews"]["nodes"]),
    )
    return pull, [comment for comment in node["comments"]["nodes"] if comment["id"] in watched]


def _participants(node: Json, head: str, threads: Sequence[Thread], roster: Roster) -> Iterator[Participant]:
    statements = list(read_statements(node, roster))
    runs = latest_runs(node, head)
    requested = [reviewer_of(request["requestedReviewer"], roster) for request in node["reviewRequests"]["nodes"]]
    # Bots quote their own commands as help.
    others_comments = [comment for comment in node["comments"]["nodes"] if not reviewer_of(comment["author"], roster)]
    for login, reviewer in sorted(roster.by_login.items()):
        own_statements = [each for each in statements if each.reviewer is reviewer]
        own_threads = [each for each in threads if each.reviewer is reviewer]
        own_runs = [run for run in runs if run.review_bot(roster) == login]
        if own_statements or own_threads or own_runs or reviewer in requested:
            asked_at = _last_asked(reviewer, others_comments)
            yield Participant(reviewer, own_statements, own_threads, asked_at, reviewer in requested, own_runs, head)


def _last_asked(reviewer: Reviewer, comments: Collection[Json]) -> float:
    if not reviewer.commands:
        return _NEVER
    command = re.compile(rf"^[ \t]*(?:{'|'.join(map(re.escape, reviewer.commands))})(?!\w)", re.I | re.M)
    asks = [comment for comment in comments if command.search(comment["body"])]
    if reviewer.ignores_workflows:
        asks = [comment for comment in asks if login_of(comment["author"]) != WORKFLOWS]
    return max((seconds(comment["createdAt"]) for comment in asks), default=_NEVER)


def _change_requesters(reviews: Sequence[Json]) -> tuple[str, ...]:
    """A request stands until its author approves, or it is dismissed. A later comment leaves it standing."""
    opinions = {}
    for review in sorted(reviews, key=lambda review: review["submittedAt"] or ""):
        if review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED"):
            opinions[login_of(review["author"])] = review["state"]
    return tuple(sorted(login for login, state in opinions.items() if state == "CHANGES_REQUESTED"))
