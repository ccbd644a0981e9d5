"""GitHub's hourly budget of points, and the pace that keeps us within half of it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from anu_watcher.forges.forge import Pace

_OUR_SHARE = 0.45  # the rest of our half is for pull requests that change
_MOST_FOR_WAITING = 2 / 3  # of our share
_HURRY = 0.3  # waiting pull requests are polled at this part of poll_seconds
_SHORTEST_HURRY = 1
_FEWEST_SPARE_READS = 5
_MOST_SPARE_READS = 50
_HOUR = 3600


@dataclass
class Budget:
    limit: int | None = None  # Enterprise servers may have none
    remaining: int = 0
    reset_at: float = 0
    spent: int = 0  # by us, since the last reset

    def note(self, headers: Mapping[str, str], cost: int) -> None:
        try:
            limit = int(headers["x-ratelimit-limit"])
            remaining = int(headers["x-ratelimit-remaining"])
            reset_at = int(headers["x-ratelimit-reset"])
        except (KeyError, ValueError):
            return
        if abs(reset_at - self.reset_at) >= _HOUR / 2:
            self.spent = 0
        self.spent += cost
        self.limit = limit
        self.remaining = remaining
        self.reset_at = reset_at

    def interval(self, cost: float) -> float:
        """The seconds between sweeps of this cost. Others share the budget, and get half of what is left."""
        if not self.limit:
            return 0
        share = self.limit * _OUR_SHARE
        until_reset = min(max(self.reset_at - time.time(), 0), _HOUR)
        available = min(share - self.spent, self.remaining / 2)
        return max(cost * _HOUR / share, until_reset * cost / max(available, cost, 1))

    def spare_reads(self) -> int:
        """How many full reads one sweep may start for the sake of a moved base alone."""
        if not self.limit:
            return _MOST_SPARE_READS
        above_the_others_share = int(self.remaining - self.limit * (1 - _OUR_SHARE))
        return min(max(above_the_others_share, _FEWEST_SPARE_READS), _MOST_SPARE_READS)

    def pace(self, cost_of_all: float, cost_of_waiting: float, poll_seconds: float) -> Pace:
        """The waiting pull requests are served first, and sweeps of all get what they leave."""
        together = max(poll_seconds, self.interval(cost_of_all))
        hurried = max(poll_seconds * _HURRY, _SHORTEST_HURRY)
        waiting = max(hurried, self.interval(cost_of_waiting) / _MOST_FOR_WAITING)
        if not cost_of_waiting or waiting >= together:
            return self._pace(together, together)
        share_left = 1 - self.interval(cost_of_waiting) / waiting
        return self._pace(max(poll_seconds, self.interval(cost_of_all) / share_left), waiting)

    def _pace(self, all_seconds: float, waiting_seconds: float) -> Pace:
        shown = {
            "interval_seconds": all_seconds,
            "waiting_interval_seconds": waiting_seconds,
            "limit": self.limit,
            "remaining": self.remaining,
        }
        return Pace(all_seconds, waiting_seconds, health={"github": shown})
