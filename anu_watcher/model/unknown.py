"""A fact that could not be read. What depends on it is unknown, never clean."""

from dataclasses import dataclass
from typing import TypeVar

from anu_watcher.model.errors import InputError, Unavailable

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class Unknown:
    error: Unavailable | InputError


def known(fact: Fact | Unknown) -> Fact | None:
    return None if isinstance(fact, Unknown) else fact
