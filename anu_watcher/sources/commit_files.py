"""Reads commits as their messages and the files that they write."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.text import to_text
from anu_watcher.sources.objects import read_objects
from anu_watcher.system.git import Git

# -c lists, for a merge, the files that differ from every parent. The last row overrules a worktree's own settings.
_LOG = (
    *("log", "--reverse", "--topo-order", "--format=%H %P%x00%B", "-z", "--raw", "-c", "-M", "--ignore-missing"),
    *("--no-abbrev", "--root", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8"),
)
_NOT_A_FILE = ("000000", "160000")  # the modes of an absent path and of a submodule


class WrittenFile(NamedTuple):
    path: str
    blob: str
    earlier_blobs: tuple[str, ...]  # what each parent had in its place


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    message: str
    files: list[WrittenFile]


def read_commits(git: Git, revisions: Sequence[str]) -> list[Commit]:
    """The commits that `git log` selects, oldest first. A revision that is missing selects nothing."""
    fields = iter(to_text(git.ask(*_LOG, *revisions, "--", once=True).output).split("\0"))
    commits: list[Commit] = []
    for field in fields:
        line = field.lstrip("\n")
        if line.startswith(":"):
            if file := _written_file(line, fields):
                commits[-1].files.append(file)
        elif line:
            commit, *parents = line.split()
            commits.append(Commit(commit, tuple(parents), message=next(fields), files=[]))
    return commits


def _written_file(line: str, paths: Iterator[str]) -> WrittenFile | None:
    """Reads one line of git's raw format: a colon for each parent, then the modes, the blobs and a status."""
    parents = line.count(":")
    *columns, status = line.lstrip(":").split()
    *earlier, (mode, blob) = zip(columns[: parents + 1], columns[parents + 1 :], strict=True)
    path = next(paths)
    if parents == 1 and status.startswith("R"):
        path = next(paths)
    earlier_blobs = tuple(old_blob for old_mode, old_blob in earlier if old_mode not in _NOT_A_FILE)
    if mode in _NOT_A_FILE or blob in earlier_blobs:
        return None
    return WrittenFile(path, blob, earlier_blobs)


def read_blobs(git: Git, blobs: Iterable[str]) -> dict[str, bytes]:
    """Each blob's content, with one git call. Raises TooLarge if together they are more than git may answer."""
    wanted = list(blobs)
    objects = read_objects(git, wanted, once=True)  # what a commit's scan finds is kept instead
    if missing := [blob for blob in wanted if blob not in objects]:
        raise Unavailable(git.name, f"it lacks the content of {missing[0]}")
    return {blob: found.content for blob, found in objects.items()}
