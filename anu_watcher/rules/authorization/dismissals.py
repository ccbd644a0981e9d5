"""What `dismiss` does to a condition that has no rule of its own for it: it stays quiet while it does not grow."""

from dataclasses import dataclass

from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import Topic, Verdict


@dataclass(frozen=True)
class Dismissal:
    parts: tuple[str, ...] = ()
    head: str | None = None  # for a refused push


def dismiss(seen: Condition, earlier: Dismissal | None) -> Dismissal:
    parts = (*(earlier.parts if earlier else ()), *seen["parts"])
    return Dismissal(parts, seen["now"]["head_sha"] if seen["topic"] == Topic.HEAD else None)


def is_still_dismissed(verdict: Verdict, dismissal: Dismissal) -> bool:
    """A dismissal covers only what the chair saw. A new path, or a new push, asks again."""
    if dismissal.head is not None and dismissal.head != verdict.head:
        return False
    return set(verdict.parts) <= set(dismissal.parts)
