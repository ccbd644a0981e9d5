"""A fact that could not be read. What depends on it is unknown, never clean."""

from dataclasses import dataclass

from anu_watcher.model.errors import InputError, Unavailable


@dataclass(frozen=True)
class Unknown:
    error: Unavailable | InputError
