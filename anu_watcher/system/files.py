"""Reading files that others control, and writing files that appear whole."""

import errno
import json
import os
import stat
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from anu_watcher.model.errors import InputError, Malformed
from anu_watcher.model.text import nfc

MIB = 1 << 20
MAX_NESTING = 64
_CLOCK_TICK = 0.01  # by how much a file's time can trail the clock


def is_input(name: str) -> bool:
    """Whether a file is JSON by its name, and no editor's or writer's temporary file."""
    return name.endswith(".json") and not name.startswith((".", "#", "~"))


def input_names(folder: Path) -> set[str]:
    try:
        return set(filter(is_input, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def read_file(path: Path, limit: int = MIB) -> bytes:
    """Reads a regular file only: a FIFO would hang us, and a link could lead anywhere.

    Raises FileNotFoundError if it is missing, and InputError for any other fault.
    """
    try:
        with open(path, "rb", opener=_open_cautiously) as file:
            info = os.fstat(file.fileno())
            if not stat.S_ISREG(info.st_mode):
                raise InputError("is not a regular file", path)
            if info.st_size > limit:
                raise InputError(f"is larger than {limit // MIB} MiB", path)
            return file.read(info.st_size + 1)
    except FileNotFoundError:
        raise
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError("is a link, and must be a regular file", path) from None
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def _open_cautiously(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK | os.O_NOFOLLOW)


def read_named(path: Path, limit: int = MIB) -> bytes:
    """Reads a file that the user named, which may well be a link. Raises InputError if it cannot."""
    try:
        return read_file(Path(os.path.realpath(path)), limit)
    except FileNotFoundError:
        raise InputError("does not exist", path) from None


def parse_json(content: bytes, file: Path | str) -> Any:
    """Raises InputError unless it is JSON that every reader would understand alike. `file` names it in the error."""
    too_deep = InputError(f"is nested more than {MAX_NESTING} levels deep", file)
    try:
        data = json.loads(content, object_pairs_hook=partial(_unambiguous, file))
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError as error:
        raise Malformed("is not UTF-8", file, detail=f"at byte {error.start}") from None
    except ValueError as error:
        raise Malformed("is not JSON", file, detail=str(error)) from None
    if _depth(data) > MAX_NESTING:
        raise too_deep
    return data


def _unambiguous(file: Path | str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] is not value and found[key] != value:
                raise InputError("is given twice, with different values", file, key)
    return found


def _depth(data: Any) -> int:
    """How many objects and arrays lie within each other."""
    depth = 0
    level = [data]
    while containers := [value for value in level if type(value) in (dict, list)]:
        depth += 1
        level = []
        for container in containers:
            level += container.values() if type(container) is dict else container
    return depth


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_named(path).decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not TOML in UTF-8: {error}", path) from None


def write_file(
    path: Path, text: str, like: os.stat_result | None = None, before_rename: Callable[[], None] = lambda: None
) -> None:
    """Replaces the file in one step, durably. `like` gives it another file's mode and owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")  # a fixed name, so that the next write removes what a crash left
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "x", encoding="utf-8", errors="surrogateescape") as file:
            if like:
                _copy_permissions(like, file.fileno())
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        before_rename()
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    _sync_folder(path.parent)


def _copy_permissions(like: os.stat_result, descriptor: int) -> None:
    owner = like.st_uid if os.geteuid() == 0 else -1  # only root may give a file away
    with suppress(PermissionError):
        os.fchown(descriptor, owner, like.st_gid)
    os.fchmod(descriptor, stat.S_IMODE(like.st_mode))


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def signature(path: Path | str) -> str:
    """A text that changes when a file does, and when a folder is replaced. It is empty if there is neither."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return ""
    if stat.S_ISDIR(info.st_mode):
        return str(info.st_ino)
    return f"{info.st_ino} {info.st_size} {info.st_ctime_ns}"


def changed_at(file_signature: str) -> float:
    """A monotonic time by which the file had last changed. For a folder, or a file that is gone, that is now."""
    parts = file_signature.split()
    if len(parts) < 3:
        return time.monotonic()
    age = time.time() - int(parts[2]) / 1e9 - _CLOCK_TICK
    return time.monotonic() - max(age, 0)


def real_path(path: str, start: Path | str) -> str:
    """Resolves `~`, links, `..` and trailing slashes, and composes Hangul unless the path exists as written."""
    joined = os.path.join(start, os.path.expanduser(path))
    if not os.path.lexists(joined):
        joined = nfc(joined)
    return os.path.realpath(joined)
