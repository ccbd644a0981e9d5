"""`init`."""

import os
from pathlib import Path

import click

from anu_watcher.cli.settings import config_file
from anu_watcher.cli.terminal import say
from anu_watcher.model.errors import InputError
from anu_watcher.model.text import to_json
from anu_watcher.outputs.folders import make_folders
from anu_watcher.sources.settings import default_config_file, load_config
from anu_watcher.system.files import write_file

TEMPLATES = Path(__file__).parents[1] / "templates"


@click.command()
@click.argument("workspace", type=Path, required=False)
def init(workspace: Path | None) -> None:
    """Write a commented config, and make the workspace's folders.

    WORKSPACE will hold memory/. By default it is the folder of the file that --config names, or else ~/anu-watcher.
    An existing config is kept.

    \b
    Examples:
      anu-watcher init
      anu-watcher --config /etc/anu-watcher/config.toml init /srv/anu-watcher
    """
    file = config_file() or default_config_file()
    if os.path.lexists(file):
        if workspace and load_config(file).workspace != Path(os.path.abspath(workspace)):
            raise InputError("already exists, with another workspace; edit it, or name a new file with --config", file)
        say(f"Kept {file}")
    else:
        text = (TEMPLATES / "config.toml").read_text("utf-8")
        if workspace := workspace or (Path.home() / "anu-watcher" if file == default_config_file() else None):
            for key, value in (("workspace", "."), ("state_dir", ".anu-watcher")):
                text = text.replace(f'{key} = "{value}"', f"{key} = {to_json(os.path.abspath(workspace / value))}", 1)
        write_file(file, text)
        say(f"Wrote {file}")
    config = load_config(file)
    if failures := make_folders(config):
        raise failures[0]
    say(f"The workspace is {config.workspace}")
    say("Next: `anu-watcher track` a task, `anu-watcher doctor`, and `anu-watcher run`.")
