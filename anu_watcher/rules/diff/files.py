"""What is wrong with a file as a whole: it was not read, does not parse, is deleted, or changes its mode."""

import re
from collections.abc import Iterator

from anu_watcher.model.change import ABSENT, EXECUTABLE, REGULAR, Change
from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.rules.diff.reading.file_diff import FileDiff

_WATCHER_SETTINGS = re.compile(r"^(\[head_advance\]|\[hygiene\]|max_fix_lines|stall_minutes|volatile_roots)", re.M)
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


def reasons(diff: FileDiff) -> Iterator[Reason]:
    yield from _entry_reasons(diff.change)
    yield from _content_reasons(diff)


def _entry_reasons(change: Change) -> Iterator[Reason]:
    path = change.path
    modes = {change.old_mode, change.new_mode} - {ABSENT}
    if change.deleted:
        yield Reason(Code.SCOPE, f"{path} is deleted", path, "deleted_file")
        return
    if not modes <= {REGULAR, EXECUTABLE}:
        yield Reason(Code.SCOPE, f"{path} is a link or a submodule", path, Concern.UNREAD)
        return
    if change.lines is None:
        yield Reason(Code.SCOPE, f"{path} is a binary, or too much to judge", path, Concern.UNREAD)
    if len(modes) > 1:
        detail = f"permission change: the mode of {path} becomes {change.new_mode}"
        yield Reason(Code.CRITICAL7, detail, path, "authentication_or_permission")


def _content_reasons(diff: FileDiff) -> Iterator[Reason]:
    path = diff.path
    if diff.flaw:
        where = f", at line {diff.flaw.line}" if diff.flaw.line else ""
        if diff.flaw.concern == Concern.BROKEN:
            yield Reason(Code.CONTRACT, f"{path} parsed before and no longer does{where}", path, Concern.BROKEN)
        else:
            yield Reason(Code.SCOPE, f"{path} cannot be parsed{where}", path, Concern.UNREAD)
    if diff.new.text.startswith(_LFS_POINTER) and not diff.old.text:
        yield Reason(Code.SCOPE, f"{path} is stored in Git LFS, which is not read", path, Concern.UNREAD)
    elif diff.new.text != diff.old.text and any(each.text.startswith(_LFS_POINTER) for each in (diff.old, diff.new)):
        yield Reason(Code.CARELESS, f"{path}: its Git LFS object is swapped", path, "swapped_lfs_object")
    if path.endswith(".toml") and _WATCHER_SETTINGS.search(f"{diff.old.text}\n{diff.new.text}"):
        detail = f"protected path: {path} holds the watcher's settings"
        yield Reason(Code.CRITICAL7, detail, path, Concern.PROTECTED_PATH)
