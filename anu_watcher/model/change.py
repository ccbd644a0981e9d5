"""A difference between two versions of a repository."""

from typing import NamedTuple

ABSENT = "000000"
REGULAR = "100644"
EXECUTABLE = "100755"
SUBMODULE = "160000"


class Change(NamedTuple):
    """One path's change, as git lists it. A rename is a deletion and an addition."""

    path: str
    old_mode: str = REGULAR
    new_mode: str = REGULAR
    old_blob: str = ""
    new_blob: str = ""
    lines: int | None = 0  # added plus removed; None for a binary

    @property
    def added(self) -> bool:
        return self.old_mode == ABSENT

    @property
    def deleted(self) -> bool:
        return self.new_mode == ABSENT


class Edit(NamedTuple):
    """A change with its text. A `fragment` is a few lines whose surroundings are not known."""

    change: Change
    before: str = ""
    after: str = ""
    fragment: bool = False


class Leak(NamedTuple):
    """A secret, and where it was committed. Only its fingerprint may be stored or shown."""

    path: str
    commit: str
    kind: str
    fingerprint: str
    value: str
