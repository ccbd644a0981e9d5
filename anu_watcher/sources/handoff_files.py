"""Looking up handoffs from a command, which needs a few of them, quickly, and no daemon."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from anu_watcher.model.config import Folders, HandoffSettings
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import MAX_HANDOFF_BYTES, Assignment, Handoff, short_branch
from anu_watcher.model.handoff_keys import name_in, parse_handoff, read_assignment
from anu_watcher.model.text import natural_order, nfc
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import input_names, parse_json, read_file, real_path


class HandoffFile:
    """A file of the handoffs folder. Its `assignment` and `handoff` raise InputError if it is broken."""

    def __init__(self, path: Path, content: bytes, site: HandoffSettings) -> None:
        self.path = path
        self.content = content
        self._site = site

    @cached_property
    def assignment(self) -> Assignment:
        return read_assignment(self._document, self.path, self._site)

    @cached_property
    def handoff(self) -> Handoff:
        """All of it, which loads pydantic."""
        return parse_handoff(self._document, self.path, self._site)

    def claims(self, key: str) -> str | None:
        """The `task_id` or `branch` that the file gives, however broken the rest of it is."""
        value = self._document.get(name_in(self._document, key, self._site))
        if not isinstance(value, str | int):
            return None
        return short_branch(str(value))

    def gives(self, key: str, value: str) -> bool:
        """Whether it claims this. Most files are ruled out unparsed: plain JSON spells an ASCII value in one way."""
        is_plain = self.content.isascii() and b"\\" not in self.content and b"\0" not in self.content
        if is_plain and value.isascii() and value.encode() not in self.content:
            return False
        return self.claims(key) == value

    @cached_property
    def _document(self) -> dict[str, Any]:
        try:
            document = parse_json(self.content, self.path)
        except InputError:
            return {}
        return document if isinstance(document, dict) else {}


def handoff_files(folder: Path, site: HandoffSettings, names: Collection[str] | None = None) -> Iterator[HandoffFile]:
    """The folder's files, or the named ones. One that cannot be read is the daemon's to report."""
    if names is None:
        names = input_names(folder)
    for name in sorted(names):
        path = folder / name
        try:
            yield HandoffFile(path, read_file(path, MAX_HANDOFF_BYTES), site)
        except (FileNotFoundError, InputError):
            continue


def handoffs_with(folders: Folders, key: str, value: str) -> list[HandoffFile]:
    """The files that give this `task_id` or `branch`."""
    files = handoff_files(folders.folder("handoffs"), folders.handoff)
    return [file for file in files if file.gives(key, value)]


def by_branch(files: Iterable[HandoffFile]) -> defaultdict[str | None, list[HandoffFile]]:
    grouped = defaultdict(list)
    for file in files:
        grouped[file.claims("branch")].append(file)
    return grouped


def find_handoff(folders: Folders, task: str) -> HandoffFile | None:
    return _find(handoff_files(folders.folder("handoffs"), folders.handoff), task)


def handoff_of(folders: Folders, task: str) -> HandoffFile:
    return _required(folders, handoff_files(folders.folder("handoffs"), folders.handoff), task)


def _find(files: Iterable[HandoffFile], task: str) -> HandoffFile | None:
    found = [file for file in files if file.gives("task_id", nfc(task))]
    if len(found) > 1:
        raise same_id(found[1].path, found[0].path)
    return found[0] if found else None


def _required(folders: Folders, files: Iterable[HandoffFile], task: str) -> HandoffFile:
    found = _find(files, task)
    if not found:
        cause = f"there is no readable handoff for task {task}; `anu-watcher track` makes one"
        raise InputError(cause, folders.folder("handoffs"))
    return found


def same_id(file: Path, other: Path) -> InputError:
    return InputError("another handoff has the same id", file, "task_id", detail=other.name)


def task_ids_except(folders: Folders, known: Collection[str]) -> list[str]:
    """The ids of handoffs other than the known ones. A file that is named for a known task is not opened."""
    folder = folders.folder("handoffs")
    names = input_names(folder) - {f"{task}.json" for task in known}
    claimed = (file.claims("task_id") for file in handoff_files(folder, folders.handoff, names))
    return [task for task in claimed if task and task not in known]


def handoffs_of_chain(
    folders: Folders, worktree: Worktree | None, branch: str | None, task: str | None = None
) -> list[HandoffFile]:
    """The chain of the named task, or else the one on this branch of the worktree's repository. The leader is last."""
    if task:
        files = list(handoff_files(folders.folder("handoffs"), folders.handoff))
        return chain_of(folders, _required(folders, files, task), files)
    if branch:
        return chain_among(folders, handoffs_with(folders, "branch", branch), worktree)
    return []


def chain_of(folders: Folders, member: HandoffFile, files: Sequence[HandoffFile]) -> list[HandoffFile]:
    """The chain of one of these files."""
    on_branch = [file for file in files if file.gives("branch", member.assignment.branch)]
    return _completed(folders, [member], on_branch, None)


def chain_among(folders: Folders, on_branch: Sequence[HandoffFile], worktree: Worktree | None) -> list[HandoffFile]:
    """Of the handoffs that name one branch, those that mean the branch of this worktree's repository."""
    members = [file for file in on_branch if worktree and _works_in(folders, file, worktree)]
    return _completed(folders, members, on_branch, worktree)


def _works_in(folders: Folders, file: HandoffFile, repository: Worktree) -> bool:
    theirs = Worktree.at(real_path(file.assignment.target_worktree, folders.workspace))
    return theirs is not None and theirs.common_dir == repository.common_dir


def _completed(
    folders: Folders, members: list[HandoffFile], on_branch: Sequence[HandoffFile], worktree: Worktree | None
) -> list[HandoffFile]:
    """Adds the handoffs that share a remote with a member, or with the worktree."""
    if len(members) < len(on_branch):  # seldom, so `preflight` is spared these imports and a question to git
        from anu_watcher.model.chain import chain_key
        from anu_watcher.sources.places import origin_of, place_of

        keys = {file: place_of(file.assignment, file.path, folders.workspace, {}).chain_key for file in on_branch}
        shared = {keys[member] for member in members} - {None}
        if origin := origin_of(worktree):
            shared.add(chain_key(origin, on_branch[0].assignment.branch))
        members = [file for file in on_branch if file in members or keys[file] in shared]
    return sorted(members, key=lambda file: natural_order(file.assignment.task_id))
