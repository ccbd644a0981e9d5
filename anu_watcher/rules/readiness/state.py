"""What readiness remembers."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FileReview:
    """A findings file, and the head that it covers."""

    version: str = ""
    resolved: int = 0
    written_at: float = 0
    head: str = ""


@dataclass(frozen=True)
class Repair:
    """A failing check or a conflict on one head."""

    head: str
    ordered_under: str | None = None  # an authorization
    approved: bool = False
    ended: bool = False


@dataclass(frozen=True)
class Ask:
    id: str
    text: str
    about: str | None = None  # the key of the condition that it disputes


@dataclass(frozen=True)
class ReadinessState:
    file_reviews: dict[str, FileReview] = field(default_factory=dict)  # by task
    pushed_by: dict[str, float] = field(default_factory=dict)  # recent heads: a time by which each had been pushed
    repairs: dict[str, Repair] = field(default_factory=dict)  # by kind
    delivered_callback: str | None = None  # its commit was seen in an accepted head
    sent_back_callback: str | None = None  # the agent was told to push its commit
    waiting_since: dict[str, float] = field(default_factory=dict)  # by a wait's key
    excused: tuple[str, ...] = ()  # waits that the chair has given up on
    announced: str | None = None  # the head that the chair was told is ready, until it has to wait again
    chair_thinks_ready: bool = False  # nothing that they were sent since says otherwise
    last_order: tuple[str, ...] = ()  # the markers of the agent's newest envelope
    agent_exit: str | None = None  # how the agent that got it ended
    asks: tuple[Ask, ...] = ()
    notes_seen: tuple[str, ...] = ()
