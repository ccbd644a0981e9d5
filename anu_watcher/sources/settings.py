"""Finding and reading config.toml."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from anu_watcher.model.config import (
    Config,
    FindingSettings,
    Folders,
    GuardSettings,
    HandoffSettings,
    HygieneSettings,
    LocationSettings,
)
from anu_watcher.model.errors import Fault, FieldError
from anu_watcher.model.handoff_keys import naming_faults
from anu_watcher.model.validation import input_error, nearest, pick, unknown_keys, validate
from anu_watcher.system.files import read_toml


def default_config_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "anu-watcher", "config.toml")


def find_config(named: Path | None) -> Path | None:
    """The named file, or else the default one if it exists. Never the current folder's, which may be an agent's."""
    if named:
        return Path(os.path.abspath(named.expanduser()))
    default = default_config_file()
    return default if os.path.exists(default) else None


def load_config(file: Path) -> Config:
    """Every setting, validated, with its paths made absolute."""
    data = read_toml(file)
    config = validate(Config, data, file, list(_unknown_settings(data)))
    if faults := list(naming_faults(config.handoff)):
        raise input_error(file, faults)
    return _with_absolute_paths(config, file)


def load_folders(file: Path) -> Folders:
    """Reads only the keys that say where things are. If the file is not plainly right, validates all of it."""
    with suppress(TypeError):
        return _folders(read_toml(file), file)
    return load_config(file)


def load_guard_settings(file: Path) -> GuardSettings:
    """Like `load_folders`, with `[hygiene]`, `[location]` and `findings.always_expected` too."""
    data = read_toml(file)
    with suppress(TypeError, FieldError):
        hygiene = pick(
            data.get("hygiene", {}), allow=list, deny=list, allow_expected_report=bool, strict_documents=bool
        )
        findings = pick(data.get("findings", {}), always_expected=list)
        location = pick(data.get("location", {}), volatile_roots=list)
        return GuardSettings(
            **vars(_folders(data, file)),
            hygiene=HygieneSettings(**hygiene),
            location=_absolute_roots(LocationSettings(**location), file),
            findings=FindingSettings(**findings),
        )
    return load_config(file)


def _folders(data: dict[str, Any], file: Path) -> Folders:
    """Raises TypeError at anything that validation must explain, such as a misspelt `state_dir`."""
    paths = pick(data, workspace=str, state_dir=str)
    table = pick(data.get("handoff", {}), keys=dict, own_keys=list)
    names = table.get("keys", {})
    handoff = HandoffSettings(pick(names, **dict.fromkeys(names, str)), tuple(table.get("own_keys", ())))
    if any(_unknown_settings(data)) or any(naming_faults(handoff)):
        raise TypeError
    return Folders(
        workspace=_absolute(paths.get("workspace", Folders.workspace), file),
        state_dir=_absolute(paths.get("state_dir", Folders.state_dir), file),
        handoff=handoff,
    )


def _unknown_settings(data: dict[str, Any]) -> Iterator[Fault]:
    if "file" in data:
        yield Fault("file", "is not a setting")
    for unknown in unknown_keys(Config, data):
        cause = "is not a setting"
        if meant := nearest(unknown.key, set(unknown.known) - {"file"}, 0.4):
            cause += f"; did you mean {unknown.prefix}{meant}?"
        yield Fault(unknown.prefix + unknown.key, cause)


def _with_absolute_paths(config: Config, file: Path) -> Config:
    findings = config.findings
    if findings.cues:
        findings = replace(findings, cues=_absolute(findings.cues, file))
    github = replace(
        config.github,
        token_file=_absolute(config.github.token_file, file),
        token_command=_absolute_program(config.github.token_command, file),
    )
    return replace(
        config,
        file=file,
        workspace=_absolute(config.workspace, file),
        state_dir=_absolute(config.state_dir, file),
        github=github,
        findings=replace(findings, second_opinion=_second_opinion(findings.second_opinion, file)),
        location=_absolute_roots(config.location, file),
        hooks=tuple(replace(hook, command=_absolute_program(hook.command, file)) for hook in config.hooks),
    )


def _absolute(path: Path | str, config_file: Path) -> Path:
    return Path(os.path.normpath(config_file.parent / os.path.expanduser(path)))


def _absolute_roots(location: LocationSettings, config_file: Path) -> LocationSettings:
    return LocationSettings(tuple(str(_absolute(root, config_file)) for root in location.volatile_roots))


def _absolute_program(command: tuple[str, ...], config_file: Path) -> tuple[str, ...]:
    """A bare name is left for PATH to find."""
    if not command or "/" not in command[0]:
        return command
    return (str(_absolute(command[0], config_file)), *command[1:])


def _second_opinion(command: tuple[str, ...] | str, config_file: Path) -> tuple[str, ...] | str:
    if isinstance(command, str):
        return shlex.join(_absolute_program(tuple(shlex.split(command)), config_file))
    return _absolute_program(command, config_file)
