"""Reads many items in as few requests as GitHub can bear."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import ceil
from typing import Generic, TypeVar

from anu_watcher.model.errors import Postponed, Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")
_SMALLEST = 5
_OUTAGE = 12  # failures in a row: more than it takes to corner one bad item
_SHORTEST_PATIENCE = 60
_LONGEST_PATIENCE = 6 * 3600


@dataclass
class _Tally(Generic[Item, Result]):
    results: dict[Item, Result | Unavailable] = field(default_factory=dict)
    failed: dict[Item, Unavailable] = field(default_factory=dict)
    failures_in_a_row: int = 0


class Batches(Generic[Item, Result]):
    """A batch that fails is halved, so that one bad item blinds no other.

    If both halves are served, the batch was too heavy, and later ones are no larger than a half. A larger size is
    tried again after a while, and each failure doubles that while, since GitHub charges extra for a timeout.
    """

    def __init__(
        self,
        read: Callable[[Sequence[Item]], Mapping[Item, Result | Unavailable]],
        largest: int,
        price: Callable[[Item], float] = lambda _: 0,
    ) -> None:
        """A batch has at most `largest` items, whose prices add up to at most one point."""
        self._read = read
        self._price = price
        self._largest = largest
        self._size = largest
        self._resized_at = time.monotonic()
        self._patience = _SHORTEST_PATIENCE
        self._troublesome: set[Item] = set()  # these failed alone, so they are read alone

    def requests_for(self, items: Sequence[Item]) -> int:
        return len(list(self._batches(items)))

    def read(self, items: Sequence[Item]) -> dict[Item, Result | Unavailable]:
        """Raises Unavailable if nothing at all could be read."""
        self._grow_if_calm()
        tally: _Tally[Item, Result] = _Tally()
        self._read_in_batches([item for item in items if item not in self._troublesome], tally)
        for item in self._troublesome.intersection(items):
            self._read_or_halve([item], tally)
        if tally.failed and not tally.results:
            raise next(iter(tally.failed.values()))
        self._troublesome.difference_update(items)
        if len(tally.failed) < _OUTAGE:
            self._troublesome.update(tally.failed)
        return tally.results | tally.failed

    def _read_in_batches(self, items: Sequence[Item], tally: _Tally[Item, Result]) -> None:
        for batch in self._batches(items):
            self._read_or_halve(batch, tally)

    def _batches(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """One at a time, since reading one may change the size of the next."""
        start = 0
        while start < len(items):
            candidates = items[start : start + self._size]
            affordable = sum(total <= 1 for total in accumulate(map(self._price, candidates)))
            yield candidates[:affordable]
            start += affordable

    def _read_or_halve(self, batch: Sequence[Item], tally: _Tally[Item, Result]) -> None:
        try:
            tally.results |= self._read(batch)
        except Postponed:
            raise
        except Unavailable as error:
            tally.failures_in_a_row += 1
            is_outage = tally.failures_in_a_row >= _OUTAGE
            if is_outage and not tally.results:
                raise
            if is_outage or len(batch) == 1:
                tally.failed |= dict.fromkeys(batch, error)
            else:
                self._read_halves(batch, tally)
        else:
            tally.failures_in_a_row = 0

    def _read_halves(self, batch: Sequence[Item], tally: _Tally[Item, Result]) -> None:
        failed_before = len(tally.failed)
        half = ceil(len(batch) / 2)
        self._read_in_batches(batch[:half], tally)
        self._read_in_batches(batch[half:], tally)
        if len(tally.failed) == failed_before and max(half, _SMALLEST) < self._size:
            self._size = max(half, _SMALLEST)
            self._resized_at = time.monotonic()
            self._patience = min(self._patience * 2, _LONGEST_PATIENCE)

    def _grow_if_calm(self) -> None:
        if time.monotonic() - self._resized_at < self._patience:
            return
        if self._size == self._largest:
            self._patience = _SHORTEST_PATIENCE
        self._size = min(self._size * 2, self._largest)
        self._resized_at = time.monotonic()
