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
from anu_watcher.system.program import TEMPLATES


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
        if not workspace and file == default_config_file():
            workspace = Path.home() / "anu-watcher"
        write_file(file, _template(workspace))
        say(f"Wrote {file}")
    config = load_config(file)
    if failures := make_folders(config):
        raise failures[0]
    say(f"The workspace is {config.workspace}")
    say("Next: `anu-watcher track` a task, `anu-watcher doctor`, and `anu-watcher run`.")


def _template(workspace: Path | None) -> str:
    """The commented config, with its paths pointed at the workspace if that is not the config's own folder."""
    text = (TEMPLATES / "config.toml").read_text("utf-8")
    if not workspace:
        return text
    for key, default in (("workspace", "."), ("state_dir", ".anu-watcher")):
        path = os.path.abspath(workspace / default)
        text = text.replace(f'{key} = "{default}"', f"{key} = {to_json(path)}", 1)
    return text
