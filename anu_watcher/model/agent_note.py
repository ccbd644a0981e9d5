"""What an agent, or its launcher, tells the watcher. A note can hold a task back, and authorizes nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from anu_watcher.model.handoff import TaskId
from anu_watcher.model.validation import LENIENT, Check, Checked, validate

MAX_NOTE_TEXT = 4000


@dataclass(frozen=True)
class AgentNote(Checked):
    __pydantic_config__ = LENIENT

    task_id: TaskId
    id: str
    kind: Literal["ask", "exit"]
    text: Annotated[str, Check(lambda text, _: text[:MAX_NOTE_TEXT])]  # the question, or how the process ended
    markers: tuple[str, ...] = ()  # those that it disputes, or that its order carried


def parse_agent_note(data: object, file: Path | str) -> AgentNote:
    return validate(AgentNote, data, file)
