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


class Order(TypedDict):
    """The terms on which an agent works."""

    authorization: str | None
    budget: int | None  # changed lines of source
    expected_files: list[str]
    forbidden_paths: list[str]


class Envelope(TypedDict):
    """Asks someone to act. It also carries the eleven location fields."""

    schema_version: Literal[1]
    id: str
    task_id: str
    to: Recipient
    markers: list[Marker]
    next_steps: list[str]
    title: NotRequired[str | None]
    pr_url: NotRequired[str | None]
    order: NotRequired[Order | None]  # only to an agent
