"""Tasks as the workspace has them, and the chains that follow-ups form."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from anu_watcher.model.agent_note import AgentNote
from anu_watcher.model.callback import Received
from anu_watcher.model.errors import InputError
from anu_watcher.model.findings_file import FindingsFile
from anu_watcher.model.handoff import Authorization, Handoff
from anu_watcher.model.remote import identity


def chain_key(remote: str, branch: str) -> str:
    """Tasks with the same key are one chain."""
    return f"{identity(remote)} {branch}"


@dataclass(frozen=True)
class Place:
    """Where a task lives. It is remembered, so that a broken handoff or a changed `origin` does not move the task."""

    file: str
    worktree: str
    branch: str
    remote: str | None

    @property
    def chain_key(self) -> str | None:
        """A task whose remote is unknown has none, and stands alone."""
        if not self.remote:
            return None
        return chain_key(self.remote, self.branch)


@dataclass(frozen=True)
class Task:
    """Everything that the workspace holds for one task id."""

    id: str
    place: Place | None = None
    handoff: Handoff | None = None  # None while it is broken, and for a stray callback
    handoff_bytes: bytes = b""
    handoff_version: str = ""
    findings_file: FindingsFile | None = None  # None too while it is broken
    findings_version: str = ""
    callback: Received | None = None
    problems: tuple[InputError, ...] = ()
    callbacks_version: str = ""  # of its agent's notes too
    agent_notes: tuple[AgentNote, ...] = ()  # oldest first

    @cached_property
    def chain_key(self) -> str:
        return (self.place and self.place.chain_key) or self.id

    @cached_property
    def version(self) -> str:
        return f"{self.id}={self.handoff_version},{self.findings_version},{self.callbacks_version}"


@dataclass(frozen=True)
class Chain:
    """The tasks on one remote and branch, in natural order of id. The last one leads."""

    tasks: tuple[Task, ...]

    @property
    def leader(self) -> Task:
        return self.tasks[-1]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(task.id for task in self.tasks)

    @cached_property
    def handoffs(self) -> tuple[Handoff, ...]:
        return tuple(task.handoff for task in self.tasks if task.handoff)

    @property
    def readable(self) -> bool:
        return len(self.handoffs) == len(self.tasks)

    @property
    def file(self) -> Path:
        """The leader's handoff, which holds the accepted head."""
        assert self.leader.place
        return Path(self.leader.place.file)

    def says_the_same_as(self, other: "Chain") -> bool:
        """In its handoffs and its findings. A change to a site's own keys in a handoff is none."""

        def said(chain: Chain) -> list[object]:
            return [(task.handoff, task.place, task.findings_version) for task in chain.tasks]

        return self is other or said(self) == said(other)

    @cached_property
    def authorizations(self) -> tuple[Authorization, ...]:
        """A follow-up that repeats an id repeats that authorization, with the rounds that it has used."""
        by_id = {grant.id: grant for handoff in self.handoffs for grant in handoff.authorizations}
        return tuple(by_id.values())

    @cached_property
    def version(self) -> str:
        """Changes when any input file does."""
        return " ".join(task.version for task in self.tasks)
