"""Which base a pull request may have. An agent can point its PR at a branch of its own, and then "merge the base"."""

from dataclasses import dataclass

from anu_watcher.model.reason import Reason


@dataclass(frozen=True)
class Bases:
    """Branches, by name."""

    of_pull: str
    pinned: str = ""  # the PR's when its head was pinned, or the chair last accepted one
    in_handoff: str | None = None
    default: str | None = None  # the remote's; it is read only if the others leave a doubt

    @property
    def is_retargeted(self) -> bool:
        return bool(self.pinned) and self.of_pull not in (self.pinned, self.in_handoff, self.default)

    @property
    def objection_to_merging(self) -> Reason | None:
        if not self.is_retargeted:
            return None
        return Reason("retargeted", f"it merges {self.of_pull}, which was not the PR's base when it was pinned")
