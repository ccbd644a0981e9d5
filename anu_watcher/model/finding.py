"""A reviewer's finding: as posted, and as read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.paths import repo_path
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, refuse_misspellings, tidy, validate

MAX_BODY = 65_536
MAX_FINDINGS = 5_000


@dataclass(frozen=True)
class Note:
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

    def finding(self, key: str) -> "Finding":
        lines = (self.line, self.line) if self.line else None
        return Finding(
            key, self.id, "file", self.reviewer, self.path, self.body, lines, None, self.severity, bool(self.resolved)
        )


def parse_notes(data: object, file: Path | str) -> tuple[Note, ...]:
    if isinstance(data, list) and len(data) > MAX_FINDINGS:
        raise InputError(f"holds more than {MAX_FINDINGS:,} findings", file)
    refuse_misspellings(tuple[Note, ...], data, file)
    notes = validate(tuple[Note, ...], data, file)
    if len({note.id for note in notes}) < len(notes):
        raise InputError("two findings have the same id", file, "id")
    return notes


@dataclass(frozen=True)
class Reading:
    """A comment taken apart, without its bot's boilerplate."""

    severity: str | None
    needs_severity: bool
    security: bool
    prose: str
    suggestions: tuple[str, ...]  # each replaces the commented lines
    patches: tuple[tuple[str, str], ...]  # removed and added lines of each diff block
    code: tuple[str, ...]  # other blocks: quotes, examples or proposals


@dataclass(frozen=True)
class Finding:
    """One thread of a trusted reviewer. `key` is unique within a pull request."""

    key: str
    id: str
    origin: Literal["thread", "review_body", "file"]
    reviewer: str | None
    path: str
    body: str
    lines: tuple[int, int] | None = None
    commit: str | None = None  # the one that `lines` refer to
    severity: str | None = None
    resolved: bool = False
    resolved_by: str | None = None
    edited_by: str | None = None  # somebody other than the reviewer
    url: str | None = None
