"""`install`, and `install service`."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click

from anu_watcher.cli.install_hook import hook
from anu_watcher.cli.settings import required_config_file
from anu_watcher.cli.terminal import say
from anu_watcher.daemon import units
from anu_watcher.model.errors import InputError
from anu_watcher.sources.settings import load_config
from anu_watcher.system.files import write_file


@click.group(commands=[hook])
def install() -> None:
    """Install the pre-push guard, or the systemd service.

    \b
    Examples:
      anu-watcher install hook ~/agents/task-7
      anu-watcher install service
    """


@install.command()
@click.option(
    "--user/--system", "for_user", default=True, help="Units of your own account (the default), or of the system."
)
@click.option("--account", default="anu-watcher", show_default=True, help="Who runs the system's watcher.")
@click.option("--agent-account", default="agent", show_default=True, help="Who runs the agents that it launches.")
@click.option("--output", type=Path, metavar="FILE", help="Write the watcher's unit here, and the others beside it.")
def service(for_user: bool, account: str, agent_account: str, output: Path | None) -> None:
    """Write the systemd units, filled in from the config.

    One runs the watcher, and two start the agents of `launch`. `--output -` prints the watcher's alone.

    \b
    Examples:
      anu-watcher install service
      sudo anu-watcher --config /etc/anu-watcher/config.toml install service --system
    """
    config_file = required_config_file()
    config = load_config(config_file)
    accounts = units.Accounts(_user_name(account, "--account"), _user_name(agent_account, "--agent-account"))
    if for_user:
        texts = units.user_units(config, config_file)
        folder = units.user_folder()
    else:
        texts = units.system_units(config, config_file, accounts)
        folder = units.SYSTEM_FOLDER
    if output == Path("-"):
        click.echo(texts[units.WATCHER_UNIT], nl=False)
        return

    _write_units(texts, output or folder / units.WATCHER_UNIT)
    watcher_environment = config_file.with_name(units.WATCHER_ENVIRONMENT)
    _keep_network_settings(watcher_environment)
    _keep_network_settings(config_file.with_name(units.AGENT_ENVIRONMENT))
    say("Start it, and check it, with:")
    if for_user:
        say("  systemctl --user daemon-reload && systemctl --user enable --now anu-watcher")
        say("  loginctl enable-linger  # so that it outlives your login")
        say(f"  anu-watcher --config {shlex.quote(str(config_file))} doctor")
    else:
        with suppress(LookupError, OSError):  # `doctor` says so if it cannot read the file
            shutil.chown(watcher_environment, account)
        say(f"  install -d -o {account} -m 700 {shlex.quote(str(config.state_dir))}")
        say("  systemctl daemon-reload && systemctl enable --now anu-watcher")
        say(f"  sudo -u {account} anu-watcher --config {shlex.quote(str(config_file))} doctor")


def _user_name(name: str, option: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError("is not a user name", field=option)
    return name


def _write_units(texts: dict[str, str], watcher_file: Path) -> None:
    for name, text in texts.items():
        file = watcher_file if name == units.WATCHER_UNIT else watcher_file.with_name(name)
        write_file(file, text)
        say(f"Wrote {file}")


def _keep_network_settings(file: Path) -> None:
    """Copies this shell's proxies and certificates, which a unit does not inherit, unless the file exists."""
    names = [name for name in units.NETWORK_VARIABLES if name in os.environ]
    if not names or os.path.lexists(file):
        return
    file.touch(mode=0o600)  # a proxy's URL may hold a password
    file.write_text("".join(f"{name}={shlex.quote(os.environ[name])}\n" for name in names))
    say(f"Wrote {file}, with this shell's {', '.join(names)}")
