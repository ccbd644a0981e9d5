"""Searches a pull request's commits for secrets. A commit is scanned once, however often the PR is asked about."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from anu_watcher.model.change import Leak
from anu_watcher.model.errors import TooLarge
from anu_watcher.model.text import to_text
from anu_watcher.rules import secrets
from anu_watcher.sources.commit_files import Commit, WrittenFile, read_blobs, read_commits
from anu_watcher.system.files import MIB
from anu_watcher.system.git import MAX_OUTPUT, Git

MAX_PR_BYTES = 1024 * MIB
_COMMITS_PER_READ = 50


class _Scan(NamedTuple):
    """What some commits hold."""

    leaks: tuple[Leak, ...] = ()
    size: int = 0  # the bytes of the files that they write
    refusal: str = ""  # why they are too large to scan

    def followed_by(self, later: "_Scan") -> "_Scan":
        seen = {leak.value for leak in self.leaks}
        new = (leak for leak in later.leaks if leak.value not in seen)
        size = self.size + later.size
        refusal = self.refusal or later.refusal
        if size > MAX_PR_BYTES:
            refusal = f"its commits write more than {MAX_PR_BYTES // MIB} MiB of files"
        return _Scan((*self.leaks, *new), size, refusal)


class _Range(NamedTuple):
    git_dir: Path
    bases: tuple[str, ...]
    head: str | None


_by_range: LRUCache[_Range, _Scan] = LRUCache(4096)
_by_commit: LRUCache[tuple[Path, str], _Scan] = LRUCache(20_000)
_caches = Lock()


def leaks(git: Git, base: str, head: str, earlier_head: str | None = None) -> list[Leak]:
    """Each secret that the PR's commits add, at its first appearance. Raises TooLarge if there is too much to search.

    `earlier_head` is the head at the last call. It changes no answer, but spares listing the commits before it.
    """
    commits = _Range(git.git_dir, tuple(git.merge_bases(base, head)), head)
    with _caches:
        scan = _by_range.get(commits)
    if scan is None:
        try:
            scan = _scan_range(git, commits, earlier_head)
        except TooLarge as refusal:
            scan = _Scan(refusal=refusal.cause)
        with _caches:
            _by_range[commits] = scan
    if scan.refusal:
        raise TooLarge(git.name, scan.refusal)
    return list(scan.leaks)


def _scan_range(git: Git, commits: _Range, earlier_head: str | None) -> _Scan:
    revisions = [str(commits.head), *(f"^{base}" for base in commits.bases)]
    with _caches:
        so_far = _by_range.get(commits._replace(head=earlier_head))
    if so_far is not None:
        new = read_commits(git, [*revisions, f"^{earlier_head}"])
        if any(earlier_head in commit.parents for commit in new):
            return _extend(git, so_far, new)
    return _extend(git, _Scan(), read_commits(git, revisions))


def _extend(git: Git, scan: _Scan, commits: Sequence[Commit]) -> _Scan:
    for start in range(0, len(commits), _COMMITS_PER_READ):
        if scan.refusal:
            break
        for later in _scans(git, commits[start : start + _COMMITS_PER_READ]):
            scan = scan.followed_by(later)
    return scan


def _scans(git: Git, commits: Sequence[Commit]) -> list[_Scan]:
    """One for each commit, up to the first that is too large. Only those never seen before are read."""
    with _caches:
        known = {commit.id: _by_commit.get((git.git_dir, commit.id)) for commit in commits}
    unread = [commit for commit in commits if known[commit.id] is None]
    try:
        contents = read_blobs(git, (file.blob for commit in unread for file in commit.files))
    except TooLarge:
        return _scans_in_halves(git, commits)
    scans = {commit.id: known[commit.id] or _scan_commit(git, commit, contents) for commit in commits}
    with _caches:
        _by_commit.update({(git.git_dir, commit): scan for commit, scan in scans.items()})
    return list(scans.values())


def _scans_in_halves(git: Git, commits: Sequence[Commit]) -> list[_Scan]:
    if len(commits) == 1:
        scan = _Scan(refusal=f"commit {commits[0].id[:8]} writes more than {MAX_OUTPUT // MIB} MiB of files")
        with _caches:
            _by_commit[git.git_dir, commits[0].id] = scan
        return [scan]
    middle = len(commits) // 2
    first_half = _scans(git, commits[:middle])
    if first_half[-1].refusal:
        return first_half
    return first_half + _scans(git, commits[middle:])


def _scan_commit(git: Git, commit: Commit, contents: Mapping[str, bytes]) -> _Scan:
    places = [("its message", secrets.find(commit.message))]
    places += [(file.path, _added_secrets(git, file, contents[file.blob])) for file in commit.files]
    found: dict[str, Leak] = {}
    for path, kinds in places:
        for value, kind in kinds.items():
            found.setdefault(value, Leak(path, commit.id, kind, secrets.fingerprint(value), value))
    return _Scan(tuple(found.values()), size=sum(len(contents[file.blob]) for file in commit.files))


def _added_secrets(git: Git, file: WrittenFile, content: bytes) -> dict[str, str]:
    """The whole file is scanned, since a changed line may be a secret only by what stands around it."""
    found = secrets.find(to_text(content), file.path)
    if not found:
        return {}
    for earlier in map(to_text, read_blobs(git, file.earlier_blobs).values()):
        held = secrets.find(earlier, file.path)
        found = {value: kind for value, kind in found.items() if value not in held and value not in earlier}
    return found
