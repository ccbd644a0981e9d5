"""GitHub's hourly budget of points, and the pace that keeps us within half of it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

_OUR_SHARE = 0.45  # the rest of our half is for pull requests that change
_HOUR = 3600


@dataclass
class Budget:
    limit: int | None = None  # Enterprise servers may have none
    remaining: int = 0
    reset_at: float = 0
    spent: int = 0  # by us, since the last reset
    spent_ever: int = 0

    def note(self, headers: Mapping[str, str], cost: int) -> None:
        self.spent_ever += cost
        try:
            limit, remaining, reset_at = (
                int(headers[f"x-ratelimit-{name}"]) for name in ("limit", "remaining", "reset")
            )
        except (KeyError, ValueError):
            return
        self.spent = cost + (self.spent if abs(reset_at - self.reset_at) < _HOUR / 2 else 0)
        self.limit, self.remaining, self.reset_at = limit, remaining, reset_at

    def interval(self, cost: float) -> float:
        """The seconds between sweeps of this cost. Others share the budget, and get half of what is left."""
        if not self.limit:
            return 0
        until_reset = min(max(self.reset_at - time.time(), 0), _HOUR)
        available = min(self.limit * _OUR_SHARE - self.spent, self.remaining / 2)
        return max(cost * _HOUR / (self.limit * _OUR_SHARE), until_reset * cost / max(available, cost, 1))
