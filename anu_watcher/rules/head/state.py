"""What Rule 2 remembers, and how an advance changes it."""

from dataclasses import dataclass, field, replace
from enum import auto
from typing import NamedTuple

from anu_watcher.model.verdict import Named
from anu_watcher.rules.authorization.rounds import Round, Rounds


class Authority(Named):
    EXCEPTIONAL_OWNER_TRIGGER = auto()
    ANU_HYGIENE = auto()
    BASE_SYNC = auto()
    CHAIR_APPROVED = auto()
    NEW_WORK = auto()
    PINNED = auto()  # the first accepted head
    AMENDED = auto()  # somebody else wrote it into the handoff

    @property
    def is_ours(self) -> bool:
        """Whether the watcher moved the head, and so records it in `head_sha_history`."""
        return self not in (Authority.PINNED, Authority.AMENDED)

    @property
    def shows_activity(self) -> bool:
        """Whether the task's own agent is known to have done something."""
        return self not in (Authority.PINNED, Authority.BASE_SYNC)

    @property
    def changes_the_work(self) -> bool:
        return self not in (Authority.BASE_SYNC, Authority.ANU_HYGIENE)


@dataclass(frozen=True)
class Advance:
    """The decision to move the accepted head."""

    to: str
    authority: Authority
    carries_review: bool = True  # whether a review of an earlier head still counts
    restarts_count: bool = False  # its round's lines can no longer be counted from where the round began
    by: str | None = None
    round: Round | None = None  # as it stands with this push in it
    opens_round: bool = False
    admits: tuple[str, ...] = ()  # paths outside the task that the chair allowed
    sensitive_places: tuple[str, ...] = ()


@dataclass(frozen=True)
class Intent:
    """An advance that is stored before the handoff is written, so that a crash between the two loses nothing."""

    task_id: str
    at: str
    advance: Advance


class Step(NamedTuple):
    """One move of the accepted head, in its history. A tuple, since each save encodes them all."""

    task_id: str
    old: str | None
    new: str
    at: str
    authority: Authority
    carries_review: bool = True


@dataclass(frozen=True)
class HeadState:
    steps: tuple[Step, ...] = ()
    was_pushed: bool = False  # a handoff may name a head before the remote has it
    base_branch: str = ""  # when the head was pinned, or the chair last accepted one
    fork_point: str = ""  # where the accepted head left its base, which a restacked branch no longer shows
    approved_heads: dict[str, str] = field(default_factory=dict)  # commit: by whom
    admitted: tuple[str, ...] = ()
    sensitive_places: tuple[str, ...] = ()  # touched unattended
    asked_for_pushers_at: float | None = None

    @property
    def accepted(self) -> str | None:
        return self.steps[-1].new if self.steps else None

    def has_accepted(self, sha: str) -> bool:
        """Now or earlier. The commit may be abbreviated."""
        return any(step.new.startswith(sha) for step in reversed(self.steps))

    def accepts(self, head: str, in_handoff: str | None) -> bool:
        """Whether it is the accepted head, counting a `head_sha` that no pass has taken in yet."""
        if in_handoff and not self.has_accepted(in_handoff):
            return head.startswith(in_handoff)
        return head == self.accepted

    def is_ahead_of(self, in_handoff: str | None) -> bool:
        """Whether a `head_sha` is missing, as in a follow-up, or left behind, as in an old copy of the handoff."""
        if not self.accepted:
            return False
        if not in_handoff:
            return True
        return not self.accepted.startswith(in_handoff) and self.has_accepted(in_handoff)

    def with_base(self, branch: str) -> "HeadState":
        """The first base that is seen stays, until the chair accepts a head."""
        return replace(self, base_branch=self.base_branch or branch)

    def has_finished_new_work(self, task_id: str) -> bool:
        endings = (Authority.NEW_WORK, Authority.PINNED)
        return any(step.task_id == task_id and step.authority in endings for step in self.steps)

    def after(self, intent: Intent) -> "HeadState":
        advance = intent.advance
        step = Step(intent.task_id, self.accepted, advance.to, intent.at, advance.authority, advance.carries_review)
        is_chairs_word = advance.authority in (Authority.CHAIR_APPROVED, Authority.AMENDED, Authority.NEW_WORK)
        return HeadState(
            steps=(*self.steps, step),
            was_pushed=advance.authority.is_ours and advance.authority != Authority.NEW_WORK,
            base_branch="" if is_chairs_word else self.base_branch,
            approved_heads={sha: by for sha, by in self.approved_heads.items() if sha != advance.to},
            admitted=tuple(sorted({*self.admitted, *advance.admits})),
            sensitive_places=tuple(dict.fromkeys((*self.sensitive_places, *advance.sensitive_places))),
        )


def rounds_after(rounds: Rounds, advance: Advance) -> Rounds:
    if advance.round and advance.opens_round:
        rounds = rounds.spending(advance.round)
    current = advance.round or rounds.current
    if not advance.round and advance.authority.changes_the_work:
        # What the chair accepted must not count against the agent.
        unanswered = replace(current, start=advance.to) if current and not current.answered else None
        return replace(rounds, current=unanswered, sent_back=None, rejected=None)
    if current and advance.restarts_count:
        current = replace(current, start=advance.to, budget=current.budget - current.spent, spent=0)
    return replace(rounds, current=current, rejected=None)
