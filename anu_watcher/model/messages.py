"""Markers and envelopes, as they are written."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from anu_watcher.model.config import Recipient
from anu_watcher.model.verdict import Kind


class MarkerReason(TypedDict):
    code: str
    detail: str


class Marker(TypedDict):
    """Says that something happened. It appears whole and never changes."""

    schema_version: Literal[1]
    id: str
    task_id: str
    kind: Kind
    rule: int | None
    created_at: str
    head_sha: str | None
    summary: str
    reasons: list[MarkerReason]
    details: dict[str, Any]


class Location(TypedDict):
    """Rule 4's eleven fields."""

    execution_cwd: str
    target_worktree: str
    artifact_root: str
    git_branch: str
    git_head: str | None
    report_path: str | None
    decision_path: str | None
    verification_commands: list[str]
    finish_task_cwd: str
    goal_assertion_cwd: str
    worktree_role: str


class Order(TypedDict):
    """The terms on which an agent works."""

    authorization: str | None
    budget: int | None  # changed lines of source
    expected_files: list[str]
    forbidden_paths: list[str]


class Envelope(Location):
    """Asks someone to act."""

    schema_version: Literal[1]
    id: str
    task_id: str
    to: Recipient
    markers: list[Marker]
    next_steps: list[str]
    title: NotRequired[str | None]
    pr_url: NotRequired[str | None]
    order: NotRequired[Order | None]  # only to an agent
