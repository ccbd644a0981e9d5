"""What readiness needs to know, beyond what the forge says."""

from dataclasses import dataclass, field

from anu_watcher.model.callback import Received
from anu_watcher.rules.readiness.state import FileReview


@dataclass(frozen=True)
class Coverage:
    """A review that counts for the accepted head."""

    reviewer: str
    commit: str
    fixes_after: int = 0  # accepted pushes since, other than base syncs and cleanups


@dataclass(frozen=True)
class FileReviews:
    by_task: dict[str, FileReview] = field(default_factory=dict)
    pushed_by: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadinessFacts:
    coverage: tuple[Coverage, ...] = ()  # the newest of each reviewer
    conflicts: tuple[str, ...] = ()
    diff_is_empty: bool = False
    unmerged_parent: str | None = None
    meant_base: str | None = None  # the task's base, if the PR now has another
    known_reviewers: frozenset[str] = frozenset()  # who has reviewed any PR of this repository


@dataclass(frozen=True)
class AgentFacts:
    """What the agent has done, whether or not there is a pull request."""

    finish: Received | None = None  # the chain's newest callback, if it is a success that names a commit
    finish_is_pushed: bool = True
    active_at: float = 0  # when git last ran in its worktree
