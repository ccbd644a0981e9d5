"""Rule 3, PR_DIFF_HYGIENE_GUARD: a runtime-code PR carries no work artifacts, and an artifact PR no code."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from anu_watcher.model.change import Change
from anu_watcher.model.config import FOLDERS, HygieneSettings
from anu_watcher.model.paths import is_prose, matching
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import nfc

_MEMORY_FOLDERS = tuple(f"memory/{name}/" for name in FOLDERS)
_AGENT_FILES = (
    ".claude/settings.local.json",
    "claude.local.md",
    "agents.override.md",
    ".aider.chat.history.md",
    ".aider.input.history",
    ".aider.llm.history",
)
_AGENT_FOLDERS = (".claude/worktrees/", ".claude/todos/", ".specstory/history/", ".anu-watcher/")
_RESIDUE_FOLDERS = {"scratch", "scratchpad", "plans", "handoff", "handoffs"}
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".log")
_DOCUMENT_KIND = re.compile(
    r"(?<![a-z])(envelope|decision|hand[-_ ]?off|check[-_ ]?list|context[-_ ]?note|plan)s?(?![a-z])"
    r"|계획|체크리스트|인수인계|핸드오프|결정|(?:컨텍스트|맥락)[-_ ]?노트"
)


class Hygiene(NamedTuple):
    settings: HygieneSettings
    scope: Scope

    def artifact_pattern(self, path: str, is_new: bool) -> str | None:
        """What makes this path an artifact, if anything does."""
        if denied := matching(self.settings.deny, path):
            return denied
        if matching(self.settings.allow, path):
            return None
        lower = path.lower()
        if lower.startswith(_MEMORY_FOLDERS):
            return f"memory/{lower.split('/')[1]}/**"
        if lower.endswith("-evidence.md"):
            return "*-evidence.md"
        if not is_new or nfc(path) in self.scope.expected:
            return None
        return _agent_file("/" + lower) or self._residue(nfc(path))

    def is_allowed_report(self, path: str) -> bool:
        return self.settings.allow_expected_report and nfc(path) in self.scope.reports

    def contaminants(self, diff: Iterable[Change]) -> dict[Change, str]:
        """Each change that does not belong in the PR, with the pattern that it matched."""
        found = {}
        for change in diff:
            if self.is_allowed_report(change.path) or (change.deleted and not self.scope.artifact_pr):
                continue
            pattern = self.artifact_pattern(change.path, change.added or self.scope.artifact_pr)
            if self.scope.artifact_pr:
                pattern = None if pattern or is_prose(change.path) else "code in an artifact PR"
            if pattern:
                found[change] = pattern
        return found

    def _residue(self, path: str) -> str | None:
        prose = is_prose(path)
        if not prose and (not path.lower().endswith(_DATA_SUFFIXES) or path.endswith(".schema.json")):
            return None
        *folders, name = path.lower().split("/")
        in_memory = folders[:1] == ["memory"]
        residue_folder = next((folder for folder in folders if folder.lstrip("._") in _RESIDUE_FOLDERS), None)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", path if in_memory else path.rpartition("/")[2]).lower()
        if not (kind := _DOCUMENT_KIND.search(words)):
            return f"a new document under {residue_folder}/" if prose and residue_folder else None
        ids = "|".join([r"task[-_ ]?\d+", *(re.escape(task.lower()) for task in self.scope.task_ids)])
        if not folders:
            return f"a new {kind[0]} document at the root"
        if in_memory or residue_folder:
            return f"a new {kind[0]} document under {residue_folder or 'memory'}/"
        if re.search(rf"(?<![a-z0-9])({ids})(?![a-z0-9])", name):
            return f"a new {kind[0]} document named after a task"
        return f"a new {kind[0]} document (strict_documents)" if self.settings.strict_documents else None


def _agent_file(rooted: str) -> str | None:
    files = (name for name in _AGENT_FILES if rooted.endswith("/" + name))
    return next(files, None) or next((f"{name}**" for name in _AGENT_FOLDERS if "/" + name in rooted), None)
