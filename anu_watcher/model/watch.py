"""What a pass saw. While all of it stays the same, the task needs no other pass."""

from dataclasses import dataclass

from anu_watcher.model.pull import Target


@dataclass(frozen=True)
class Watch:
    version: str  # of the settings and the input files
    mark: str | None  # the forge's, or None if it could not be read
    files: dict[str, str]  # path: signature
    folders: dict[str, bool]  # where their events arrive: whether to look below
    target: Target | None
    checked_at: float
    wake_at: float | None
