"""Which changes do not belong in a PR. The package's opening gives the policy."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from anu_watcher.model.change import Change
from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.paths import is_prose, matching
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import nfc
from anu_watcher.rules.hygiene import names
from anu_watcher.rules.hygiene.facts import Suspicion
from anu_watcher.rules.hygiene.suspects import GITLINK, suspicion


class Hygiene(NamedTuple):
    """Rule 3 as it applies to one task."""

    settings: HygieneSettings
    scope: Scope

    def is_allowed_report(self, path: str) -> bool:
        return self.settings.allow_expected_report and nfc(path) in self.scope.reports

    def artifact_pattern(self, path: str, is_new: bool) -> str | None:
        """What makes this path an artifact by its name alone, whatever the repository holds."""
        if denied := matching(self.settings.deny, path):
            return denied
        if matching(self.settings.allow, path):
            return None
        if pattern := names.evidence_pattern(path):
            return pattern
        if not is_new or nfc(path) in self.scope.expected:
            return None
        name = names.Name.of(nfc(path))
        return names.agent_file_pattern(path) or names.work_document_pattern(name) or self._strict_pattern(name)

    def contaminants(self, diff: Iterable[Change]) -> dict[Change, str]:
        """Each change that does not belong in the PR by its name alone, with the reason."""
        found = {}
        for change in diff:
            if not self.is_allowed_report(change.path) and (why := self._objection(change)):
                found[change] = why
        return found

    def suspects(self, diff: Collection[Change]) -> dict[Change, Suspicion]:
        """Each new file on which the repository's evidence has to be heard."""
        if self.scope.artifact_pr:
            return {}
        adds_submodules = any(change.path == ".gitmodules" for change in diff)
        found = {}
        for change in diff:
            if not change.added or (adds_submodules and change.new_mode == GITLINK):
                continue
            guess = suspicion(change, self.scope.task_ids)
            if guess and self._is_open_to_a_guess(change.path):
                found[change] = guess
        return found

    def _objection(self, change: Change) -> str | None:
        if self.scope.artifact_pr:
            return None if self._is_evidence(change.path) else "code in an artifact PR"
        if change.deleted:
            return None
        return self.artifact_pattern(change.path, change.added)

    def _is_evidence(self, path: str) -> bool:
        """Whether an artifact PR may change this path."""
        if is_prose(path) or self.artifact_pattern(path, is_new=True):
            return True
        is_work_document = bool(names.document_kind(names.Name.of(nfc(path))))
        return is_work_document and suspicion(Change(path), self.scope.task_ids) is not None

    def _is_open_to_a_guess(self, path: str) -> bool:
        if nfc(path) in self.scope.expected or self.is_allowed_report(path) or matching(self.settings.allow, path):
            return False
        return not self.artifact_pattern(path, is_new=True)

    def _strict_pattern(self, name: names.Name) -> str | None:
        if self.settings.strict_documents and (kind := names.document_kind(name)):
            return f"a new {kind} document (strict_documents)"
        return None
