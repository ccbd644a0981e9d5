"""A folder of JSON inputs, read again only where it has changed."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from anu_watcher.model.errors import InputError, Malformed
from anu_watcher.model.text import digest
from anu_watcher.system.files import input_names, parse_json, read_file, signature

T = TypeVar("T")
_WRITE_GRACE = 2.0  # seconds after its last write for which a file may be half-written
_LONGEST_WRITE = 20.0  # seconds, for one that keeps being written to
_REMOVAL_GRACE = 0.5  # some editors move a file away before they write it again
_COARSEST_CLOCK = 2.0  # seconds within which a file system may give two writes the same time


@dataclass(frozen=True)
class Entry(Generic[T]):
    """One file as it was read: its value, or its error."""

    path: Path
    signature: str
    written_at: float = 0
    content: bytes = b""
    value: T | None = None
    error: InputError | None = None
    broken_document: object = None  # it may still say whose it is

    @cached_property
    def version(self) -> str:
        return digest(self.signature, self.content)


class InputCache(Generic[T]):
    def __init__(self, path: Path, parse: Callable[[object, Path], T], limit: int) -> None:
        self.path = path
        self.entries: dict[str, Entry[T]] = {}
        self.unsettled: dict[str, float] = {}  # name: since when it has been missing or half-written
        self._parse = parse
        self._limit = limit
        self._prefix = f"{path}/"
        self._at_rest: set[str] = set()  # read so long after their last change that any other will show in a `stat`

    def suspects(self) -> list[str]:
        """The names that may have changed, by a `stat` of each."""
        try:
            names = input_names(self.path)
        except OSError:
            return list(self.entries)  # reading each one tells its task what is wrong
        changed = {name for name in names if not self._looks_the_same(name)}
        gone = self.entries.keys() - names
        return sorted(changed | gone | self.unsettled.keys())

    def refresh(self, name: str) -> bool:
        """Returns whether the entry changed. While a file is in flux, the last good entry stands."""
        if name in self._at_rest and self._looks_the_same(name):
            return False
        self._at_rest.discard(name)
        old = self.entries.get(name)
        new = self._read(name)
        if patience := _patience(old, new):
            since = self.unsettled.setdefault(name, time.monotonic())
            if time.monotonic() - since < patience:
                return False
        self.unsettled.pop(name, None)
        if not new:
            self.entries.pop(name, None)
            return old is not None
        self.entries[name] = new
        return not old or old.version != new.version

    def _looks_the_same(self, name: str) -> bool:
        entry = self.entries.get(name)
        return entry is not None and entry.signature == signature(self._prefix + name)

    def _read(self, name: str) -> Entry[T] | None:
        path = self.path / name
        now = time.time()
        seen = signature(path)
        try:
            status = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return Entry(path, seen, error=InputError(f"cannot be read: {error.strerror}", path))
        try:
            content = read_file(path, self._limit)
        except FileNotFoundError:
            return None
        except InputError as error:
            return Entry(path, seen, status.st_mtime, error=error.with_traceback(None))
        entry = self.entries.get(name)
        if not entry or entry.signature != seen or entry.content != content:
            entry = self._parsed(path, seen, status.st_mtime, content)
        if not entry.error and now - status.st_ctime > _COARSEST_CLOCK:
            self._at_rest.add(name)
        return entry

    def _parsed(self, path: Path, seen: str, written_at: float, content: bytes) -> Entry[T]:
        document = None
        try:
            document = parse_json(content, path)
            return Entry(path, seen, written_at, content, self._parse(document, path))
        except InputError as error:
            return Entry(path, seen, written_at, content, error=error.with_traceback(None), broken_document=document)


def _patience(old: Entry[T] | None, new: Entry[T] | None) -> float:
    """For how many seconds to disbelieve that a file is gone or broken."""
    if not new:
        return _REMOVAL_GRACE if old else 0
    if old and old.error:
        return 0
    if isinstance(new.error, Malformed) and abs(time.time() - new.written_at) < _WRITE_GRACE:
        return _LONGEST_WRITE
    return 0
