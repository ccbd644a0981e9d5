"""Something that the chair said by command. It is kept, with the evidence that it was made on."""

from dataclasses import dataclass
from enum import StrEnum, auto

from anu_watcher.model.status import Condition


class Action(StrEnum):
    AUTHORIZE = auto()
    REVOKE = auto()
    APPROVE_HEAD = auto()
    APPROVE = auto()
    REJECT = auto()
    DISMISS = auto()
    RESEND = auto()
    RECHECK = auto()


@dataclass(frozen=True)
class Decision:
    task_id: str
    action: Action
    by: str
    at: str
    summary: str
    subject: str = ""  # an authorization's id, or a commit
    evidence: Condition | None = None  # as the chair saw it
    note: str = ""  # for the agent
