"""What the watcher asks of a forge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from anu_watcher.model.delivery import Delivery
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.model.status import Condition

# An edited comment changes nothing that a sweep can see, so each pull request is also read in full this often.
SWEEPS_PER_REREAD = 300


@dataclass(frozen=True)
class Pace:
    """How often a forge wants its pull requests looked at."""

    all_seconds: float  # between sweeps of all of them
    waiting_seconds: float  # between sweeps of those that expect news
    reread_seconds: float = 0  # one that was judged more recently than this is not read again without a change
    health: Mapping[str, object] = field(default_factory=dict)  # for the daemon's entry in `status`


@dataclass(frozen=True)
class Report:
    """How a pull request stands after a pass, for a forge to show on it."""

    task_id: str
    pull: Pull | None  # None while it cannot be read, or is not open
    last_head: str | None
    handoffs_readable: bool
    conditions: Sequence[Condition]
    vouched: bool  # the head is the accepted one, and everything about it could be read
    reviewers_to_ask: Sequence[str]


class Forge(Protocol):
    """Each method that reads raises Unavailable when it cannot tell."""

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        """A cheap mark for each task, which changes when its pull request does."""

    def pace(self, targets: Sequence[Target], poll_seconds: float) -> Pace:
        """For all the targets that are swept together. No I/O."""

    def observe(self, target: Target, since: float) -> Observation:
        """The pull request as of the monotonic time `since` or later, with its commits in the mirror."""

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        """Everyone who pushed between the accepted head and the PR's, or None if that is not known."""

    def pusher_lag(self) -> float:
        """The seconds for which it is worth asking again who pushed."""

    def write_back(self, report: Report, posted: Mapping[str, str]) -> tuple[list[Delivery], dict[str, str]]:
        """The deliveries that bring the PR's page up to date, and what to pass as `posted` next time. No I/O."""
