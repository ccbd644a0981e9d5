"""A review that is dropped as a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from anu_watcher.model.errors import Fault, FieldError, InputError
from anu_watcher.model.finding import MAX_BODY, MAX_FINDINGS, Finding
from anu_watcher.model.handoff import OptionalCommit
from anu_watcher.model.paths import repo_path
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, Check, Checked, misspelt, unknown_keys, validate

T = TypeVar("T")


def _body(text: str, field: str) -> str:
    if len(text) > MAX_BODY:
        raise FieldError(field, f"is longer than {MAX_BODY:,} characters")
    return nfc(text)


@dataclass(frozen=True)
class FindingEntry(Checked):
    """An entry of a findings file, or a line given to `classify`."""

    __pydantic_config__ = LENIENT

    id: str
    path: Annotated[str, Check(repo_path)]
    body: Annotated[str, Check(_body)]
    line: int | None = None
    severity: str | None = None
    resolved: bool | None = None
    reviewer: str | None = None

    def finding(self, key: str) -> Finding:
        lines = (self.line, self.line) if self.line else None
        return Finding(
            key, self.id, "file", self.reviewer, self.path, self.body, lines, None, self.severity, bool(self.resolved)
        )


@dataclass(frozen=True)
class Review(Checked):
    """The form of a findings file that names the head that was reviewed. The other form is a bare list."""

    __pydantic_config__ = LENIENT

    findings: tuple[FindingEntry, ...]
    head_sha: OptionalCommit = None


@dataclass(frozen=True)
class FindingsFile:
    findings: tuple[FindingEntry, ...]
    head_sha: str | None = None  # the head that was reviewed, if the file names it
    written_at: float = 0
    version: str = ""  # changes whenever the file does


def parse_findings(data: object, file: Path | str) -> FindingsFile:
    """Reads either form."""
    if isinstance(data, dict):
        _refuse_too_many(data.get("findings"), file)
        review = _validate(Review, data, file)
    else:
        _refuse_too_many(data, file)
        review = Review(_validate(tuple[FindingEntry, ...], data, file))
    if len({entry.id for entry in review.findings}) < len(review.findings):
        raise InputError("two findings have the same id", file, "id")
    return FindingsFile(review.findings, review.head_sha)


def _refuse_too_many(entries: object, file: Path | str) -> None:
    if isinstance(entries, list) and len(entries) > MAX_FINDINGS:
        raise InputError(f"holds more than {MAX_FINDINGS:,} findings", file)


def _validate(model: type[T], data: object, file: Path | str) -> T:
    return validate(model, data, file, list(_misspellings(model, data)))


def _misspellings(model: Any, data: object) -> Iterator[Fault]:
    for unknown in unknown_keys(model, data):
        if meant := misspelt(unknown.key, unknown.unused):
            yield Fault(unknown.prefix + unknown.key, f"looks like a misspelling of {meant}; correct or rename it")
