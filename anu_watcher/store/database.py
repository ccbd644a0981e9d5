"""The database file: its schema, its transactions, and what happens when it is damaged."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any

from anu_watcher.model.errors import InputError
from anu_watcher.system.files import signature

NAME = "state.db"

SCHEMA_VERSION = 2
_BUSY_SECONDS = 30
AMONG = "task_id IN (SELECT value FROM json_each(?))"
_ENCODER = json.JSONEncoder(default=vars, separators=(",", ":"), check_circular=False)


def encode(value: object) -> str | None:
    """As JSON, with dataclasses as objects."""
    if value is None:
        return None
    return _ENCODER.encode(value)


class Database:
    def __init__(self, path: Path | None) -> None:
        """With no path it lives in memory."""
        self.path = path
        self.lock = RLock()
        self._damaged = False
        self._connect()

    @classmethod
    def if_any(cls, path: Path) -> "Database":
        """For a reader, which must neither create the file nor migrate it: an older daemon may still be using it."""
        if not path.exists():
            return cls(None)
        if schema_version(path) >= SCHEMA_VERSION:
            return cls(path)
        copy = cls(None)
        with closing(sqlite3.connect(path, _BUSY_SECONDS)) as original:
            original.backup(copy._connection)
        copy._migrate()
        return copy

    @classmethod
    def open_or_replace(cls, path: Path) -> "Database":
        """Only for the holder of the daemon's lock."""
        try:
            database = cls(path)
            if database.rows("PRAGMA quick_check(1)") == [("ok",)]:
                return database
            database.close()
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
        _set_aside(path)
        return cls(path)

    def copy_in_memory(self) -> "Database":
        copy = Database(None)
        self._connection.backup(copy._connection)
        return copy

    def replace_if_lost(self) -> bool:
        """Starts afresh if the file was damaged, removed or swapped while we ran."""
        with self.lock:
            if not self.path:
                return False
            if not self._damaged and _inode(self.path) == self._inode:
                return False
            self.close()
            _set_aside(self.path)
            self._connect()
            return True

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                self._damaged |= _is_damage(error)
                raise

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        with self.lock:
            self.rows("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self.rows("COMMIT")
            finally:
                self._connection.rollback()

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def _connect(self) -> None:
        if self.path:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._connection = sqlite3.connect(
            self.path or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._damaged = False
        try:
            self._migrate()
        except BaseException:
            self._connection.close()
            raise
        self._inode = _inode(self.path) if self.path else ""

    def _migrate(self) -> None:
        self.rows("PRAGMA synchronous = FULL")
        if self.rows("PRAGMA user_version") == [(SCHEMA_VERSION,)]:
            return
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            [(version,)] = self.rows("PRAGMA user_version")
            if version > SCHEMA_VERSION:
                raise InputError(f"has schema version {version}, from a newer anu-watcher; upgrade", self.path or "")
            for number in range(version + 1, SCHEMA_VERSION + 1):
                import_module(f"anu_watcher.store.migrations.schema_{number}").migrate(self)
            self.rows(f"PRAGMA user_version = {SCHEMA_VERSION}")


def schema_version(path: Path) -> int:
    with closing(sqlite3.connect(path, _BUSY_SECONDS)) as connection:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _inode(path: Path) -> str:
    return signature(path).partition(" ")[0]


def _set_aside(path: Path) -> None:
    moment = time.strftime("%Y%m%dT%H%M%S")
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{path}{suffix}", f"{path}.damaged-{moment}{suffix}")
