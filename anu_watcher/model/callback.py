"""The envelope that a finish script sends, with the eleven fields that say where it ran."""

from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.handoff import OptionalCommit, TaskId, short_branch
from anu_watcher.model.validation import LENIENT, Check, Checked, pick, validate, without_blanks


def _folder(path: str, field: str) -> str:
    if "\0" in path or not path.startswith(("/", "~")):
        raise FieldError(field, "should be an absolute path")
    return path


def _document(path: str, field: str) -> str:
    if "\0" in path:
        raise FieldError(field, "should be a file's path")
    return path


FolderPath = Annotated[str | None, Check(_folder)]
DocumentPath = Annotated[str | None, Check(_document)]
Outcome = Literal["success", "failure"]


@dataclass(frozen=True, kw_only=True)
class Location(Checked):
    """Rule 4's eleven fields. A callback may lack some, and the watcher's own envelopes never do."""

    execution_cwd: FolderPath = None
    target_worktree: FolderPath = None
    artifact_root: FolderPath = None
    finish_task_cwd: FolderPath = None
    goal_assertion_cwd: FolderPath = None
    git_branch: Annotated[str | None, Check(lambda name, _: short_branch(name))] = None
    git_head: OptionalCommit = None
    report_path: DocumentPath = None
    decision_path: DocumentPath = None
    verification_commands: tuple[str, ...] | None = None
    worktree_role: str | None = None


@dataclass(frozen=True, kw_only=True)
class Callback(Location):
    """A finish script's word on how a task ended, and where."""

    __pydantic_config__ = LENIENT

    task_id: TaskId
    outcome: Outcome = "success"


LOCATION_FIELDS = tuple(each.name for each in fields(Location))
FOLDER_FIELDS = tuple(each.name for each in fields(Location) if each.type is FolderPath)
NULLABLE_FIELDS = tuple(each.name for each in fields(Location) if each.type is DocumentPath)
EVIDENCE_FIELDS = ("artifact_root", *NULLABLE_FIELDS)


@dataclass(frozen=True)
class Received:
    """A callback as it arrived."""

    callback: Callback
    missing: tuple[str, ...]  # of the location fields
    file: str = ""
    id: str = ""
    written_at: float = 0


def parse_callback(data: object, file: Path | str, quickly: bool = False) -> Received:
    """A missing location field is no error here: it is Rule 4's to object to.

    With `quickly`, pydantic is loaded only to convert or explain what is not plainly right.
    """
    if not isinstance(data, dict):
        raise InputError("should be an object with keys", file)
    given = without_blanks(data)
    if isinstance(given.get("outcome"), str):
        given["outcome"] = given["outcome"].strip().lower()
    present = given.keys() | (data.keys() & NULLABLE_FIELDS)
    missing = tuple(name for name in LOCATION_FIELDS if name not in present)
    callback = (quickly and _if_plain(given)) or validate(Callback, given, file)
    return Received(callback, missing, str(file))


def _if_plain(given: dict[str, Any]) -> Callback | None:
    kinds: dict[str, type] = {each.name: str for each in fields(Callback)}
    with suppress(TypeError, FieldError):
        callback = Callback(**pick(given, **kinds | {"verification_commands": list}))
        if callback.outcome in get_args(Outcome):
            return callback
    return None
