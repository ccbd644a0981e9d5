"""The workspace's input files, gathered into tasks and chains."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any

from anu_watcher.model import remote as remotes
from anu_watcher.model.agent_note import parse_agent_note
from anu_watcher.model.callback import Received, parse_callback
from anu_watcher.model.chain import Chain, Place, Task
from anu_watcher.model.config import Config
from anu_watcher.model.errors import FieldError, InputError, Unavailable
from anu_watcher.model.findings_file import FindingsFile, parse_findings
from anu_watcher.model.handoff import Handoff, parse_handoff, task_id
from anu_watcher.model.text import digest, natural_order, nfc, without_credentials
from anu_watcher.sources.input_cache import Entry, InputCache
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import MIB, is_input, real_path


class Workspace:
    def __init__(self, config: Config, places: dict[str, Place]) -> None:
        self._config, self._places = config, places
        self._handoffs = InputCache(config.folder("handoffs"), parse_handoff, MIB)
        self._findings = InputCache(config.folder("findings"), parse_findings, 16 * MIB)
        self._callbacks = InputCache(config.folder("callbacks"), parse_callback, MIB)
        self._notes = InputCache(config.folder("agent-notes"), parse_agent_note, MIB)
        self._folders: dict[Path, InputCache[Any]] = {
            f.path: f for f in (self._handoffs, self._findings, self._callbacks, self._notes)
        }
        self._owners: dict[str, str] = {place.file: task for task, place in places.items()}  # file: task
        self._files: dict[str, set[Path]] = defaultdict(set)
        self._tasks: dict[str, Task] = {}
        self._chains: dict[str, set[str]] = defaultdict(set)
        self._lock = RLock()

    def suspects(self) -> list[Path]:
        """The input files that may have changed since they were read."""
        with self._lock:
            return [folder.path / name for folder in self._folders.values() for name in folder.suspects()]

    def scan_until_settled(self) -> None:
        """Waits a moment for files that are being written, since a missing member would change a chain."""
        self.refresh(self.suspects())
        deadline = time.monotonic() + 3
        while self.unsettled() and time.monotonic() < deadline:
            time.sleep(0.05)
            self.refresh(self.unsettled())

    def refresh(self, files: Iterable[Path]) -> set[str]:
        with self._lock:
            owners = {
                owner for file in files if self._folders[file.parent].refresh(file.name) for owner in self._file(file)
            }
            return {affected for owner in sorted(owners, key=natural_order) for affected in self._rebuild(owner)}

    def is_input(self, path: Path) -> bool:
        return path.parent in self._folders and is_input(path.name)

    def unsettled(self) -> list[Path]:
        with self._lock:
            return [folder.path / name for folder in self._folders.values() for name in folder.unsettled]

    def chain(self, task: str, afresh: bool = False) -> Chain | None:
        with self._lock:
            if afresh:
                members = self._members(task)
                self.refresh([f for member in members for f in self._files[member] if f.parent != self._callbacks.path])
                for member in members:
                    if (found := self._tasks.get(member)) and found.place and not found.place.remote:
                        self._rebuild(member)
            ordered = sorted(self._members(task), key=natural_order)
            return Chain(tuple(self._tasks[member] for member in ordered)) if ordered else None

    def chains(self) -> list[Chain]:
        with self._lock:
            return [chain for members in self._chains.values() if (chain := self.chain(next(iter(members))))]

    def _members(self, task: str) -> set[str]:
        return set(self._chains[self._tasks[task].chain_key]) if task in self._tasks else set()

    def _file(self, file: Path) -> list[str]:
        """Files a changed input under its task. Returns its old and new owners."""
        folder = self._folders[file.parent]
        old = self._owners.pop(str(file), None)
        if old:
            self._files[old].discard(file)
        if not (entry := folder.entries.get(file.name)):
            return [old] if old else []
        if folder is self._findings:
            new = nfc(file.stem)
        elif entry.value:
            new = entry.value.task_id if folder is not self._callbacks else entry.value.callback.task_id
        else:
            new = old or self._likely_owner(entry, folder is not self._handoffs)
        self._owners[str(file)] = new
        self._files[new].add(file)
        return [new, old or new]

    def _likely_owner(self, entry: Entry[Any], is_callback: bool) -> str:
        if isinstance(entry.claimed_id, str):
            with suppress(FieldError):
                return task_id(entry.claimed_id)
        stem = nfc(entry.path.stem)
        prefixes = [stem, *(stem[: cut.start()] for cut in reversed(list(re.finditer("[._-]", stem))))]
        known = (prefix for prefix in prefixes if is_callback and self._files.get(prefix))
        return next(known, re.sub(r"[^\w.+-]|^\W", "_", stem)[:36] or "_")

    def _rebuild(self, task: str) -> set[str]:
        affected = {task, *self._members(task)}
        if old := self._tasks.pop(task, None):
            self._chains[key := old.chain_key].discard(task)
            if not self._chains[key]:
                del self._chains[key]
        if new := self._assemble(task):
            self._tasks[task] = new
            self._chains[new.chain_key].add(task)
        elif not self._files[task]:
            del self._files[task]
        return affected

    def _assemble(self, task: str) -> Task | None:
        handoffs, findings, callbacks, notes = (
            [folder.entries[file.name] for file in sorted(self._files[task]) if file.parent == folder.path]
            for folder in self._folders.values()
        )
        newest = max((entry for entry in callbacks if entry.value), key=lambda e: (e.written_at, e.path), default=None)
        current = [entry for entry in callbacks if not newest or entry.written_at >= newest.written_at]
        problems = [entry.error for entry in (*handoffs, *findings, *current, *notes) if entry.error]
        if not handoffs:
            # What a task leaves behind when its handoff is removed is no mistake.
            since = time.time() - self._config.retention_seconds
            strays = [entry for entry in callbacks if task not in self._places and entry.written_at > since]
            problems = [
                entry.error or InputError(f"there is no task {task}", entry.path, "task_id") for entry in strays
            ]
            return Task(task, problems=tuple(problems), callbacks_version=_version(callbacks)) if problems else None
        if len(handoffs) > 1:
            problems.append(InputError(f"{handoffs[0].path.name} has the same id", handoffs[1].path, "task_id"))
        if handoff := handoffs[0].value if len(handoffs) == 1 else None:
            self._places[task] = self._place(handoff, handoffs[0].path)
        return Task(
            task,
            self._places.get(task),
            handoff,
            handoffs[0].content,
            _version(handoffs),
            findings_file=_stamped_findings(findings),
            findings_version=_version(findings),
            callback=_stamped(newest) if newest else None,
            problems=tuple(problems),
            callbacks_version=_version([*callbacks, *notes]),
            agent_notes=tuple(note.value for note in sorted(notes, key=lambda note: note.written_at) if note.value),
        )

    def _place(self, handoff: Handoff, file: Path) -> Place:
        worktree = real_path(handoff.target_worktree, self._config.workspace)
        remote, start = handoff.remote and handoff.remote.strip(), str(self._config.workspace)
        if not remote:
            # As first seen, for this task or the one that it follows: an agent can change its `origin`.
            earlier = (self._places.get(task) for task in (handoff.task_id, *_parents(handoff.task_id)))
            remote = next((place.remote for place in earlier if place and place.worktree == worktree), None)
        if not remote and (git := Worktree.at(worktree)):
            with suppress(Unavailable):
                remote, start = git.origin(), str(git.common_dir.parent)
        if remote and remotes.is_local(remote):
            remote = real_path(remote.removeprefix("file://"), start)
        elif remote and remote.startswith("http") and remotes.github_repo(remote, self._config.github.api_url):
            remote = without_credentials(remote)
        return Place(str(file), worktree, handoff.branch, remote)


def _version(entries: list[Entry[Any]]) -> str:
    return digest([entry.version for entry in entries]) if entries else ""


def _stamped_findings(entries: list[Entry[FindingsFile]]) -> FindingsFile | None:
    if not entries or not entries[0].value:
        return None
    return replace(entries[0].value, written_at=entries[0].written_at, version=_version(entries))


def _parents(task: str) -> list[str]:
    return [task.rpartition("+")[0]] if "+" in task else []


def _stamped(entry: Entry[Received]) -> Received:
    assert entry.value
    return replace(entry.value, id=digest(entry.path.name, entry.content), written_at=entry.written_at)
