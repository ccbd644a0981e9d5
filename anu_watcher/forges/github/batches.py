"""Reads many items in as few requests as GitHub can bear."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from anu_watcher.model.errors import Postponed, Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")
_LARGEST = 100
_OUTAGE = 12  # failures in a row: more than it takes to corner one bad item
_CALM = 50  # successes before a larger batch is tried again


class Batches(Generic[Item, Result]):
    """A batch that fails is halved, so that one bad item blinds no other."""

    def __init__(self, read: Callable[[Sequence[Item]], Mapping[Item, Result | Unavailable]]) -> None:
        self._read = read
        self._size, self._calm = _LARGEST, 0
        self._troublesome: set[Item] = set()

    def read(self, items: Sequence[Item]) -> dict[Item, Result | Unavailable]:
        usual = [item for item in items if item not in self._troublesome]
        pending = [usual[start : start + self._size] for start in range(0, len(usual), self._size)]
        pending += [[item] for item in items if item in self._troublesome]
        results: dict[Item, Result | Unavailable] = {}
        alone: dict[Item, Unavailable] = {}
        in_a_row, smallest_failure = 0, 0
        while pending:
            batch = pending.pop(0)
            try:
                results |= self._read(batch)
                in_a_row = 0
            except Postponed:
                raise
            except Unavailable as error:
                if (in_a_row := in_a_row + 1) >= _OUTAGE and not results:
                    raise
                if len(batch) == 1 or in_a_row >= _OUTAGE:
                    alone |= dict.fromkeys(batch, error)
                else:
                    smallest_failure = min(smallest_failure or len(batch), len(batch))
                    pending[:0] = [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        if alone and not results:
            raise next(iter(alone.values()))
        self._troublesome = set(alone) if len(alone) < _OUTAGE else set()
        self._adapt(0 if alone else smallest_failure)
        return results | alone

    def _adapt(self, too_heavy: int) -> None:
        self._calm = 0 if too_heavy else self._calm + 1
        if too_heavy:
            self._size = max(10, too_heavy // 2)
        elif self._calm % _CALM == 0:
            self._size = min(_LARGEST, self._size * 2)
