"""What the chair's commands, and the edits of a handoff, do to the rounds."""

from collections.abc import Iterable
from dataclasses import replace

from anu_watcher.rules.authorization.amendments import Terms
from anu_watcher.rules.authorization.rounds import APPROVAL, DEFAULT_ROUNDS, Allowance, Round, Rounds


def authorize(rounds: Rounds, terms: Terms, authorization: str) -> tuple[Rounds, Terms]:
    """The command has written it into the handoff, which is therefore no amendment."""
    revoked = tuple(name for name in rounds.revoked if name != authorization)
    return replace(rounds, revoked=revoked), replace(terms, granted=(*terms.granted, authorization))


def revoke(rounds: Rounds, terms: Terms, in_handoffs: Iterable[str]) -> Rounds:
    """Ends every authorization and the open order. A handoff that is broken just now has those that it last had."""
    names = {DEFAULT_ROUNDS, *terms.authorization_ids, *in_handoffs}
    revoked = tuple(sorted({*rounds.revoked, *names}))
    return replace(rounds, revoked=revoked, current=None, paid_heads=(), ordered=())


def grant_room(allowance: Allowance, accepted: str | None) -> Rounds:
    """Granting an agent's request lifts the limit on lines and files for its next accepted push."""
    rounds = allowance.rounds
    if not accepted:
        return rounds  # pushes are still free
    current = allowance.round_for_push(accepted) or Round(APPROVAL, accepted, allowance.lines_per_item)
    if not allowance.open_round:
        rounds = rounds.spending(current)
    return replace(rounds, current=replace(current, widened=True, refused=None))


def after_amendment(rounds: Rounds, old: Terms, new: Terms) -> Rounds:
    """A new authorization is a new allowance, not more of a round that has been answered."""
    fresh = new.authorization_ids - old.authorization_ids - rounds.used.keys()
    if old.by_task and fresh and rounds.current and rounds.current.answered:
        return replace(rounds, current=None, sent_back=None)
    return rounds


def without_lapsed_round(allowance: Allowance) -> Rounds:
    """A round ends with its authorization, whether that expired or was taken out of the handoff."""
    return replace(allowance.rounds, current=allowance.open_round)
