"""Reading files that others control, and writing files that appear whole."""

import errno
import json
import os
import stat
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from anu_watcher.model.errors import InputError, Malformed
from anu_watcher.model.text import nfc

MIB = 1 << 20
MAX_NESTING = 64
_CLOCK_TICK = 0.01  # by how much a file's time can trail the clock


def is_input(name: str) -> bool:
    """Not an editor's or a writer's temporary file."""
    return name.endswith(".json") and not name.startswith((".", "#", "~"))


def input_names(folder: Path) -> set[str]:
    try:
        return set(filter(is_input, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def read_file(path: Path, limit: int = MIB) -> bytes:
    """Only a regular file: a FIFO would hang us, and a link could lead anywhere. Raises FileNotFoundError."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK | os.O_NOFOLLOW)) as file:
            info = os.fstat(file.fileno())
            if not stat.S_ISREG(info.st_mode):
                raise InputError("is not a regular file", path)
            if info.st_size > limit:
                raise InputError(f"is larger than {limit // MIB} MiB", path)
            return file.read(info.st_size + 1)
    except FileNotFoundError:
        raise
    except OSError as error:
        cause = (
            "is a link, and must be a regular file"
            if error.errno == errno.ELOOP
            else f"cannot be read: {error.strerror}"
        )
        raise InputError(cause, path) from None


def read_named(path: Path, limit: int = MIB) -> bytes:
    """A file that the user named, which may well be a link."""
    try:
        return read_file(Path(os.path.realpath(path)), limit)
    except FileNotFoundError:
        raise InputError("does not exist", path) from None


def parse_json(content: bytes, file: Path | str) -> Any:
    def unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) is not value and found[key] != value:
                raise InputError("is given twice, with different values", file, key)
        return found

    too_deep = InputError(f"is nested more than {MAX_NESTING} levels deep", file)
    try:
        level = [data := json.loads(content, object_pairs_hook=unambiguous)]
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError as error:
        raise Malformed(f"is not UTF-8 at byte {error.start}", file) from None
    except ValueError as error:
        raise Malformed(f"is not JSON: {error}", file) from None
    for _ in range(MAX_NESTING + 1):
        level = [
            part
            for each in level
            if isinstance(each, dict | list)
            for part in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return data
    raise too_deep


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
                with suppress(PermissionError):
                    os.fchown(file.fileno(), like.st_uid if os.geteuid() == 0 else -1, like.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(like.st_mode))
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        before_rename()
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def signature(path: Path | str) -> str:
    """Changes when a file does, and when a folder is replaced."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return ""
    if stat.S_ISDIR(info.st_mode):
        return str(info.st_ino)
    return f"{info.st_ino} {info.st_size} {info.st_ctime_ns}"


def changed_at(file_signature: str) -> float:
    """No later than this monotonic time. For a folder, or a file that is gone, that is now."""
    parts = file_signature.split()
    age = time.time() - int(parts[2]) / 1e9 - _CLOCK_TICK if len(parts) == 3 else 0
    return time.monotonic() - max(age, 0)


def real_path(path: str, start: Path | str) -> str:
    """Resolves `~`, links, `..` and trailing slashes, and composes Hangul unless the path exists as written."""
    joined = os.path.join(start, os.path.expanduser(path))
    return os.path.realpath(joined if os.path.lexists(joined) else nfc(joined))
