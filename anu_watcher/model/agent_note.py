"""What an agent, or its launcher, tells the watcher. A note can hold a task back, and authorizes nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from anu_watcher.model.handoff import task_id
from anu_watcher.model.validation import LENIENT, tidy, validate

MAX_NOTE_TEXT = 4000


@dataclass(frozen=True)
class AgentNote:
    __pydantic_config__ = LENIENT

    task_id: str
    id: str
    kind: Literal["ask", "exit"]
    text: str  # the agent's question, or how its process ended
    markers: tuple[str, ...] = ()  # those that it disputes, or that its order carried

    def __post_init__(self) -> None:
        tidy(self, task_id=task_id(self.task_id), text=self.text[:MAX_NOTE_TEXT])


def parse_agent_note(data: object, file: Path | str) -> AgentNote:
    return validate(AgentNote, data, file)
