"""A pull request, whether GitHub's or just a branch."""

from dataclasses import dataclass
from typing import Literal

from anu_watcher.model.finding import Finding


@dataclass(frozen=True)
class Target:
    """Where to look for a task's pull request, with what earlier passes found there."""

    task_id: str
    remote: str
    branch: str
    repo: str | None = None
    base_branch: str | None = None
    pr_number: int | None = None
    named_head: str | None = None  # the handoff's
    pr_id: str | None = None
    last_head: str | None = None
    closed: bool = False
    is_ready: bool = False  # so a change of its base cannot wait
    expects_news: bool = False  # it awaits a review or checks, so it is worth polling often
    last_mark: str | None = None  # that of its last pass, for a sweep


@dataclass(frozen=True)
class Review:
    """A trusted reviewer's verdict on a commit, with or without findings."""

    reviewer: str
    commit: str  # it may be abbreviated


@dataclass(frozen=True)
class UnreadReview:
    """A trusted reviewer's post that announces findings which could not be read."""

    id: str
    reviewer: str
    cause: str
    url: str | None = None
    posted_at: float = 0


@dataclass(frozen=True)
class Notice:
    """A reviewer's word, newer than its last verdict, that it will not review."""

    reviewer: str
    text: str
    is_shutdown: bool = False  # for good, rather than for now


@dataclass(frozen=True)
class FailedCheck:
    name: str
    url: str | None = None
    output: str = ""  # its annotations, or else its summary


@dataclass(frozen=True)
class Checks:
    """The latest run of each CI check on the head. A review bot's status is none, and nor is our own."""

    passed: int = 0
    failed: tuple[FailedCheck, ...] = ()
    pending: tuple[str, ...] = ()  # running, or required and not reported yet
    readable: bool = True


@dataclass(frozen=True)
class Pull:
    state: Literal["open", "closed", "merged"]
    head: str
    base: str = ""  # the base branch's tip
    base_branch: str = ""
    merges_into: str | None = None  # the forge's word, where a handoff may have named another base
    head_from_git: bool = True  # otherwise it is the API's word, which can lag
    draft: bool = False
    id: str | None = None
    repo: str | None = None
    head_repo: str | None = None
    number: int | None = None
    title: str | None = None
    url: str | None = None
    compare_url: str | None = None  # to be followed by OLD...NEW
    merge_command: str | None = None  # merges exactly this head
    checks: Checks | None = None  # None where the forge has no checks
    findings: tuple[Finding, ...] = ()
    other_threads: tuple[Finding, ...] = ()  # open ones of people and unknown bots, with the author as `reviewer`
    resolved_threads: tuple[Finding, ...] = ()  # of the same, and no longer open
    reviews: tuple[Review, ...] = ()
    unread_reviews: tuple[UnreadReview, ...] = ()
    awaited_reviewers: tuple[str, ...] = ()  # of this PR: they review each push, were asked again, or are at it
    half_done_reviewers: tuple[str, ...] = ()  # their verdict on the head is not their last word on it
    askable_reviewers: tuple[str, ...] = ()  # of this PR: write-back would ask them for a new review
    notices: tuple[Notice, ...] = ()
    change_requesters: tuple[str, ...] = ()  # whose request for changes stands
    unmerged_parent: str | None = None  # names the unmerged PR that this one is stacked on
    queue_commit: str | None = None  # the merge queue's temporary commit, while the PR is queued


@dataclass(frozen=True)
class Observation:
    """One look at a forge. A sweep that gives the same `mark` has nothing new."""

    mark: str
    pull: Pull | None = None
