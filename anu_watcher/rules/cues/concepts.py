"""What a cue file holds."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from anu_watcher.model.errors import FieldError
from anu_watcher.model.reason import Code, Reason, Tier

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
        for key in ("added", "removed", "changed"):
            for sign in getattr(self, key):
                _check_sign(sign, key)

    @property
    def code(self) -> str:
        return self.reason or "critical7"

    def applies(self, to_test: bool) -> bool:
        """Whether its cues and signs count in a test file, or in any other file."""
        if to_test:
            return self.in_tests in ("always", "only")
        return self.in_tests != "only"

    def following(self, earlier: "Concept") -> "Concept":
        """This concept, with the earlier one's `reason` and `in_tests` where it gives none."""
        return replace(self, reason=self.reason or earlier.reason, in_tests=self.in_tests or earlier.in_tests)


@dataclass(frozen=True)
class CueFile:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    concepts: dict[str, Concept] = field(default_factory=dict)


def reason_for(name: str, concept: Concept, path: str, evidence: str) -> Reason:
    """The reason that a concept gives. Its concern is the concept's name."""
    detail = f"{name.replace('_', ' ')}: {evidence}"
    if concept.code == Code.CREDENTIAL:
        return Reason(concept.code, f"{Tier.NET_NEW} {detail}", path, name, Tier.NET_NEW)
    return Reason(concept.code, detail, path, name)


def _check_sign(sign: Sign, key: str) -> None:
    word, pattern = sign
    if word != word.lower():
        raise FieldError(key, f"{word!r} can never match, since lines are read in lower case")
    try:
        re.compile(pattern)
    except re.error as error:
        raise FieldError(key, f"the pattern for {word!r} is no regular expression: {error}") from None
