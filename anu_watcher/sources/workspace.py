"""The workspace's input files, gathered into tasks and chains."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any

from anu_watcher.model.agent_note import parse_agent_note
from anu_watcher.model.callback import Received, parse_callback
from anu_watcher.model.chain import Chain, Place, Task
from anu_watcher.model.config import Config
from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.findings_file import FindingsFile, parse_findings
from anu_watcher.model.handoff import MAX_HANDOFF_BYTES, SHELF, Handoff, task_id
from anu_watcher.model.handoff_keys import name_in, parse_handoff
from anu_watcher.model.text import digest, natural_order, nfc, without_credentials
from anu_watcher.sources.handoff_files import same_id
from anu_watcher.sources.input_cache import Entry, InputCache
from anu_watcher.sources.places import place_of
from anu_watcher.sources.remote_names import github_repo
from anu_watcher.system.files import MIB, is_input
from anu_watcher.system.folder_lock import locked

_SETTLE_SECONDS = 3
_BEFORE_FIRST_START = 3600  # seconds before the watcher's first start in which a stray callback is still news


class _Inputs:
    """One folder's files, and the task that each belongs to."""

    def __init__(self, cache: InputCache[Any]) -> None:
        self.cache = cache
        self.owners: dict[str, str] = {}  # file name: task
        self.names: dict[str, set[str]] = {}  # task: file names

    def of(self, task: str) -> list[Entry[Any]]:
        return [self.cache.entries[name] for name in sorted(self.names.get(task, ()))]

    def add(self, name: str, task: str) -> None:
        self.owners[name] = task
        self.names.setdefault(task, set()).add(name)

    def remove(self, name: str) -> str | None:
        """Returns the task that the file belonged to."""
        task = self.owners.pop(name, None)
        if task:
            self.names[task].discard(name)
            if not self.names[task]:
                del self.names[task]
        return task


class Workspace:
    def __init__(self, config: Config, places: dict[str, Place], watching_since: float | None = None) -> None:
        """`places` are those of every task that is remembered, and `watching_since` is the watcher's first start."""
        self._config = config
        self._places = places
        self._watching_since = watching_since or time.time()
        self._earlier_owners = {place.file: task for task, place in places.items()}
        read_handoff = partial(parse_handoff, site=config.handoff)
        self._handoffs = _Inputs(InputCache(config.folder("handoffs"), read_handoff, MAX_HANDOFF_BYTES))
        self._findings = _Inputs(InputCache(config.folder("findings"), parse_findings, 16 * MIB))
        self._callbacks = _Inputs(InputCache(config.folder("callbacks"), parse_callback, MIB))
        self._notes = _Inputs(InputCache(config.folder("agent-notes"), parse_agent_note, MIB))
        self._folders = {
            inputs.cache.path: inputs for inputs in (self._handoffs, self._findings, self._callbacks, self._notes)
        }
        self._tasks: dict[str, Task] = {}
        self._members: dict[str, set[str]] = defaultdict(set)  # chain key: tasks
        self._chains: dict[str, Chain] = {}  # by key, until a member changes
        self._lock = RLock()

    def is_input(self, path: Path) -> bool:
        return path.parent in self._folders and is_input(path.name)

    def suspects(self) -> list[Path]:
        """The input files that may have changed since they were read."""
        with self._lock:
            return [folder / name for folder, inputs in self._folders.items() for name in inputs.cache.suspects()]

    def unsettled(self) -> list[Path]:
        """The input files that have just gone, or seem half-written."""
        with self._lock:
            return [folder / name for folder, inputs in self._folders.items() for name in inputs.cache.unsettled]

    def scan_until_settled(self) -> None:
        """Waits a moment for files that are being written, since a missing member would change a chain."""
        self.refresh(self.suspects())
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self.unsettled() and time.monotonic() < deadline:
            time.sleep(0.05)
            self.refresh(self.unsettled())

    def refresh(self, files: Iterable[Path]) -> set[str]:
        """Reads these files again. Returns the tasks whose inputs changed, with the rest of their former chains."""
        files = list(files)
        if self._may_be_returning(files):
            with suppress(OSError), locked(self._handoffs.cache.path):
                files += self.suspects()
        with self._lock:
            changed: set[str] = set()
            for file in files:
                changed |= self._reread(self._folders[file.parent], file.name)
            return self._rebuild(changed)

    def _may_be_returning(self, files: Iterable[Path]) -> bool:
        """`untrack --undo` puts a chain back one file at a time, and a part of a chain must not be judged alone."""
        cache = self._handoffs.cache
        has_new_handoff = any(file.parent == cache.path and file.name not in cache.entries for file in files)
        return has_new_handoff and (cache.path / SHELF).is_dir()

    def chain(self, task: str, afresh: bool = False) -> Chain | None:
        """The task's chain. `afresh` first reads its handoffs and findings again, if they have changed."""
        with self._lock:
            if afresh:
                self._refresh_chain(task)
            found = self._tasks.get(task)
            return self._chain(found.chain_key) if found else None

    def chain_on(self, key: str) -> Chain | None:
        """The chain with this `chain_key`."""
        with self._lock:
            return self._chain(key) if key in self._members else None

    def chains(self) -> list[Chain]:
        with self._lock:
            return [self._chain(key) for key in self._members]

    def _chain(self, key: str) -> Chain:
        if key not in self._chains:
            ordered = sorted(self._members[key], key=natural_order)
            self._chains[key] = Chain(tuple(self._tasks[member] for member in ordered))
        return self._chains[key]

    def _refresh_chain(self, task: str) -> None:
        if task not in self._tasks:
            return
        changed: set[str] = set()
        for member in self._members[self._tasks[task].chain_key]:
            for inputs in (self._handoffs, self._findings):
                for name in list(inputs.names.get(member, ())):
                    changed |= self._reread(inputs, name)
            place = self._tasks[member].place
            if place and not place.remote:  # its worktree may have appeared since
                changed.add(member)
        self._rebuild(changed)

    def _reread(self, inputs: _Inputs, name: str) -> set[str]:
        """If the file has changed, files it under its task, and returns its old and new owners."""
        if not inputs.cache.refresh(name):
            return set()
        old = inputs.remove(name) or self._earlier_owners.pop(str(inputs.cache.path / name), None)
        new = None
        if entry := inputs.cache.entries.get(name):
            new = self._owner(inputs, entry, old)
            inputs.add(name, new)
        return {task for task in (old, new) if task}

    def _owner(self, inputs: _Inputs, entry: Entry[Any], old: str | None) -> str:
        if inputs is self._findings:
            with suppress(FieldError):
                return task_id(entry.path.stem)
            return _made_up_id(nfc(entry.path.stem))
        if isinstance(entry.value, Received):
            return entry.value.callback.task_id
        if entry.value:
            return str(entry.value.task_id)
        return old or self._claimed_owner(inputs, entry) or self._owner_by_name(inputs, nfc(entry.path.stem))

    def _claimed_owner(self, inputs: _Inputs, broken: Entry[Any]) -> str | None:
        document = broken.broken_document
        if not isinstance(document, dict):
            return None
        key = "task_id"
        if inputs is self._handoffs:
            key = name_in(document, key, self._config.handoff)
        if isinstance(document.get(key), str):
            with suppress(FieldError):
                return task_id(document[key])
        return None

    def _owner_by_name(self, inputs: _Inputs, stem: str) -> str:
        """A callback or a note is usually named for its task, as in `task-7.done.json`. Otherwise an id is made up."""
        if inputs is not self._handoffs:
            cuts = [separator.start() for separator in re.finditer("[._-]|$", stem)]
            for cut in reversed(cuts):
                if stem[:cut] in self._handoffs.names or stem[:cut] in self._places:
                    return stem[:cut]
        return _made_up_id(stem)

    def _rebuild(self, tasks: set[str]) -> set[str]:
        """Assembles these tasks anew. Returns them, with the other members of the chains that they were in."""
        affected = set(tasks)
        for key in {self._tasks[task].chain_key for task in tasks if task in self._tasks}:
            affected |= self._members[key]
        for task in sorted(tasks, key=natural_order):  # a follow-up takes its remote from the task that it follows
            if old := self._tasks.pop(task, None):
                self._leave_chain(old)
            if new := self._assemble(task):
                self._tasks[task] = new
                self._members[new.chain_key].add(task)
                self._chains.pop(new.chain_key, None)
        return affected

    def _leave_chain(self, task: Task) -> None:
        self._chains.pop(task.chain_key, None)
        self._members[task.chain_key].discard(task.id)
        if not self._members[task.chain_key]:
            del self._members[task.chain_key]

    def _assemble(self, task: str) -> Task | None:
        handoffs = self._handoffs.of(task)
        if not handoffs:
            return self._strays(task)
        findings = self._findings.of(task)
        callbacks = self._callbacks.of(task)
        notes = sorted(self._notes.of(task), key=lambda note: note.written_at)
        current_callbacks = _from_newest_good_one(callbacks)
        problems = [entry.error for entry in (*handoffs, *findings, *current_callbacks, *notes) if entry.error]
        handoff = handoffs[0].value
        if len(handoffs) > 1:
            problems.append(same_id(handoffs[1].path, handoffs[0].path))
            handoff = None
        if handoff:
            self._places[task] = self._place(handoff, handoffs[0].path)
        return Task(
            id=task,
            place=self._places.get(task),
            handoff=handoff,
            handoff_bytes=handoffs[0].content,
            handoff_version=_version(handoffs),
            findings_file=_findings_file(findings),
            findings_version=_version(findings),
            callback=_newest_callback(callbacks),
            problems=tuple(problems),
            callbacks_version=_version([*callbacks, *notes]),
            agent_notes=tuple(note.value for note in notes if note.value),
        )

    def _strays(self, task: str) -> Task | None:
        """A stand-in for a task that has no handoff, if somebody should hear of the files that name it."""
        if task in self._places:
            return None  # what a task leaves behind when its handoff is removed is no mistake
        since = max(time.time() - self._config.retention_seconds, self._watching_since - _BEFORE_FIRST_START)
        broken_notes = [note for note in self._notes.of(task) if note.error]
        strays = [*self._findings.of(task), *self._callbacks.of(task), *broken_notes]
        problems = [entry.error or _no_such_task(task, entry.path) for entry in strays if entry.written_at > since]
        if not problems:
            return None
        return Task(task, problems=tuple(problems), callbacks_version=_version(strays))

    def _place(self, handoff: Handoff, file: Path) -> Place:
        place = place_of(handoff, file, self._config.workspace, self._places)
        if place.remote and place.remote.startswith("http") and github_repo(place.remote, self._config.github.api_url):
            return replace(place, remote=without_credentials(place.remote))  # the watcher has a token of its own
        return place


def _made_up_id(stem: str) -> str:
    return re.sub(r"[^\w.+-]|^\W", "_", stem)[:36] or "_"


def _no_such_task(task: str, file: Path) -> InputError:
    if file.parent.name == "findings":
        return InputError("is named after no task, so nobody gets its findings; name it TASK.json", file)
    return InputError("there is no such task", file, "task_id", detail=task)


def _version(entries: list[Entry[Any]]) -> str:
    if not entries:
        return ""
    return digest([entry.version for entry in entries])


def _findings_file(entries: list[Entry[FindingsFile]]) -> FindingsFile | None:
    if not entries or not entries[0].value:
        return None
    return replace(entries[0].value, written_at=entries[0].written_at, version=_version(entries))


def _from_newest_good_one(callbacks: list[Entry[Received]]) -> list[Entry[Received]]:
    """A good callback replaces all before it, broken ones too."""
    newest = max((entry.written_at for entry in callbacks if entry.value), default=float("-inf"))
    return [entry for entry in callbacks if entry.written_at >= newest]


def _newest_callback(callbacks: list[Entry[Received]]) -> Received | None:
    for entry in sorted(callbacks, key=lambda entry: (entry.written_at, entry.path), reverse=True):
        if entry.value:
            return replace(entry.value, id=digest(entry.path.name, entry.content), written_at=entry.written_at)
    return None
