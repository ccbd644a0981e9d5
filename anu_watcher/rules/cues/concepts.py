"""What a cue file holds."""

import re
from dataclasses import dataclass, field
from typing import Literal

from anu_watcher.model.errors import FieldError

Sign = tuple[str, str]  # a word that must be in the line, which is quick to test; then a regular expression


@dataclass(frozen=True)
class Concept:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    reason: Literal["critical7", "credential", "admin_override", "contract", "scope", "language"] = "critical7"
    replace: bool = False
    in_tests: Literal["always", "never", "only"] = "never"
    cues: tuple[str, ...] = ()
    strong_hints: tuple[str, ...] = ()
    weak_hints: tuple[str, ...] = ()
    added: tuple[Sign, ...] = ()
    removed: tuple[Sign, ...] = ()
    changed: tuple[Sign, ...] = ()

    def __post_init__(self) -> None:
        for name in ("added", "removed", "changed"):
            for word, pattern in getattr(self, name):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise FieldError(name, f"the pattern for {word!r} is no regular expression: {error}") from None

    def applies(self, to_test: bool) -> bool:
        return self.in_tests != ("never" if to_test else "only")


@dataclass(frozen=True)
class CueFile:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    concepts: dict[str, Concept] = field(default_factory=dict)
