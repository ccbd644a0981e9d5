"""What a cue file holds."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from anu_watcher.model.errors import FieldError

Sign = tuple[str, str]  # a word that must be in the line, which is quick to test; then a regular expression


@dataclass(frozen=True)
class Concept:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    reason: Literal["critical7", "credential", "admin_override", "contract", "scope", "language"] | None = None
    replace: bool = False
    in_tests: Literal["always", "never", "only"] | None = None
    cues: tuple[str, ...] = ()
    strong_hints: tuple[str, ...] = ()
    weak_hints: tuple[str, ...] = ()
    added: tuple[Sign, ...] = ()
    removed: tuple[Sign, ...] = ()
    changed: tuple[Sign, ...] = ()

    def __post_init__(self) -> None:
        for name in ("added", "removed", "changed"):
            for word, pattern in getattr(self, name):
                if word != word.lower():
                    raise FieldError(name, f"{word!r} can never match, since lines are read in lower case")
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise FieldError(name, f"the pattern for {word!r} is no regular expression: {error}") from None

    @property
    def code(self) -> str:
        return self.reason or "critical7"

    def applies(self, to_test: bool) -> bool:
        return (self.in_tests or "never") != ("never" if to_test else "only")

    def following(self, earlier: "Concept") -> "Concept":
        """What it does not say stays as the earlier concept of its name has it."""
        return replace(self, reason=self.reason or earlier.reason, in_tests=self.in_tests or earlier.in_tests)


@dataclass(frozen=True)
class CueFile:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    concepts: dict[str, Concept] = field(default_factory=dict)
