"""Reads a change's files from a repository, and puts them before the diff judge."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from anu_watcher.model.change import ABSENT, SUBMODULE, Change, Edit
from anu_watcher.model.errors import TooLarge
from anu_watcher.model.fix import FixContext, JudgedFix
from anu_watcher.model.text import to_text
from anu_watcher.rules.diff import credentials
from anu_watcher.rules.diff.judge import Judge, uses
from anu_watcher.sources.objects import read_objects
from anu_watcher.system.files import MIB
from anu_watcher.system.git import Git

MAX_JUDGED_FILES = 200
MAX_JUDGED_LINES = 50_000  # changed, in all files together
MAX_JUDGED_BYTES = 2 * MIB  # in one version of a file
_MAX_BYTES_IN_ALL = 16 * MIB
_MAX_LINE = 2000


class GitBase:
    """The repository at the commit where a pull request leaves its base. Asked only when a contract may be at stake."""

    def __init__(self, git: Git, fork_point: str) -> None:
        self._git = git
        self._commit = fork_point
        self._texts: dict[str, str | None] = {}
        self._listings: dict[str, list[str]] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = _text_at(self._git, self._commit, path)
        return self._texts[path]

    def around(self, path: str) -> list[str]:
        folder = posixpath.dirname(path)
        if folder not in self._listings:
            folders = [f"{each}/" for each in PurePosixPath(path).parents][:-1]
            listed = self._git.ask("ls-tree", "-z", "--full-tree", "--name-only", self._commit, "--", ".", *folders)
            paths = listed.text.split("\0")[:-1]
            self._listings[folder] = sorted(paths, key=lambda each: each.count("/"), reverse=True)
        return self._listings[folder]


def judge_fix(git: Git, judge: Judge, changes: Sequence[Change], context: FixContext) -> JudgedFix:
    """All that the content of these changes says against them. Their paths and the budget are Rule 2's to check."""
    return judge_edits(git, judge, with_text(git, changes), context)


def judge_edits(git: Git, judge: Judge, edits: Sequence[Edit], context: FixContext) -> JudgedFix:
    judged, if_new = judge.push(edits, GitBase(git, context.fork_point), context.ordered)
    unknown = if_new.keys() - _own_modules([edit.change.path for edit in edits], if_new)
    new = unknown - in_use(git, context.start, unknown)
    return replace(judged, objections=(*judged.objections, *(if_new[name] for name in sorted(new))))


def with_text(git: Git, changes: Sequence[Change]) -> list[Edit]:
    """Each change with both its versions. What is too large or too many to read comes back marked like a binary."""
    texts: dict[str, str | None] = {}
    blobs = []
    for change in _readable(changes):
        for mode, blob in ((change.old_mode, change.old_blob), (change.new_mode, change.new_blob)):
            if mode == ABSENT:
                texts[blob] = ""
            else:
                blobs.append(blob)
    texts.update(zip(blobs, _contents(git, blobs), strict=True))
    edits = []
    for change in changes:
        before = texts.get(change.old_blob)
        after = texts.get(change.new_blob)
        if before is None or after is None:
            edits.append(Edit(change._replace(lines=None)))
        else:
            edits.append(Edit(change, before, after))
    return edits


def file_at(git: Git, commit: str, path: str) -> str:
    """The file's text, or nothing if it is missing or cannot be read."""
    return _text_at(git, commit, path) or ""


def in_use(git: Git, commit: str, names: Collection[str]) -> set[str]:
    """Which of these credentials and packages the commit's code already uses, or holds as modules of its own."""
    if not names:
        return set()
    flags = ("-I", "-z", "-i", "-w", "-F", "--max-count=20", "-f", "-")
    found = git.ask("grep", *flags, commit, fine=(0, 1), stdin="\n".join(sorted(names))).text
    unused = set(names)
    for row in found.split("\n"):
        path, _, line = row.removeprefix(f"{commit}:").partition("\0")
        unused -= {name for name in unused if name.lower() in line.lower() and uses(name, path, line[:_MAX_LINE])}
    if not all(map(credentials.is_name, unused)):
        paths = git.ask("ls-tree", "-r", "-z", "--full-tree", "--name-only", commit).text.split("\0")
        unused -= _own_modules(paths, unused)
    return set(names) - unused


def _own_modules(paths: Sequence[str], names: Collection[str]) -> set[str]:
    """The names that a Python module, or a folder of code, among these paths answers to."""
    modules = set()
    for path in paths:
        if path.endswith((".py", ".js", ".jsx", ".ts", ".tsx")):
            modules.update(path.removesuffix(".py").split("/"))
    return {name for name in names if name in modules and not credentials.is_name(name)}


def _readable(changes: Sequence[Change]) -> Iterator[Change]:
    """The text files that fit within the limits on files and on lines."""
    room = MAX_JUDGED_LINES
    for change in changes[:MAX_JUDGED_FILES]:
        if change.lines is not None and change.lines <= room and SUBMODULE not in (change.old_mode, change.new_mode):
            room -= change.lines
            yield change


def _text_at(git: Git, commit: str, path: str) -> str | None:
    # Git reads one name a line.
    return _contents(git, [f"{commit}:{path}"])[0] if path.isprintable() else None


def _contents(git: Git, names: Sequence[str]) -> list[str | None]:
    """The text of each named blob: empty if there is none, and None if it is too large."""
    try:
        objects = read_objects(git, names)
    except TooLarge:
        return [None] * len(names)
    texts: list[str | None] = []
    room = _MAX_BYTES_IN_ALL
    for name in names:
        found = objects.get(name)
        if not found:
            # A path may well be missing from a commit. A blob that a change names may not.
            texts.append("" if ":" in name else None)
            continue
        room -= len(found.content)
        is_readable = found.is_blob and len(found.content) <= MAX_JUDGED_BYTES and room >= 0
        texts.append(to_text(found.content) if is_readable else None)
    return texts
