"""How things stand by Rule 2 once a pass has moved the head as far as it can."""

from dataclasses import dataclass, replace

from anu_watcher.model.verdict import Verdict
from anu_watcher.rules.authorization.rounds import NO_HEAD, Allowance, Rounds
from anu_watcher.rules.head import verdicts
from anu_watcher.rules.head.decide import Diverge, Move, Refuse, Wait
from anu_watcher.rules.head.facts import HeadFacts, Lineage, Push
from anu_watcher.rules.head.state import HeadState

_PUSHER_RETRY_SECONDS = 5


@dataclass(frozen=True)
class HeadOutcome:
    state: HeadState
    rounds: Rounds
    verdicts: list[Verdict] | None  # None if it is too early to tell
    is_refused: bool = False
    refused_fix: frozenset[str] = frozenset()  # its paths; Rule 1 takes their findings for unfixed
    paths_in_question: frozenset[str] = frozenset()  # settled with this push, so Rule 1 does not ask about them too
    awaits_opinion: Push | None = None
    retry_seconds: float | None = None


def outcome_of(move: Move, facts: HeadFacts, state: HeadState, allowance: Allowance, poll: float) -> HeadOutcome:
    """`move` is what `decide` answers on these facts, and `poll` the seconds between sweeps."""
    rounds = _rounds_after(move, facts, allowance)
    return HeadOutcome(
        _state_after(move, facts, state, allowance.now),
        rounds,
        verdicts=_verdicts(move, facts, state, rounds),
        is_refused=isinstance(move, Refuse | Diverge),
        refused_fix=_refused_fix(move, facts.push, rounds),
        paths_in_question=_paths_in_question(move, facts.push),
        awaits_opinion=facts.push if move == Wait(for_opinion=True) else None,
        retry_seconds=_retry_seconds(move, facts, poll),
    )


def _state_after(move: Move, facts: HeadFacts, state: HeadState, now: float) -> HeadState:
    pull = facts.pull
    if not pull or not state.accepted:
        return state
    state = state.with_base(pull.base_branch)
    if pull.head == state.accepted:
        fork_point = state.fork_point or facts.fork_point
        return replace(state, was_pushed=True, fork_point=fork_point, asked_for_pushers_at=None)
    if facts.push and facts.push.lineage == Lineage.DESCENDANT:
        state = replace(state, was_pushed=True)
    if move == Wait(for_pushers=True):
        state = replace(state, asked_for_pushers_at=min(state.asked_for_pushers_at or now, now))
    return state


def _rounds_after(move: Move, facts: HeadFacts, allowance: Allowance) -> Rounds:
    """A round's first refusal uses up the agent's try, whoever hears of it."""
    rounds = allowance.rounds
    if not isinstance(move, Refuse) or not facts.push or rounds.sent_back:
        return rounds
    if not allowance.round_for_push(facts.push.head):
        return rounds
    return replace(rounds, sent_back=facts.push.head if move.to_agent else NO_HEAD)


def _verdicts(move: Move, facts: HeadFacts, state: HeadState, rounds: Rounds) -> list[Verdict] | None:
    if not isinstance(move, Wait):
        return verdicts.conditions(move, facts, state.accepted or "", rounds.rejected)
    if move.for_opinion:
        return []  # nothing else speaks against it, so an earlier refusal is over
    return None


def _refused_fix(move: Move, push: Push | None, rounds: Rounds) -> frozenset[str]:
    if not push or not isinstance(move, Refuse | Diverge):
        return frozenset()
    if rounds.current and rounds.current.refused == push.head:
        return frozenset()  # it came before the order, and so was no try at the fix
    return frozenset(change.path for change in push.fix)


def _paths_in_question(move: Move, push: Push | None) -> frozenset[str]:
    if not push or push.unjudgeable or isinstance(move, Diverge):
        return frozenset()
    return frozenset(reason.path for reason in push.objections if reason.path)


def _retry_seconds(move: Move, facts: HeadFacts, poll: float) -> float | None:
    if move == Wait(for_pushers=True):
        return min(_PUSHER_RETRY_SECONDS, poll)
    return poll if facts.unwritable else None
