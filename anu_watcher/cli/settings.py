"""The config that a command runs with."""

from pathlib import Path

import click

from anu_watcher.model.config import Config, Folders, GuardSettings
from anu_watcher.model.errors import InputError
from anu_watcher.sources.settings import (
    default_config_file,
    find_config,
    load_config,
    load_folders,
    load_guard_settings,
)


def config_file() -> Path | None:
    return find_config(click.get_current_context().find_root().params["config"])


def config_if_any() -> Config | None:
    file = config_file()
    return load_config(file) if file else None


def guard_settings_if_any() -> GuardSettings | None:
    """For the checks in a pipeline, such as `preflight` on every push. It does not load pydantic."""
    file = config_file()
    return load_guard_settings(file) if file else None


def required_config_file() -> Path:
    file = config_file()
    if not file:
        raise InputError(
            "does not exist. Run `anu-watcher init`, or name a config with --config", default_config_file()
        )
    return file


def required_config() -> Config:
    """Every setting, validated."""
    return load_config(required_config_file())


def required_folders() -> Folders:
    """For a command that only has to find the state or a handoff, and so need not load pydantic."""
    return load_folders(required_config_file())
