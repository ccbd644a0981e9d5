"""The handoff: a dispatcher's record of one task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from anu_watcher.model.config import LOGINS, RepoPaths
from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import repo_path
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, Check, Checked, not_negative

MAX_HANDOFF_BYTES = 16 << 20  # its history grows with every push
# For untracked handoffs. It is inside their folder, so that only an account that may write one can have it put back.
SHELF = ".untracked"
MAX_ID_BYTES = 150
_NOT_A_BRANCH = re.compile(r"^[-./]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[./]$|\.lock$|^$")


def task_id(text: str, field: str = "task_id") -> str:
    """Ids become file names, so they hold no separator and never start with a dot or a dash."""
    name = nfc(text.strip())
    if not re.fullmatch(r"\w[\w.+@#:-]*", name) or len(name.encode()) > MAX_ID_BYTES:
        raise FieldError(field, f"should be up to {MAX_ID_BYTES} bytes of letters, digits and _ . + @ # : -")
    return name


def commit_id(text: str, field: str) -> str:
    sha = text.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha):
        raise FieldError(field, "should be a commit's SHA, 7 or more hex digits")
    return sha


def short_branch(text: str) -> str:
    return nfc(text.strip()).removeprefix("refs/heads/")


def branch_name(text: str, field: str) -> str:
    name = short_branch(text)
    if _NOT_A_BRANCH.search(name):
        raise FieldError(field, "is not a valid branch name")
    return name


def _folder(path: str, field: str) -> str:
    if not path.strip() or "\0" in path:
        raise FieldError(field, "should be a folder's path")
    return path


def _remote(url: str, field: str) -> str:
    """Refuses what git would take for an option, or for a helper program to run."""
    if re.search(r"^-|^\w+::|[\x00-\x1f]", url.strip()):
        raise FieldError(field, "should be a git URL or a path")
    return url


def _repository(name: str, field: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", name, re.ASCII):
        raise FieldError(field, "should be owner/name")
    return name


def _pull_number(number: int, field: str) -> int:
    if not 0 < number < 2**31:
        raise FieldError(field, "should be a pull request's number")
    return number


def _zoned(moment: datetime, field: str) -> datetime:
    if moment.tzinfo is None:
        raise FieldError(field, "needs a time zone, as in 2027-01-04T09:00:00Z")
    return moment


def _distinct(grants: tuple["Authorization", ...], field: str) -> tuple["Authorization", ...]:
    if len({grant.id for grant in grants}) < len(grants):
        raise FieldError(field, "two of them have the same id")
    return grants


TaskId = Annotated[str, Check(task_id)]
OptionalCommit = Annotated[str | None, Check(commit_id)]


@dataclass(frozen=True)
class Authorization(Checked):
    """The chair's leave for some rounds of micro-fixes."""

    __pydantic_config__ = LENIENT

    id: str
    kind: Literal["EXCEPTIONAL_OWNER_TRIGGER"] = "EXCEPTIONAL_OWNER_TRIGGER"
    granted_by: str | None = None
    max_rounds: Annotated[int, Check(not_negative)] = 1
    expires_at: Annotated[datetime | None, Check(_zoned)] = None
    pushers: Annotated[tuple[str, ...] | None, LOGINS] = None


@dataclass(frozen=True)
class Assignment(Checked):
    """The part of a handoff that says where a task works and what it may change."""

    __pydantic_config__ = LENIENT

    task_id: TaskId
    target_worktree: Annotated[str, Check(_folder)]
    branch: Annotated[str, Check(branch_name)]
    expected_files: RepoPaths
    remote: Annotated[str | None, Check(_remote)] = None
    base_branch: Annotated[str | None, Check(branch_name)] = None
    expected_report: Annotated[str | None, Check(repo_path)] = None
    forbidden_paths: RepoPaths = ()
    pr_kind: Literal["runtime", "artifact"] = "runtime"


@dataclass(frozen=True)
class Handoff(Assignment):
    """A dispatcher's record of one task."""

    head_sha: OptionalCommit = None
    head_sha_history: tuple[dict[str, Any], ...] = ()
    repo: Annotated[str | None, Check(_repository)] = None
    pr_number: Annotated[int | None, Check(_pull_number)] = None
    authorizations: Annotated[tuple[Authorization, ...], Check(_distinct)] = ()
    title: str | None = None
    new_work: bool = False


def newest_value(chain: Sequence[Assignment], key: str) -> Any:
    """None if no handoff gives one. A follow-up need not repeat what an earlier handoff said."""
    values = (getattr(handoff, key) for handoff in reversed(chain))
    return next(filter(None, values), None)
