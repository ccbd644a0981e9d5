"""What Rule 4 needs to know."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Checkout:
    """A folder, as git sees it."""

    path: str
    exists: bool = False
    is_top: bool = False
    branch: str | None = None


@dataclass(frozen=True)
class LocationFacts:
    """Where a task belongs, and what the disk says about its callback. Paths are resolved, and keyed by field."""

    worktree: str | None = None  # the handoff's
    branch: str | None = None
    worktree_now: Checkout | None = None  # only while the task uses it
    volatile_roots: tuple[str, ...] = ()
    paths: dict[str, str] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    uncommitted: frozenset[str] = frozenset()  # evidence inside the worktree that git does not keep
    finished_in: Checkout | None = None  # only until the callback is accepted
    head_on_branch: bool | None = None
