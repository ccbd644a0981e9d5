"""Finding and reading config.toml."""

import os
from pathlib import Path

from anu_watcher.model.config import Config, Folders, parse_config
from anu_watcher.system.files import read_toml


def default_config_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "anu-watcher", "config.toml")


def find_config(named: Path | None) -> Path | None:
    """Never in the current folder, which may be an agent's worktree."""
    if named:
        return Path(os.path.abspath(named.expanduser()))
    return default if os.path.exists(default := default_config_file()) else None


def load_config(file: Path) -> Config:
    return parse_config(read_toml(file), file)


def load_folders(file: Path) -> Folders:
    return load_config(file)
