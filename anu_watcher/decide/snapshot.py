"""The world, as one pass read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from anu_watcher.model.pull import Pull, Target
from anu_watcher.model.unknown import Unknown, known
from anu_watcher.rules.findings.facts import FindingsFacts
from anu_watcher.rules.findings.whole_diff import DiffFacts
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.location.facts import LocationFacts
from anu_watcher.rules.readiness.facts import AgentFacts, FileReviews, ReadinessFacts


@dataclass(frozen=True)
class OpenPull:
    pull: Pull
    diff: DiffFacts | Unknown
    findings: FindingsFacts | Unknown
    file_reviews: FileReviews
    readiness: ReadinessFacts | Unknown


@dataclass(frozen=True)
class Snapshot:
    """With no fields, it is that of a chain whose handoffs cannot be read."""

    target: Target | None = None
    pull: OpenPull | Pull | Unknown | None = None  # a bare Pull is a closed one
    head: HeadFacts | Unknown = field(default_factory=HeadFacts)
    locations: Mapping[str, LocationFacts | Unknown] = field(default_factory=dict)  # by task
    agent: AgentFacts | Unknown = field(default_factory=AgentFacts)

    @property
    def known_pull(self) -> Pull | None:
        """Open or closed."""
        return self.pull.pull if isinstance(self.pull, OpenPull) else known(self.pull)

    @property
    def secrets(self) -> frozenset[str]:
        if isinstance(self.pull, OpenPull) and (diff := known(self.pull.diff)):
            return frozenset(leak.value for leak in diff.leaks)
        return frozenset()

    @property
    def unknowns(self) -> list[Unknown]:
        facts: list[object] = [self.pull, self.head, self.agent, *self.locations.values()]
        if isinstance(self.pull, OpenPull):
            facts += [self.pull.diff, self.pull.findings, self.pull.readiness]
        return [fact for fact in facts if isinstance(fact, Unknown)]
