"""What a file promises to the outside, and the code that it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field


class Unparsable(Exception):
    pass


@dataclass
class Outline:
    code: list[str] = field(default_factory=list)  # lines, less comments and messages
    fixed: dict[str, str] = field(default_factory=dict)  # adding, changing or removing one changes the contract
    kept: set[str] = field(default_factory=set)  # may be added, but not removed
    shapes: dict[str, str] = field(default_factory=dict)  # count only when both versions have them

    def differences(self, new: "Outline") -> Iterator[str]:
        for name in sorted({*self.fixed, *self.kept} - {*new.fixed, *new.kept}):
            yield f"{name} is removed"
        for name in sorted(new.fixed.keys() - self.fixed.keys()):
            yield f"{name} is added"
        for before, after in ((self.fixed, new.fixed), (self.shapes, new.shapes)):
            for name in sorted(before.keys() & after.keys()):
                if before[name] != after[name]:
                    yield f"{name} changes from {before[name] or 'nothing'} to {after[name] or 'nothing'}"
