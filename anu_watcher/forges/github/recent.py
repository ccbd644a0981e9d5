"""What GitHub said lately, shared between the threads that sweep and those that judge."""

from collections.abc import Mapping
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

Key = TypeVar("Key")
Value = TypeVar("Value")
_MOST_KEPT = 5000


class Recent(Generic[Key, Value]):
    def __init__(self) -> None:
        self._entries: LRUCache[Key, tuple[float, Value]] = LRUCache(_MOST_KEPT)
        self._lock = Lock()

    def keep(self, values: Mapping[Key, Value], read_at: float) -> None:
        with self._lock:
            self._entries.update({key: (read_at, value) for key, value in values.items()})

    def get(self, key: Key, since: float = float("-inf")) -> Value | None:
        """The value, if it was read at the monotonic time `since` or later."""
        with self._lock:
            entry = self._entries.get(key)
        return entry[1] if entry and entry[0] >= since else None

    def forget(self, key: Key) -> None:
        with self._lock:
            self._entries.pop(key, None)
