"""The database file: its schema, its transactions, and what happens when it is damaged."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from anu_watcher.model.errors import InputError
from anu_watcher.system.files import signature

NAME = "state.db"

# One script for each schema version. A released script never changes: add another.
MIGRATIONS = (
    """
    CREATE TABLE tasks (
        task_id TEXT PRIMARY KEY, watched INTEGER NOT NULL, changed_at REAL NOT NULL,
        view TEXT NOT NULL, place TEXT, watch TEXT, callback TEXT, intents TEXT, memory TEXT
    );
    CREATE TABLE conditions (task_id TEXT NOT NULL, topic TEXT NOT NULL, data TEXT NOT NULL);
    CREATE INDEX conditions_of_task ON conditions (task_id);
    CREATE INDEX conditions_on_topic ON conditions (topic);
    CREATE TABLE timeline (number INTEGER PRIMARY KEY, task_id TEXT NOT NULL, at REAL NOT NULL, entry TEXT NOT NULL);
    CREATE INDEX timeline_of_task ON timeline (task_id);
    CREATE TABLE decisions (number INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL, data TEXT NOT NULL);
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL, channel TEXT NOT NULL, slot TEXT UNIQUE,
        is_order INTEGER NOT NULL, due_at REAL, attempts INTEGER NOT NULL DEFAULT 0, failure TEXT, payload TEXT NOT NULL
    );
    CREATE INDEX outbox_of_task ON outbox (task_id);
    CREATE INDEX outbox_on_channel ON outbox (channel);
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)


class Database:
    def __init__(self, path: Path | None) -> None:
        """With no path it lives in memory."""
        self.path = path
        self.lock = RLock()
        self._damaged = False
        self._connect()

    @classmethod
    def if_any(cls, path: Path) -> "Database":
        """For a reader, which must not create one."""
        return cls(path if path.exists() else None)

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
            if not self.path or not (self._damaged or _inode(self.path) != self._inode):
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
        self._connection = sqlite3.connect(self.path or ":memory:", 30, isolation_level=None, check_same_thread=False)
        self._damaged = False
        try:
            self._migrate()
        except BaseException:
            self._connection.close()
            raise
        self._inode = _inode(self.path) if self.path else ""

    def _migrate(self) -> None:
        self.rows("PRAGMA synchronous = FULL")
        if self.rows("PRAGMA user_version") == [(len(MIGRATIONS),)]:
            return
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            [(version,)] = self.rows("PRAGMA user_version")
            if version > len(MIGRATIONS):
                raise InputError(f"has schema version {version}, from a newer anu-watcher; upgrade", self.path or "")
            for statement in ";".join(MIGRATIONS[version:]).split(";"):
                self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _inode(path: Path) -> str:
    return signature(path).partition(" ")[0]


def _set_aside(path: Path) -> None:
    moment = time.strftime("%Y%m%dT%H%M%S")
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{path}{suffix}", f"{path}.damaged-{moment}{suffix}")
