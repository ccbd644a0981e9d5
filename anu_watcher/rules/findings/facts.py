"""What Rule 1 needs to know."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Reason


@dataclass(frozen=True)
class Classification:
    """What one version of a finding says."""

    version: str
    commit: str  # the one that it is about
    severity: str | None
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Touch:
    """The agent's accepted pushes have changed a finding's file, since the finding or its approval."""

    at_its_lines: bool | None  # None if it names no lines of the commit from which those pushes count
    resolves_conflict: bool = False


@dataclass(frozen=True)
class FindingsFacts:
    """Findings are known by their keys."""

    baseline: str  # the accepted head, or the PR's while pushes are free
    posted: Mapping[str, Finding] = field(default_factory=dict)
    unlisted: frozenset[str] = frozenset()  # their file is missing, which is no reviewer's word on them
    classified: Mapping[str, Classification] = field(default_factory=dict)  # those that are new or edited
    path_reasons: Mapping[str, tuple[Reason, ...]] = field(default_factory=dict)
    touched: Mapping[str, Touch] = field(default_factory=dict)
    reverted: frozenset[str] = frozenset()  # their files were touched, and are again as they were
    opinions: Mapping[str, tuple[Reason, ...]] | None = None  # those that have come; None if none is asked for
