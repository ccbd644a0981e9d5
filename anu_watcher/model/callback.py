"""The envelope that a finish script sends, and the facts that Rule 4 holds it against."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from anu_watcher.model.errors import FieldError
from anu_watcher.model.handoff import commit_id, task_id
from anu_watcher.model.text import nfc
from anu_watcher.model.validation import LENIENT, tidy, validate_quickly

FOLDER_FIELDS = ("execution_cwd", "target_worktree", "artifact_root", "finish_task_cwd", "goal_assertion_cwd")
NULLABLE_FIELDS = ("report_path", "decision_path")
EVIDENCE_FIELDS = ("artifact_root", *NULLABLE_FIELDS)
LOCATION_FIELDS = (*FOLDER_FIELDS, "git_branch", "git_head", *NULLABLE_FIELDS, "verification_commands", "worktree_role")


@dataclass(frozen=True)
class Callback:
    __pydantic_config__ = LENIENT

    task_id: str
    outcome: Literal["success", "failure"] = "success"
    execution_cwd: str | None = None
    target_worktree: str | None = None
    artifact_root: str | None = None
    git_branch: str | None = None
    git_head: str | None = None
    report_path: str | None = None
    decision_path: str | None = None
    verification_commands: tuple[str, ...] | None = None
    finish_task_cwd: str | None = None
    goal_assertion_cwd: str | None = None
    worktree_role: str | None = None

    def __post_init__(self) -> None:
        for name in (*FOLDER_FIELDS, *NULLABLE_FIELDS):
            path = getattr(self, name)
            if path and ("\0" in path or (name in FOLDER_FIELDS and not path.startswith(("/", "~")))):
                raise FieldError(name, "should be an absolute path")
        tidy(
            self,
            task_id=task_id(self.task_id),
            git_head=self.git_head and commit_id(self.git_head, "git_head"),
            git_branch=self.git_branch and nfc(self.git_branch.strip()).removeprefix("refs/heads/"),
        )


@dataclass(frozen=True)
class Received:
    """A callback as it arrived."""

    callback: Callback
    missing: tuple[str, ...]
    file: str = ""
    id: str = ""
    written_at: float = 0


def parse_callback(data: object, file: Path | str) -> Received:
    keys: set[str] = set()
    if isinstance(data, dict):
        keys = set(data)
        data = {key: value for key, value in data.items() if value not in (None, "")}
        if isinstance(data.get("outcome"), str):
            data["outcome"] = data["outcome"].strip().lower()
    callback = validate_quickly(Callback, data, file)
    absent = (n for n in LOCATION_FIELDS if (n not in keys if n in NULLABLE_FIELDS else getattr(callback, n) is None))
    return Received(callback, tuple(absent), str(file))


@dataclass(frozen=True)
class Checkout:
    """A folder, as git sees it."""

    path: str
    exists: bool = False
    is_top: bool = False
    branch: str | None = None


@dataclass(frozen=True)
class Whereabouts:
    """What the disk says about a callback's claims. Paths are resolved and keyed by their field."""

    paths: dict[str, str] = field(default_factory=dict)
    absent: frozenset[str] = frozenset()
    checkout: Checkout | None = None
    head_on_branch: bool | None = None
