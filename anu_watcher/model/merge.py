"""An agent's own part in a move from one head to another."""

from dataclasses import dataclass

from anu_watcher.model.change import Change


@dataclass(frozen=True)
class OwnChange:
    """The new head, against a merge of the old head and the base."""

    changes: tuple[Change, ...] = ()  # outside the files that conflict
    conflicts: tuple[str, ...] = ()
    merges_base: bool = False

    @property
    def paths(self) -> set[str]:
        return {*self.conflicts, *(change.path for change in self.changes)}
