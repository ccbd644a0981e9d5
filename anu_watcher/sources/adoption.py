"""What `track` learns from a repository: which worktrees hold work, and what that work has changed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from anu_watcher.model.config import GuardSettings
from anu_watcher.model.errors import FieldError, InputError, Unavailable
from anu_watcher.model.handoff import MAX_ID_BYTES
from anu_watcher.model.paths import matching, repo_path
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import natural_order, nfc, to_text
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.handoff_files import HandoffFile, by_branch, chain_among, handoff_files
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import input_names

_GLOB_SIGN = re.compile(r"[*?{]|\[(?=\w-\w)")


class Candidate(NamedTuple):
    """A worktree that can be adopted."""

    task_id: str
    folder: Path
    branch: str
    expected_files: list[str]


class PassedOver(NamedTuple):
    folder: Path
    reason: str


def survey(
    settings: GuardSettings, repository: Worktree, bases: list[str], used_ids: set[str], untracked: list[HandoffFile]
) -> Iterator[Candidate | PassedOver]:
    """Looks at each worktree, by what the repository last saw of its remote.

    No candidate gets one of the `used_ids`, and what was `untracked` on purpose is passed over.
    """
    base = next(filter(None, repository.resolve(*map(_pushed, bases))), None)
    if not base:
        raise InputError(f"has no origin/{bases[0]} to compare with; fetch it, or name one with --base", repository.top)
    adoption = _Adoption(settings, base, bases, used_ids, untracked)
    for folder in _worktree_folders(repository):
        try:
            yield adoption.candidate(folder)
        except InputError as obstacle:
            yield PassedOver(folder, obstacle.cause)
        except Unavailable as failure:
            yield PassedOver(folder, f"cannot be read: {failure.cause}")


class _Adoption:
    def __init__(
        self,
        settings: GuardSettings,
        base: str,
        base_branches: list[str],
        used_ids: set[str],
        untracked: list[HandoffFile],
    ) -> None:
        folder = settings.folder("handoffs")
        self._settings = settings
        self._base = base
        self._base_branches = base_branches
        self._used_ids = used_ids | {name.removesuffix(".json") for name in input_names(folder)}
        tracked = list(handoff_files(folder, settings.handoff))
        self._used_ids |= {file.claims("task_id") or "" for file in (*tracked, *untracked)}
        self._tracked = by_branch(tracked)
        self._untracked = by_branch(untracked)

    def candidate(self, folder: Path) -> Candidate:
        """Raises InputError with the reason why this worktree is none."""
        worktree = Worktree.at(folder)
        if not worktree:
            raise InputError("is not checked out")
        branch = worktree.branch()
        if not branch:
            raise InputError("is on no branch")
        if branch in self._base_branches:
            raise InputError("is on the base branch")
        if task := self._task_among(self._tracked[branch], worktree):
            raise InputError(f"is tracked already, as {task}")
        if task := self._task_among(self._untracked[branch], worktree):
            raise InputError(f"was untracked; `anu-watcher untrack --undo {task}` brings it back")
        [head] = worktree.resolve(_pushed(branch))
        if not head:
            raise InputError(f"has not pushed {branch}")
        task = self._free_id(folder, branch)
        expected = self._expected_files(worktree, task, head)
        self._used_ids.add(task)
        return Candidate(task, folder, branch, expected)

    def _task_among(self, on_branch: list[HandoffFile], worktree: Worktree) -> str | None:
        try:
            chain = chain_among(self._settings, on_branch, worktree)
        except InputError as broken:
            raise InputError(f"has a handoff that must be mended: {broken}") from None
        return chain[-1].assignment.task_id if chain else None

    def _free_id(self, folder: Path, branch: str) -> str:
        """The folder's name, or else the branch's, numbered if both are taken."""
        for name in (_as_id(folder.name), _as_id(branch)):
            if name not in self._used_ids:
                return name
        numbered = (f"{name}-{number}" for number in count(2))
        return next(each for each in numbered if each not in self._used_ids)

    def _expected_files(self, worktree: Worktree, task: str, head: str) -> list[str]:
        """The PR's files, without its work artifacts: to expect one of those would excuse it from Rule 3."""
        fork_points = worktree.merge_bases(self._base, head)
        if not fork_points:
            raise InputError("shares no history with the base")
        changes = worktree.changes(fork_points[0], head)
        if not changes:
            raise InputError("has pushed nothing that the base lacks")
        hygiene = Hygiene(self._settings.hygiene, Scope(task_ids=(task,)))
        artifacts = find_artifacts(worktree, hygiene, fork_points[0], head)
        patterns = (_pattern_for(change.path) for change in changes if change not in artifacts)
        return [pattern for pattern in patterns if pattern]


def _pushed(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


def _worktree_folders(repository: Worktree) -> list[Path]:
    lines = to_text(repository.run("worktree", "list", "--porcelain", "-z").output).split("\0")
    folders = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [Path(folder) for folder in sorted(folders, key=natural_order)]


def _as_id(name: str) -> str:
    """Without `+`, which would make it another task's follow-up."""
    words = re.sub(r"[^\w.-]+", "-", nfc(name)).strip(".-")
    return words.encode()[: MAX_ID_BYTES - 10].decode(errors="ignore") or "task"


def _pattern_for(path: str) -> str | None:
    """An entry of `expected_files` that covers this file and no other, if one can be written."""
    with suppress(FieldError):
        pattern = repo_path(_GLOB_SIGN.sub(r"\\\g<0>", path), "")
        if matching([pattern], path):
            return pattern
    return None
