"""Classifies one finding, for the daemon and for `classify` alike."""

from dataclasses import dataclass

from anu_watcher.model.config import Config
from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Reason
from anu_watcher.model.scope import Scope
from anu_watcher.reviewers.roster import Roster
from anu_watcher.rules import secrets
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.findings import classifier
from anu_watcher.sources import edits
from anu_watcher.sources.cue_files import load_judge
from anu_watcher.system.git import Git


@dataclass(frozen=True)
class Checkouts:
    """Where to look up the code that a finding is about."""

    git: Git
    reviewed: str
    accepted: str
    fork_point: str | None = None  # where the pull request leaves its base

    def around(self, finding: Finding) -> classifier.Surroundings:
        source = edits.file_at(self.git, self.reviewed, finding.path)
        base = edits.GitBase(self.git, self.fork_point) if self.fork_point else None
        return classifier.Surroundings(source, base)


@dataclass(frozen=True)
class Classifier:
    judge: Judge
    roster: Roster
    max_fix_lines: int

    @classmethod
    def of(cls, config: Config) -> "Classifier":
        return cls(load_judge(config.findings), Roster(config.reviewers), config.findings.max_fix_lines)

    def classify(self, finding: Finding, scope: Scope, code: Checkouts | None) -> tuple[str | None, list[Reason]]:
        """The finding's severity, and what its words and code say against a micro-fix. Its path is judged apart."""
        stated = finding.severity and secrets.mask(finding.severity)
        reading = self.roster.read(finding.reviewer, finding.body, stated)
        around = code.around(finding) if code else classifier.Surroundings()
        judgement = classifier.examine(finding, reading, scope, around, self.judge, self.max_fix_lines)
        in_use = edits.in_use(code.git, code.accepted, judgement.if_new) if code else set()
        return reading.severity, judgement.given(in_use)

    def all_reasons(self, finding: Finding, scope: Scope) -> list[Reason]:
        """What a finding's words, code and path say against a micro-fix, where there is no repository to ask."""
        _, reasons = self.classify(finding, scope, None)
        return [*reasons, *self.judge.path_reasons(finding.path, scope)]
