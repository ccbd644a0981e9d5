"""Rule 4's facts: what the disk says about a callback and a worktree."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from anu_watcher.model.callback import EVIDENCE_FIELDS, FOLDER_FIELDS, NULLABLE_FIELDS, Callback
from anu_watcher.model.config import GuardSettings
from anu_watcher.model.errors import Unavailable
from anu_watcher.rules.location.facts import Checkout, LocationFacts
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import real_path, signature

_ADVICE = "Let the watcher's account read it"


class Disk:
    """One look at the disk. The tasks of a chain name the same folders, and each is looked at once."""

    def __init__(self) -> None:
        self.real_path = cache(real_path)
        self.signatures: dict[str, str] = {}  # of the evidence, as it was judged

    def exists(self, path: str) -> bool:
        if path not in self.signatures:
            self.signatures[path] = signature(path)
        return bool(self.signatures[path]) or _exists(path)


def gather_location(
    config: GuardSettings,
    disk: Disk,
    last: LastCallback | None,
    worktree: str | None,
    branch: str | None,
    is_in_use: bool = False,
) -> LocationFacts:
    """`worktree` and `branch` are the handoff's, if there is one. While it `is_in_use`, the worktree is checked too."""
    worktree_now = checkout_at(worktree) if worktree and is_in_use else None
    if not last:
        return LocationFacts(worktree, branch, worktree_now)
    callback = last.received.callback
    paths = _evidence_paths(callback, disk)
    absent = frozenset(name for name, path in paths.items() if not disk.exists(path))
    facts = LocationFacts(worktree, branch, worktree_now, volatile_roots(config), paths, absent)
    if last.accepted:
        return facts
    folders = {name: disk.real_path(path, "/") for name in FOLDER_FIELDS if (path := getattr(callback, name))}
    return _with_checkout(replace(facts, paths=paths | folders), callback, config)


def _evidence_paths(callback: Callback, disk: Disk) -> dict[str, str]:
    """By field. A relative one starts at `artifact_root`, and is left out if there is none."""
    paths = {"artifact_root": disk.real_path(callback.artifact_root, "/")} if callback.artifact_root else {}
    for name in NULLABLE_FIELDS:
        path = getattr(callback, name)
        if path and (paths or path.startswith(("/", "~"))):
            paths[name] = disk.real_path(path, paths.get("artifact_root", "/"))
    return paths


def volatile_roots(config: GuardSettings) -> tuple[str, ...]:
    return tuple(map(_real_root, config.location.volatile_roots))


_real_root = cache(os.path.realpath)  # a long chain asks for each of its tasks, on every pass


def checkout_at(folder: str) -> Checkout:
    try:
        os.stat(os.path.join(folder, "."))
    except (FileNotFoundError, NotADirectoryError):
        return Checkout(folder)
    except OSError as error:
        raise Unavailable(f"the worktree {folder}", error.strerror or "", _ADVICE) from None
    if worktree := Worktree.at(folder):
        return Checkout(folder, exists=True, is_top=True, branch=worktree.branch())
    return Checkout(folder, exists=True)


def _with_checkout(facts: LocationFacts, callback: Callback, config: GuardSettings) -> LocationFacts:
    """Adds git's view of the folder that the callback names, or else of the handoff's."""
    folder = facts.paths.get("target_worktree", facts.worktree)
    if not folder:
        return facts
    facts = replace(facts, finished_in=checkout_at(folder))
    worktree = Worktree.at(folder)
    if not worktree:
        return facts
    evidence = {name: Path(path) for name, path in facts.paths.items() if name in EVIDENCE_FIELDS}
    facts = replace(
        facts, uncommitted=frozenset(n for n, path in evidence.items() if _is_stray(path, worktree, config))
    )
    branch = facts.branch or callback.git_branch or worktree.branch()
    if callback.git_head and branch and branch.isprintable():
        return replace(facts, head_on_branch=worktree.has_on_branch(callback.git_head, branch))
    return facts


def _is_stray(path: Path, worktree: Worktree, config: GuardSettings) -> bool:
    """Whether it lies in the worktree, and neither a commit nor the watcher's own workspace keeps it."""
    if not path.is_relative_to(worktree.top) or config.workspace.resolve().is_relative_to(worktree.top):
        return False
    name = str(path.relative_to(worktree.top))
    return not name.isprintable() or worktree.resolve(f"HEAD:{name.removesuffix('.')}") == [None]


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except PermissionError:
        raise Unavailable(f"the evidence {path}", "permission denied", _ADVICE) from None
    except OSError:
        return False
    return True
