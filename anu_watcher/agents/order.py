"""An order: all that is needed to start an agent on one envelope."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from anu_watcher.agents.prompt import render_prompt
from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.handoff import task_id
from anu_watcher.model.text import to_json


@dataclass(frozen=True)
class Order:
    id: str  # the envelope's
    task_id: str
    worktree: str
    markers: list[str]
    authorization: str | None
    command: list[str]
    prompt: str

    def __post_init__(self) -> None:
        # Both ids become file names.
        task_id(self.task_id)
        if not self.id.isalnum():
            raise FieldError("id", "should be letters and digits")

    @classmethod
    def from_envelope(cls, envelope: Any, command: Sequence[str]) -> Self:
        """Raises InputError for anything but an agent's envelope."""
        try:
            if envelope["to"] != "agent":
                raise InputError('is not addressed to an agent; give this hook to = "agent"', "the envelope")
            terms = envelope.get("order") or {}
            return cls(
                id=envelope["id"],
                task_id=envelope["task_id"],
                worktree=envelope["target_worktree"],
                markers=[marker["id"] for marker in envelope["markers"]],
                authorization=terms.get("authorization"),
                command=list(command),
                prompt=render_prompt(envelope),
            )
        except KeyError as missing:
            raise InputError("is required", "the envelope", missing.args[0]) from None
        except (TypeError, AttributeError):
            raise InputError("does not have the shape that `anu-watcher schema` gives", "the envelope") from None

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return cls(**json.loads(content))

    def as_json(self) -> str:
        return to_json(asdict(self))
