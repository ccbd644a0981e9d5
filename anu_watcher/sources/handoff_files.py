"""Looking up handoffs from a command, which needs one or two of them and no daemon."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Handoff, parse_handoff
from anu_watcher.model.text import natural_order, nfc
from anu_watcher.system.files import input_names, parse_json, read_file


class HandoffFile(NamedTuple):
    path: Path
    content: bytes
    handoff: Handoff


def handoffs_with(config: Config, key: str, value: str) -> list[HandoffFile]:
    """In natural order of id. One that matches but is broken is an error; other broken files are not our concern."""

    def matches() -> Iterator[HandoffFile]:
        folder = config.folder("handoffs")
        for name in input_names(folder):
            content = b""
            with suppress(FileNotFoundError, InputError):
                content = read_file(folder / name)
            # Most files can be passed over without being parsed.
            if (
                value.isascii()
                and content.isascii()
                and b"\\" not in content
                and b"\0" not in content
                and value.encode() not in content
            ):
                continue
            data = None
            with suppress(InputError):
                data = parse_json(content, name)
            if isinstance(data, dict) and nfc(str(data.get(key))).strip().removeprefix("refs/heads/") == value:
                yield HandoffFile(folder / name, content, parse_handoff(data, folder / name))

    return sorted(matches(), key=lambda file: natural_order(file.handoff.task_id))


def find_handoff(config: Config, task: str) -> HandoffFile | None:
    found = handoffs_with(config, "task_id", nfc(task))
    if len(found) > 1:
        raise InputError(f"{found[0].path.name} has the same id", found[1].path, "task_id")
    return found[0] if found else None


def handoff_of(config: Config, task: str) -> HandoffFile:
    if not (found := find_handoff(config, task)):
        raise InputError(
            f"there is no readable handoff for task {task}; `anu-watcher track` makes one", config.folder("handoffs")
        )
    return found
