"""A review that is dropped as a file."""

from dataclasses import dataclass
from pathlib import Path

from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.finding import MAX_BODY, MAX_FINDINGS, Finding
from anu_watcher.model.handoff import commit_id
from anu_watcher.model.paths import repo_path
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, refuse_misspellings, tidy, validate


@dataclass(frozen=True)
class FindingEntry:
    """An entry of a findings file, or a line given to `classify`."""

    __pydantic_config__ = LENIENT

    id: str
    path: str
    body: str
    line: int | None = None
    severity: str | None = None
    resolved: bool | None = None
    reviewer: str | None = None

    def __post_init__(self) -> None:
        if len(self.body) > MAX_BODY:
            raise FieldError("body", f"is longer than {MAX_BODY:,} characters")
        tidy(self, path=repo_path(self.path, "path"), body=nfc(self.body))

    def finding(self, key: str) -> Finding:
        lines = (self.line, self.line) if self.line else None
        return Finding(
            key, self.id, "file", self.reviewer, self.path, self.body, lines, None, self.severity, bool(self.resolved)
        )


@dataclass(frozen=True)
class Review:
    """The form of a findings file that names the head that was reviewed."""

    __pydantic_config__ = LENIENT

    findings: tuple[FindingEntry, ...]
    head_sha: str | None = None

    def __post_init__(self) -> None:
        if self.head_sha is not None:
            tidy(self, head_sha=commit_id(self.head_sha, "head_sha"))


def parse_findings(data: object, file: Path | str) -> "FindingsFile":
    head_sha = None
    if isinstance(data, dict):
        refuse_misspellings(Review, data, file)
        head_sha = validate(Review, data, file).head_sha
        data = data["findings"]
    if isinstance(data, list) and len(data) > MAX_FINDINGS:
        raise InputError(f"holds more than {MAX_FINDINGS:,} findings", file)
    refuse_misspellings(tuple[FindingEntry, ...], data, file)
    notes = validate(tuple[FindingEntry, ...], data, file)
    if len({note.id for note in notes}) < len(notes):
        raise InputError("two findings have the same id", file, "id")
    return FindingsFile(notes, head_sha)


@dataclass(frozen=True)
class FindingsFile:
    findings: tuple[FindingEntry, ...]
    head_sha: str | None = None  # the head that was reviewed, if the file names it
    written_at: float = 0
    version: str = ""  # changes whenever the file does
