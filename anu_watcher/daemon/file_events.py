"""inotify, through watchdog. Events only make the watcher quick: sweeps find whatever they miss."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch
from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

from anu_watcher.system.files import signature
from anu_watcher.system.log import log

# Half a second by default, for which a rename that waits for its other half holds up every later event.
InotifyMoveEventGrouper.delay = 0.01
MAX_FOLDERS = 400  # each costs a thread
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileClosedEvent,
    events.FileAttribEvent,
    events.FileModifiedEvent,  # without it, watchdog does not ask the kernel for a `touch` either
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class _Watch(NamedTuple):
    folder_signature: str
    observed: ObservedWatch


class FileEvents(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[str], None], lost: Callable[[], None]) -> None:
        self._changed = changed
        self._lost = lost
        self._observer = Observer()
        self._watches: dict[str, _Watch] = {}
        self._deleted: set[str] = set()
        self._complaint: str | None = None
        self._lock = Lock()
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with suppress(Exception):  # it would kill the observer
            if isinstance(event, events.EventsLostEvent):
                self._lost()
            if isinstance(event, events.DirDeletedEvent) and event.src_path in self._watches:
                self._deleted.add(str(event.src_path))  # a new folder may get the same inode
            for path in filter(None, (event.src_path, event.dest_path)):
                self._changed(str(path))

    def follow(self, folders: Mapping[str, bool], only_these: bool = False) -> None:
        """Watches each folder, and below it if its value is true."""
        with self._lock:
            if only_these:
                for folder in self._watches.keys() - folders.keys():
                    self._drop(folder)
            for folder, below in folders.items():
                self._follow(folder, below)

    def stop(self) -> None:
        self._observer.stop()
        self._observer.join(2)

    def _follow(self, folder: str, below: bool) -> None:
        folder_signature = signature(folder)
        if watch := self._watches.get(folder):
            # A watch on a folder that was deleted or renamed goes silent without failing.
            is_alive = watch.folder_signature == folder_signature and folder not in self._deleted
            if is_alive and (watch.observed.is_recursive or not below):
                return
            self._drop(folder)
        if not folder_signature or len(self._watches) >= MAX_FOLDERS:
            return
        try:
            observed = self._observer.schedule(
                self, folder, recursive=below, event_filter=_KINDS, follow_symlink=not below
            )
        except OSError as error:
            if self._complaint != error.strerror and not isinstance(error, FileNotFoundError):
                self._complaint = error.strerror
                log("file_events_unavailable", "warning", message=f"{folder} is polled instead: {error}")
            return
        self._watches[folder] = _Watch(folder_signature, observed)

    def _drop(self, folder: str) -> None:
        self._deleted.discard(folder)
        with suppress(KeyError, OSError):
            self._observer.unschedule(self._watches.pop(folder).observed)
