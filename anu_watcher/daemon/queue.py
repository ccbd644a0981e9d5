"""A bounded pool over a queue without duplicates."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from threading import Condition, Thread

Job = Callable[[], object]
_PER_LANE = 2
_THREADS = 96


class Queue:
    """Jobs of one lane share a few threads, so a slow remote holds up no other. Idle threads end."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._waiting: dict[str, dict[Hashable, Job]] = defaultdict(dict)
        self._running: dict[Hashable, float] = {}
        self._busy: Counter[str] = Counter()
        self._changed = Condition()
        self._closed = False

    def put(self, lane: str, key: Hashable, job: Job) -> None:
        """A key that is already waiting keeps its place. One that is running runs again afterwards."""
        with self._changed:
            if self._closed:
                return
            self._waiting[lane][key] = job
            if len(self._running) < _THREADS and (taken := self._take(lane)):
                Thread(target=self._work, args=taken, daemon=True).start()

    def longest_job(self) -> float:
        with self._changed:
            return time.monotonic() - min(self._running.values(), default=time.monotonic())

    def join(self, seconds: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._running, seconds)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._waiting.clear()

    def _take(self, *lanes: str) -> tuple[str, Hashable, Job] | None:
        """Marks the oldest job that may run now as running."""
        for lane in lanes:
            if self._busy[lane] >= _PER_LANE:
                continue
            jobs = self._waiting[lane]
            key = next((key for key in jobs if key not in self._running), None)
            if key is not None:
                self._running[key] = time.monotonic()
                self._busy[lane] += 1
                return lane, key, jobs.pop(key)
        return None

    def _work(self, lane: str, key: Hashable, job: Job) -> None:
        while True:
            try:
                job()
            except Exception as error:
                self._on_error(error)
            with self._changed:
                del self._running[key]
                self._busy[lane] -= 1
                if not self._waiting[lane]:
                    del self._waiting[lane]
                if not (taken := self._take(*self._waiting)):
                    self._changed.notify_all()
                    return
            lane, key, job = taken
