"""Reads git objects, many with one call."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from anu_watcher.system.files import MIB
from anu_watcher.system.git import Git

_HEADER = re.compile(rb"\w+ (\w+) (\d+)\n")
_ENTRY_OVERHEAD = 400  # bytes


class GitObject(NamedTuple):
    is_blob: bool
    content: bytes


def _size(found: GitObject) -> int:
    return _ENTRY_OVERHEAD + len(found.content)


# The scan for secrets reads the very files that the judge of a push has just read.
_recent: LRUCache[tuple[Path, str], GitObject] = LRUCache(MIB, getsizeof=_size)
_recent_lock = Lock()


def read_objects(git: Git, names: Iterable[str], once: bool = False) -> dict[str, GitObject]:
    """Those that exist, by name: a full id, or `COMMIT:PATH`. Raises TooLarge if they are more than git may answer."""
    with _recent_lock:
        known = {name: _recent.get((git.git_dir, name)) for name in names}
    objects = {name: found for name, found in known.items() if found}
    unread = [name for name in known if name not in objects]
    if not unread:
        return objects
    answer = io.BytesIO(git.ask("cat-file", "--batch", stdin="\n".join(unread) + "\n", once=once).output)
    for name in unread:
        if header := _HEADER.fullmatch(answer.readline()):
            objects[name] = GitObject(header[1] == b"blob", answer.read(int(header[2])))
            answer.readline()
            _remember(git, name, objects[name])
    return objects


def _remember(git: Git, name: str, found: GitObject) -> None:
    if _size(found) <= _recent.maxsize / 4:
        with _recent_lock:
            _recent[git.git_dir, name] = found
