"""A pull request, whether GitHub's or just a branch."""

from dataclasses import dataclass
from typing import Literal

from anu_watcher.model.finding import Finding

Checks = Literal["passing", "pending", "failing", "absent", "unreadable"]
STATUS_CONTEXT = "anu-watcher"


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


@dataclass(frozen=True)
class OpenThread:
    """A person's or an unknown bot's. It is never sent to an agent."""

    author: str
    path: str
    url: str | None


@dataclass(frozen=True)
class Pull:
    state: Literal["open", "closed", "merged"]
    head: str
    base: str = ""  # the base branch's tip
    base_branch: str = ""
    head_from_git: bool = True  # otherwise it is the API's word, which can lag
    draft: bool = False
    id: str | None = None
    repo: str | None = None
    head_repo: str | None = None
    number: int | None = None
    url: str | None = None
    checks: Checks | None = None  # plain git has none
    findings: tuple[Finding, ...] = ()
    other_threads: tuple[OpenThread, ...] = ()
    reviews: tuple[tuple[str, str], ...] = ()  # trusted reviewer, commit
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sighting:
    """One look at a remote. A sweep that gives the same `mark` has nothing new."""

    mark: str
    pull: Pull | None = None
