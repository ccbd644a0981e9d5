"""Authorizations, and the rounds that they cover."""

from collections.abc import Sequence
from dataclasses import dataclass

from anu_watcher.model.handoff import Authorization
from anu_watcher.model.memory import Round, Rounds

STANDING = "default_rounds"
APPROVAL = "approval"  # covers the order for a finding that the chair approved, when nothing else does


@dataclass(frozen=True)
class Allowance:
    granted: Sequence[Authorization]
    default_rounds: int
    rounds: Rounds
    now: float

    @property
    def live(self) -> dict[str, Authorization]:
        """Neither revoked nor expired, with or without rounds left."""
        standing = [Authorization(STANDING, max_rounds=self.default_rounds)] * (self.default_rounds > 0)
        return {
            grant.id: grant
            for grant in (*self.granted, *standing)
            if grant.id not in self.rounds.revoked
            and not (grant.expires_at and grant.expires_at.timestamp() <= self.now)
        }

    def covers(self, authorization: str | None) -> bool:
        return authorization == APPROVAL or authorization in self.live

    def left(self, grant: Authorization) -> int:
        return max(0, grant.max_rounds - self.rounds.used.get(grant.id, 0))

    @property
    def rounds_left(self) -> int:
        return sum(map(self.left, self.live.values()))

    @property
    def for_new_round(self) -> Authorization | None:
        return next(filter(self.left, self.live.values()), None)

    @property
    def open_round(self) -> Round | None:
        current = self.rounds.current
        return current if current and self.covers(current.authorization) else None

    @property
    def next_expiry(self) -> float | None:
        return min((grant.expires_at.timestamp() for grant in self.live.values() if grant.expires_at), default=None)


def begin(rounds: Rounds, new: Round) -> None:
    rounds.used[new.authorization] = rounds.used.get(new.authorization, 0) + 1
    rounds.current = new
