"""`install hook` and `install service`."""

import os
import re
import shlex
import sys
from pathlib import Path

import click

from anu_watcher.cli.init import TEMPLATES
from anu_watcher.cli.settings import config_file, required_config_file
from anu_watcher.cli.terminal import say
from anu_watcher.model.errors import InputError
from anu_watcher.sources.settings import default_config_file, load_config
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import write_file

# -P: the current folder is an agent's worktree, whose files must not be imported in place of ours.
_PROGRAM = [sys.executable, "-P", "-m", "anu_watcher"]
_OURS = b"anu-watcher install hook"


@click.group()
def install() -> None:
    """Install the pre-push guard, or the systemd service.

    \b
    Examples:
      anu-watcher install hook ~/agents/task-7
      anu-watcher install service
    """


@install.command()
@click.argument("folder", metavar="[DIR]", type=Path, default=".")
def hook(folder: Path) -> None:
    """Guard pushes from a repository and all of its worktrees.

    An existing pre-push hook is kept as pre-push.kept, and runs after the guard.

    \b
    Example:
      anu-watcher install hook ~/agents/task-7
    """
    worktree, config = Worktree.around(folder), config_file()
    configured = worktree.run("config", "--type=path", "--get", "core.hooksPath", fine=(0, 1)).text
    file = (worktree.top / configured if configured else worktree.common_dir / "hooks") / "pre-push"
    if file.exists() and _OURS not in file.read_bytes():
        if os.path.lexists(kept := file.with_name("pre-push.kept")):
            raise InputError("is in the way of keeping the present hook; merge the two, or remove one", kept)
        file.rename(kept)
        say(f"Kept your hook as {kept}")
    command = shlex.join([*_PROGRAM, *(["--config", str(config)] if config else [])])
    write_file(file, (TEMPLATES / "pre-push").read_text().replace("@COMMAND@", command))
    file.chmod(0o755)
    say(f"Installed {file}")
    if configured and not os.path.isabs(configured):
        say("core.hooksPath is relative, so each worktree needs its own install.")


@install.command()
@click.option(
    "--user/--system", "for_user", default=True, help="A unit of your own account (the default), or of the system."
)
@click.option("--account", default="anu-watcher", show_default=True, help="Who runs the system unit.")
@click.option("--output", type=Path, metavar="FILE", help="Write it here instead; - prints it.")
def service(for_user: bool, account: str, output: Path | None) -> None:
    """Write a systemd unit, filled in from the config.

    \b
    Examples:
      anu-watcher install service
      sudo anu-watcher --config /etc/anu-watcher/config.toml install service --system
    """
    file = required_config_file()
    config = load_config(file)
    if not re.fullmatch(r"\w[\w.-]*", account):
        raise InputError("is not a user name", field="--account")
    values = {
        "User": account,
        "ExecStart": " ".join(_quoted(word).replace("$", "$$") for word in [*_PROGRAM, "--config", file, "run"]),
        "LoadCredential": f"github-token:{file.with_name('github-token')}".replace("%", "%%"),
        "ReadWritePaths": " ".join(map(_quoted, (config.workspace / "memory", config.state_dir))),
    }
    template = (TEMPLATES / ("anu-watcher-user.service" if for_user else "anu-watcher.service")).read_text()
    unit = re.sub(rf"(?m)^({'|'.join(values)})=.*", lambda line: f"{line[1]}={values[line[1]]}", template)
    if output == Path("-"):
        click.echo(unit, nl=False)
        return
    folder = default_config_file().parents[1] / "systemd/user" if for_user else Path("/etc/systemd/system")
    write_file(output := output or folder / "anu-watcher.service", unit)
    systemctl = "systemctl --user" if for_user else "systemctl"
    say(f"Wrote {output}. Start it with:")
    if not for_user:
        say(f"  install -d -o {account} -m 700 {shlex.quote(str(config.state_dir))}")
    say(f"  {systemctl} daemon-reload && {systemctl} enable --now anu-watcher")
    if for_user:
        say("  loginctl enable-linger  # so that it outlives your login")


def _quoted(word: object) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(word)).replace("%", "%%").replace("\n", "\\n") + '"'
