"""What Rule 3 remembers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HygieneState:
    cleanups: int = 0  # ordered since a round was last used
    rounds_used: int = 0  # by then
