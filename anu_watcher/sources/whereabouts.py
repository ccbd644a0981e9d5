"""Gathers what the disk says about a callback, for Rule 4."""

import os
from collections.abc import Iterable
from dataclasses import replace

from anu_watcher.model.callback import EVIDENCE_FIELDS, FOLDER_FIELDS, NULLABLE_FIELDS, Callback, Checkout, Whereabouts
from anu_watcher.model.errors import Unavailable
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import real_path


def resolved_paths(callback: Callback) -> dict[str, str]:
    paths = {name: real_path(path, "/") for name in FOLDER_FIELDS if (path := getattr(callback, name))}
    for name in NULLABLE_FIELDS:
        path = getattr(callback, name)
        if path and (root := paths.get("artifact_root", "/" if path.startswith(("/", "~")) else "")):
            paths[name] = real_path(path, root)
    return paths


def locate(paths: dict[str, str]) -> Whereabouts:
    return Whereabouts(paths, frozenset(name for name in EVIDENCE_FIELDS if name in paths and not _exists(paths[name])))


def with_checkout(found: Whereabouts, callback: Callback, worktree: str | None, branch: str | None) -> Whereabouts:
    """Adds git's view of the folder that the callback names, or else of the handoff's."""
    if not (folder := found.paths.get("target_worktree", worktree)):
        return found
    found = replace(found, checkout=checkout_at(folder))
    git, branch = Worktree.at(folder), branch or callback.git_branch
    if git and callback.git_head and (branch := branch or git.branch()) and branch.isprintable():
        return replace(found, head_on_branch=git.has_on_branch(callback.git_head, branch))
    return found


def checkout_at(folder: str) -> Checkout:
    try:
        os.stat(os.path.join(folder, "."))
    except (FileNotFoundError, NotADirectoryError):
        return Checkout(folder)
    except OSError as error:
        raise Unavailable(f"the worktree {folder}", error.strerror or "", "Let the watcher's account read it") from None
    worktree = Worktree.at(folder)
    return Checkout(folder, exists=True, is_top=bool(worktree), branch=worktree.branch() if worktree else None)


def real_roots(roots: Iterable[str]) -> list[str]:
    return [os.path.realpath(root) for root in roots]


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except PermissionError:
        raise Unavailable(f"the evidence {path}", "permission denied", "Let the watcher's account read it") from None
    except OSError:
        return False
    return True
