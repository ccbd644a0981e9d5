"""Which tasks a changed path concerns."""

import os
from collections import defaultdict
from collections.abc import Iterable
from threading import Lock

_LEVELS = 3  # moving a folder gives no event for the files in it, so a file's folders count too


class Interests:
    def __init__(self) -> None:
        self._tasks: dict[str, set[str]] = defaultdict(set)  # by path
        self._paths: dict[str, set[str]] = {}  # by task
        self._lock = Lock()

    def tasks_for(self, path: str) -> list[str]:
        with self._lock:
            return list(self._tasks.get(path, ()))

    def note(self, task: str, files: Iterable[str]) -> None:
        """In place of the task's earlier files."""
        paths = set()
        for path in files:
            for _ in range(_LEVELS):
                paths.add(path)
                path = os.path.dirname(path)
        with self._lock:
            for path in self._paths.pop(task, set()) - paths:
                self._tasks[path].discard(task)
                if not self._tasks[path]:
                    del self._tasks[path]
            for path in paths:
                self._tasks[path].add(task)
            if paths:
                self._paths[task] = paths
