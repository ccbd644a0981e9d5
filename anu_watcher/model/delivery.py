"""Something to deliver. It is committed with the verdict that caused it, and sent at least once."""

from dataclasses import dataclass
from typing import Any

FILES = "files"
PULL_REQUEST = "GitHub write-back"


@dataclass(frozen=True)
class Delivery:
    task_id: str
    channel: str
    payload: dict[str, Any]
    slot: str | None = None  # a newer delivery takes the place of an unsent one in the same slot
    is_order: bool = False  # withdrawn when its authorization ends
    due_at: float = 0
    number: int = 0
    attempts: int = 0
