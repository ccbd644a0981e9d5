"""Authorizations, and the rounds that they cover."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from anu_watcher.model.fix import Spot
from anu_watcher.model.handoff import Authorization
from anu_watcher.rules.authorization.waivers import Waiver

DEFAULT_ROUNDS = "default_rounds"  # the id of the authorization that the config gives every task
APPROVAL = "approval"  # covers an order that the chair gave by command, when nothing else does
NO_HEAD = "none"
_PAID_HEADS_KEPT = 50


@dataclass(frozen=True)
class Round:
    authorization: str
    start: str  # the head from which its lines are counted
    budget: int
    spent: int = 0
    answered: bool = False  # by an accepted push
    refused: str | None = None  # a head that was refused before the order, and so cannot be an answer to it
    widened: bool = False  # the chair granted the agent's request for more room


@dataclass(frozen=True)
class OrderedFinding:
    key: str
    spot: Spot
    waivers: tuple[Waiver, ...] = ()
    pushed: bool = False  # an accepted push has answered it, though its thread is still open


@dataclass(frozen=True)
class Rejection:
    head: str
    note: str


@dataclass(frozen=True)
class Rounds:
    """The ledger holds a copy, so that a lost database gives nothing back and `check` needs no database."""

    used: dict[str, int] = field(default_factory=dict)
    revoked: tuple[str, ...] = ()
    current: Round | None = None
    paid_heads: tuple[str, ...] = ()  # a further order about one of these shares the current round
    ordered: tuple[OrderedFinding, ...] = ()
    sent_back: str | None = None  # set by a round's first refusal: its head, or NO_HEAD if it went to the chair
    rejected: Rejection | None = None  # by the chair

    def spending(self, new: Round) -> "Rounds":
        used = self.used | {new.authorization: self.used.get(new.authorization, 0) + 1}
        paid_heads = (*self.paid_heads, new.start)[-_PAID_HEADS_KEPT:]
        return replace(self, used=used, current=new, paid_heads=paid_heads)

    def may_send_back(self, head: str) -> bool:
        """The agent has one try a round at mending a refused push."""
        return self.sent_back in (None, head)

    def without_spent_approval(self) -> "Rounds":
        """For when nothing is ordered any more. An approval is for its one order, and no authorization."""
        if self.current and self.current.authorization == APPROVAL and not (self.ordered or self.current.widened):
            return replace(self, current=None)
        return self

    def joined_with(self, other: "Rounds") -> "Rounds":
        """Takes on whatever `other` has used or revoked."""
        used = {name: max(self.used.get(name, 0), other.used.get(name, 0)) for name in self.used | other.used}
        return replace(self, used=used, revoked=tuple(sorted({*self.revoked, *other.revoked})))


@dataclass(frozen=True)
class Demand:
    """New work for the agent, which needs a round."""

    start: str  # the head that the agent will build on
    heads: frozenset[str]  # those that the work is about
    new_items: int
    outstanding_items: int  # of earlier orders, which will be answered along with it
    is_repeat: bool = False  # it was ordered before, ended, and came back
    is_approved: bool = False
    refused_head: str | None = None


@dataclass(frozen=True)
class Allowance:
    """What the chair allows at this moment."""

    granted: Sequence[Authorization]
    default_rounds: int
    lines_per_item: int
    rounds: Rounds
    now: float

    @cached_property
    def live(self) -> dict[str, Authorization]:
        """Neither revoked nor expired, with or without rounds left."""
        grants = list(self.granted)
        if self.default_rounds:
            grants.append(Authorization(id=DEFAULT_ROUNDS, max_rounds=self.default_rounds))
        return {grant.id: grant for grant in grants if self._is_live(grant)}

    def _is_live(self, grant: Authorization) -> bool:
        if grant.expires_at and grant.expires_at.timestamp() <= self.now:
            return False
        return grant.id not in self.rounds.revoked

    def covers(self, authorization: str | None) -> bool:
        return authorization == APPROVAL or authorization in self.live

    def _left(self, grant: Authorization) -> int:
        return max(0, grant.max_rounds - self.rounds.used.get(grant.id, 0))

    @property
    def rounds_left(self) -> int:
        return sum(map(self._left, self.live.values()))

    @property
    def for_new_round(self) -> Authorization | None:
        return next(filter(self._left, self.live.values()), None)

    @property
    def open_round(self) -> Round | None:
        current = self.rounds.current
        if current and self.covers(current.authorization):
            return current
        return None

    @property
    def next_expiry(self) -> float | None:
        return min((grant.expires_at.timestamp() for grant in self.live.values() if grant.expires_at), default=None)

    def round_for_push(self, accepted: str) -> Round | None:
        """Pushes share the open round until the next order, so that it does not matter when a poll happens."""
        if self.open_round:
            return self.open_round
        if grant := self.for_new_round:
            return Round(grant.id, accepted, self.lines_per_item)
        return None

    def pushers_of(self, current: Round | None) -> tuple[str, ...] | None:
        """Who may push in that round, or None for anybody."""
        if current and current.authorization in self.live:
            return self.live[current.authorization].pushers
        return None

    def fund(self, demand: Demand) -> Rounds | None:
        """The rounds with an order for this demand, or None if nothing pays for one."""
        budget = self.lines_per_item * (demand.new_items + demand.outstanding_items)
        widened = bool(self.open_round and self.open_round.widened)
        order = Round(APPROVAL, demand.start, budget, refused=demand.refused_head, widened=widened)
        if shared := self._round_to_share(demand):
            if not shared.answered:
                budget = max(budget, shared.budget + self.lines_per_item * demand.new_items)
            return replace(self.rounds, current=replace(order, authorization=shared.authorization, budget=budget))
        if grant := self.for_new_round:
            order = replace(order, authorization=grant.id)
        elif not demand.is_approved:
            return None
        paid_heads = (*self.rounds.paid_heads, *sorted(demand.heads))
        # A refusal that is still open keeps its place, whether that is with the agent or with the chair.
        sent_back = self.rounds.sent_back if demand.refused_head else None
        return replace(self.rounds, paid_heads=paid_heads, sent_back=sent_back).spending(order)

    def _round_to_share(self, demand: Demand) -> Round | None:
        current = self.rounds.current
        if not current or current.authorization not in self.live or demand.is_repeat:
            return None
        if demand.heads <= set(self.rounds.paid_heads):
            return current
        return None
