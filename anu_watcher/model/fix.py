"""A pushed fix: what the diff judge is told about it, and what it answers."""

from dataclasses import dataclass

from anu_watcher.model.reason import Reason


@dataclass(frozen=True)
class Spot:
    """Where a finding points."""

    path: str
    lines: tuple[int, int] | None = None


@dataclass(frozen=True)
class FixContext:
    start: str  # the commit that the fix builds on
    head: str
    fork_point: str  # where the PR leaves its base, which shows what the base offers to outsiders
    ordered: tuple[Spot, ...] = ()  # the findings that the agent was told to fix


@dataclass(frozen=True)
class JudgedFix:
    objections: tuple[Reason, ...] = ()
    lines: int = 0  # those that count against the budget
    sensitive_places: tuple[str, ...] = ()  # touched without an objection, for the ready message
    unparsed: tuple[str, ...] = ()  # programs that were read by lines, for want of a grammar
    comments_only: frozenset[str] = frozenset()  # YAML files whose meaning is unchanged
