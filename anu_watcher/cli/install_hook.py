"""`install hook`."""

import os
import shlex
from itertools import count
from pathlib import Path

import click

from anu_watcher.cli.settings import config_file
from anu_watcher.cli.terminal import say
from anu_watcher.sources.push_guard import GUARD_NAME, PushHook
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import write_file
from anu_watcher.system.program import PROGRAM, TEMPLATES

# It names no path of this machine, and does nothing in a repository without a guard, so it is safe to share.
_CALL = f'sh -c \'g="$(git rev-parse --git-common-dir)/{GUARD_NAME}"; [ ! -x "$g" ] || "$g" "$0"\''


@click.command()
@click.argument("folder", metavar="[DIR]", type=Path, default=".")
def hook(folder: Path) -> None:
    """Guard pushes from a repository and all of its worktrees.

    An existing pre-push hook is kept as pre-push.kept, and runs after the guard. With husky, lefthook, or a hooks
    folder that is tracked or machine-wide, it prints the line for you to add.

    \b
    Example:
      anu-watcher install hook ~/agents/task-7
    """
    push_hook = PushHook.of(Worktree.around(folder))
    _write_script(push_hook.guard, "push-guard", "@COMMAND@", _our_command())
    if push_hook.calls_guard() and not push_hook.is_ours:
        say(f"Installed {push_hook.guard}, which {push_hook.file} runs already.")
    elif push_hook.husky_script:
        _ask_for_line(f"husky manages the hooks here. Add this as the last line of {push_hook.husky_script}:")
    elif push_hook.lefthook_configs:
        _ask_for_lefthook_command()
    elif not push_hook.is_private:
        _ask_for_line(f"The hooks folder is tracked or shared. Add this as the last line of {push_hook.file}:")
    else:
        _write_hook(push_hook)


def _our_command() -> str:
    words = list(PROGRAM)
    if config := config_file():
        words += ["--config", str(config)]
    return shlex.join(words)


def _write_hook(push_hook: PushHook) -> None:
    if os.path.lexists(push_hook.file) and not push_hook.is_ours:
        _keep(push_hook.file)
    _write_script(push_hook.file, "pre-push", "@CALL@", f'{_CALL} "$1"')
    say(f"Installed {push_hook.file}")


def _keep(file: Path) -> None:
    """Moves a hook to where ours will run it. One that was kept earlier had stopped running, and is set aside."""
    kept = file.with_name("pre-push.kept")
    if os.path.lexists(kept):
        numbered = (kept.with_name(f"{kept.name}.{number}") for number in count(1))
        aside = next(path for path in numbered if not os.path.lexists(path))
        kept.rename(aside)
        say(f"Set the hook that was kept earlier aside as {aside}")
    file.rename(kept)
    say(f"Kept your hook as {kept}")


def _write_script(file: Path, template: str, blank: str, value: str) -> None:
    write_file(file, (TEMPLATES / template).read_text().replace(blank, value))
    file.chmod(0o755)


def _ask_for_line(request: str) -> None:
    say(f"The guard does not run yet. {request}")
    say(f'  {_CALL} "$1"', fg="cyan")


def _ask_for_lefthook_command() -> None:
    say("The guard does not run yet. lefthook manages the hooks here. Add this to lefthook-local.yml or lefthook.yml:")
    for line in (
        "pre-push:",
        "  commands:",
        "    anu-watcher:",
        "      use_stdin: true",
        "      run: |",
        f'        {_CALL} "{{1}}"',
    ):
        say(line, fg="cyan")
    say("Then run `lefthook install`.")
