"""An agent's own part in a move from one head to another."""

from dataclasses import dataclass

from anu_watcher.model.change import Change


@dataclass(frozen=True)
class OwnChange:
    """The new head, against a merge of the old head and the base."""

    changes: tuple[Change, ...] = ()  # outside the files that conflict
    conflicts: tuple[str, ...] = ()
    merged_tree: str = ""  # with git's marks in the files that conflict; empty if the base was not merged

    @property
    def merges_base(self) -> bool:
        return bool(self.merged_tree)

    @property
    def paths(self) -> set[str]:
        return {*self.conflicts, *(change.path for change in self.changes)}
