"""A folder of JSON inputs, read again only where it has changed."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from anu_watcher.model.errors import InputError, Malformed
from anu_watcher.model.text import digest
from anu_watcher.system.files import input_names, parse_json, read_file, signature

T = TypeVar("T")
WRITE_GRACE = 2.0  # seconds that a file may stay half-written
_REMOVAL_GRACE = 0.5  # some editors move a file away before they write it again


@dataclass(frozen=True)
class Entry(Generic[T]):
    path: Path
    signature: str
    written_at: float = 0
    content: bytes = b""
    value: T | None = None
    error: InputError | None = None
    claimed_id: object = None  # a broken file may still say whose it is

    @property
    def version(self) -> str:
        return digest(self.signature, self.content)


class InputCache(Generic[T]):
    def __init__(self, path: Path, parse: Callable[[object, Path], T], limit: int) -> None:
        self.path, self._parse, self._limit = path, parse, limit
        self.entries: dict[str, Entry[T]] = {}
        self.unsettled: dict[str, float] = {}  # name: since when it has been missing or half-written

    def suspects(self) -> list[str]:
        """The names that may have changed, by a `stat` of each."""
        try:
            names = input_names(self.path)
        except OSError:
            return list(self.entries)  # reading each one tells its task what is wrong
        known, prefix = self.entries, f"{self.path}/"
        changed = (name for name in names if name not in known or known[name].signature != signature(prefix + name))
        return sorted({*changed, *(known.keys() - names), *self.unsettled})

    def refresh(self, name: str) -> bool:
        """Whether the entry changed. While a file is in flux, the last good entry stands."""
        old, new = self.entries.get(name), self._read(self.path / name)
        if new:
            young = isinstance(new.error, Malformed) and abs(time.time() - new.written_at) < WRITE_GRACE
            grace = WRITE_GRACE if young and not (old and old.error) else 0
        else:
            grace = _REMOVAL_GRACE if old else 0
        if grace and time.monotonic() - self.unsettled.setdefault(name, time.monotonic()) < (
            10 * grace if new else grace
        ):
            return False
        self.unsettled.pop(name, None)
        if new:
            self.entries[name] = new
        else:
            self.entries.pop(name, None)
        return (old and old.version) != (new and new.version)

    def _read(self, path: Path) -> Entry[T] | None:
        seen, content, data, written_at = signature(path), b"", None, 0.0
        try:
            written_at = os.lstat(path).st_mtime
            content = read_file(path, self._limit)
            if (known := self.entries.get(path.name)) and (known.signature, known.content) == (seen, content):
                return known
            data = parse_json(content, path)
            return Entry(path, seen, written_at, content, self._parse(data, path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return Entry(path, seen, error=InputError(f"cannot be read: {error.strerror}", path))
        except InputError as error:
            claimed = data.get("task_id") if isinstance(data, dict) else None
            return Entry(path, seen, written_at, content, error=error.with_traceback(None), claimed_id=claimed)
