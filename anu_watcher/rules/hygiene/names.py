"""What a path's name alone says."""

import re
from typing import NamedTuple

from anu_watcher.model.config import FOLDERS
from anu_watcher.model.paths import is_prose

_WATCHER_FOLDERS = tuple(f"memory/{name}/" for name in FOLDERS)
_AGENT_FILES = (
    ".claude/settings.local.json",
    ".claude/scheduled_tasks.lock",
    "claude.local.md",
    "agents.override.md",
    ".aider.chat.history.md",
    ".aider.input.history",
    ".aider.llm.history",
)
_AGENT_FOLDERS = (".claude/worktrees/", ".claude/todos/", ".specstory/history/", ".anu-watcher/")
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".log")
_DOCUMENT_KIND = re.compile(
    r"(?<![a-z])(envelope|decision|hand[-_ ]?(?:off|over)|check[-_ ]?list|context[-_ ]?note|plan)s?(?![a-z])"
    r"|계획|체크리스트|인수인계|핸드오프|결정|(?:컨텍스트|맥락)[-_ ]?노트"
)


class Name(NamedTuple):
    """A path, taken apart."""

    path: str
    folders: tuple[str, ...]  # in lower case, as are the next two
    file: str
    suffix: str  # with its dot; "" if there is none

    @classmethod
    def of(cls, path: str) -> "Name":
        *folders, file = path.lower().split("/")
        stem, dot, ending = file.rpartition(".")
        return cls(path, tuple(folders), file, dot + ending if stem else "")

    @property
    def basename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def words(self) -> list[str]:
        """The words of the file's name before its suffix, in lower case."""
        stem = self.basename[: len(self.basename) - len(self.suffix)]
        return re.findall(r"[a-z]+|\d+", _spaced(stem))

    @property
    def is_document(self) -> bool:
        """Prose, or data that is not a schema."""
        return is_prose(self.path) or (self.suffix in _DATA_SUFFIXES and not self.file.endswith(".schema.json"))

    def up_to(self, depth: int) -> str:
        """The path of the folder `folders[depth]`."""
        return "/".join(self.path.split("/")[: depth + 1])


def evidence_pattern(path: str) -> str | None:
    """The pattern by which the path is an artifact in every runtime-code PR."""
    lower = path.lower()
    if lower.startswith(_WATCHER_FOLDERS):
        return f"memory/{lower.split('/')[1]}/**"
    if lower.endswith("-evidence.md"):
        return "*-evidence.md"
    return None


def agent_file_pattern(path: str) -> str | None:
    """The pattern by which the path is a coding agent's local state."""
    rooted = "/" + path.lower()
    if rooted.endswith(_AGENT_FILES):
        return next((name for name in _AGENT_FILES if rooted.endswith("/" + name)), None)
    if "/." in rooted:
        return next((f"{name}**" for name in _AGENT_FOLDERS if "/" + name in rooted), None)
    return None


def work_document_pattern(name: Name) -> str | None:
    """Why the path is a work document at the root or under memory/, where no repository keeps one."""
    if not name.folders and (kind := document_kind(name)):
        return f"a new {kind} document at the root"
    if name.folders[:1] == ("memory",) and name.is_document and (kind := _kind_in(name.path)):
        return f"a new {kind} document under memory/"
    return None


def document_kind(name: Name) -> str | None:
    """The word, such as "plan", by which a file's name says that it is a work document."""
    return _kind_in(name.basename) if name.is_document else None


def _kind_in(text: str) -> str | None:
    found = _DOCUMENT_KIND.search(_spaced(text))
    return found[0] if found else None


def _spaced(text: str) -> str:
    """In lower case, with a dash between the words of CamelCase."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", text).lower()
