"""The handoff: a dispatcher's record of one task."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from anu_watcher.model.config import account
from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import repo_path
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, refuse_misspellings, tidy, validate_quickly

_NOT_A_BRANCH = re.compile(r"^[-./]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[./]$|\.lock$|^$")


def task_id(text: str) -> str:
    """Ids become file names, so they hold no separator and never start with a dot or a dash."""
    name = nfc(text.strip())
    if not re.fullmatch(r"\w[\w.+@#:-]*", name) or len(name.encode()) > 150:
        raise FieldError("task_id", "should be up to 150 bytes of letters, digits and _ . + @ # : -")
    return name


def commit_id(text: str, field: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha := text.strip().lower()):
        raise FieldError(field, "should be a commit's SHA, 7 or more hex digits")
    return sha


def branch_name(text: str, field: str) -> str:
    if _NOT_A_BRANCH.search(name := nfc(text.strip()).removeprefix("refs/heads/")):
        raise FieldError(field, "is not a valid branch name")
    return name


@dataclass(frozen=True)
class Authorization:
    __pydantic_config__ = LENIENT

    id: str
    kind: Literal["EXCEPTIONAL_OWNER_TRIGGER"] = "EXCEPTIONAL_OWNER_TRIGGER"
    granted_by: str | None = None
    max_rounds: int = 1
    expires_at: datetime | None = None
    pushers: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.max_rounds < 0:
            raise FieldError("max_rounds", "should be 0 or more")
        if self.expires_at and self.expires_at.tzinfo is None:
            raise FieldError("expires_at", "needs a time zone, as in 2027-01-04T09:00:00Z")
        tidy(self, pushers=self.pushers and tuple(map(account, self.pushers)))


@dataclass(frozen=True)
class Handoff:
    __pydantic_config__ = LENIENT

    task_id: str
    target_worktree: str
    branch: str
    expected_files: tuple[str, ...]
    head_sha: str | None = None
    head_sha_history: tuple[dict[str, Any], ...] = ()
    remote: str | None = None
    repo: str | None = None
    pr_number: int | None = None
    base_branch: str | None = None
    expected_report: str | None = None
    forbidden_paths: tuple[str, ...] = ()
    pr_kind: Literal["runtime", "artifact"] = "runtime"
    authorizations: tuple[Authorization, ...] = ()
    title: str | None = None
    new_work: bool = False

    def __post_init__(self) -> None:
        if not self.target_worktree.strip() or "\0" in self.target_worktree:
            raise FieldError("target_worktree", "should be a folder's path")
        if self.remote and re.search(r"^-|^\w+::|[\x00-\x1f]", self.remote.strip()):
            raise FieldError("remote", "should be a git URL or a path")
        if self.repo and not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", self.repo, re.ASCII):
            raise FieldError("repo", "should be owner/name")
        if self.pr_number is not None and not 0 < self.pr_number < 2**31:
            raise FieldError("pr_number", "should be a pull request's number")
        if len({grant.id for grant in self.authorizations}) < len(self.authorizations):
            raise FieldError("authorizations", "two of them have the same id")
        tidy(
            self,
            task_id=task_id(self.task_id),
            branch=branch_name(self.branch, "branch"),
            base_branch=self.base_branch and branch_name(self.base_branch, "base_branch"),
            head_sha=self.head_sha and commit_id(self.head_sha, "head_sha"),
            expected_files=tuple(repo_path(path, "expected_files") for path in self.expected_files),
            forbidden_paths=tuple(repo_path(path, "forbidden_paths") for path in self.forbidden_paths),
            expected_report=self.expected_report and repo_path(self.expected_report, "expected_report"),
        )


def parse_handoff(data: object, file: Path | str) -> Handoff:
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if value not in (None, "")}
    refuse_misspellings(Handoff, data, file)
    return validate_quickly(Handoff, data, file)
