"""What Rule 2 needs to know."""

from dataclasses import dataclass
from enum import Enum, auto

from anu_watcher.model.change import Change
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason


class Lineage(Enum):
    """How the PR's head stands to the accepted one."""

    DESCENDANT = auto()
    ANCESTOR = auto()
    REWRITTEN = auto()


@dataclass(frozen=True)
class Push:
    """The way from the accepted head to the PR's."""

    head: str
    lineage: Lineage = Lineage.DESCENDANT
    unjudgeable: Reason | None = None  # why the agent's own change cannot be told from the base's
    merges_base: bool = False
    has_own_change: bool = True
    only_removes_artifacts: bool = False
    resolves_conflict: bool = False
    repeats_refusal: bool = False  # it adds nothing to the head that was refused before the present order
    repeats_rejection: bool = False  # or to the head that the chair rejected
    fix: tuple[Change, ...] = ()  # the own change, less what Rule 3 deals with
    objections: tuple[Reason, ...] = ()  # to its paths and its content
    round_lines: int = 0  # changed since its round began, with this push
    sensitive_places: tuple[str, ...] = ()
    pushers: frozenset[str] | None = None  # None if that is not known, or does not matter
    opinion: tuple[Reason, ...] | None = ()  # the second opinion's objections; None until it has answered


@dataclass(frozen=True)
class ChairsHead:
    """A commit that the chair has named."""

    sha: str
    descends: bool = False  # from the accepted head
    approved_by: str | None = None
    new_strays: tuple[str, ...] = ()  # paths outside the task that it brings


@dataclass(frozen=True)
class HeadFacts:
    pull: Pull | None = None  # None unless it is open
    in_handoff: ChairsHead | None = None  # its `head_sha`, if that was never accepted
    approved: ChairsHead | None = None  # the PR's head, or one on the way to it
    finished_at: str | None = None  # the head of the leader's accepted, successful callback
    doing_new_work: bool = False  # the leader is a follow-up that may push freely until it finishes
    push: Push | None = None  # None when the PR is at the accepted head, or there is none
    fork_point: str = ""
    finished_findings: frozenset[str] = frozenset()  # ordered ones that are resolved or gone by now
    pusher_lag: float = 0  # seconds for which the forge may not know yet who pushed
    unwritable: str | None = None  # why the handoff could not be written
