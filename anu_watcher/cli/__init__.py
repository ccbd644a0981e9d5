"""The command line. Commands load only when they run, and this is the one place where errors become exit statuses."""

import atexit
import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

from anu_watcher.cli.terminal import BAD_INPUT, COULD_NOT_TELL, complain
from anu_watcher.model.errors import FieldError, InputError, Unavailable
from anu_watcher.model.validation import nearest
from anu_watcher.system.git import forget_calling_repository

_SECTIONS = {
    "See": ("status", "inbox", "digest", "explain", "logs", "wait"),
    "Decide": ("authorize", "revoke", "approve", "reject", "dismiss", "recheck"),
    "For agents": ("check", "ask", "launch"),
    "In a pipeline": ("track", "untrack", "preflight", "envelope", "classify", "schema"),
    "Set up and run": ("demo", "init", "doctor", "install", "run"),
}
_COMMANDS = [name for section in _SECTIONS.values() for name in section]
# Every other command is in a module of its own name.
_SHARED_MODULES = {"wait": "status"} | dict.fromkeys(_SECTIONS["Decide"], "decide")


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        _lighten_the_process()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return _load(cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _with_config_first(args))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        is_unknown = name not in _COMMANDS and not ctx.resilient_parsing
        if is_unknown and (similar := nearest(name, _COMMANDS)):
            ctx.fail(f"No such command {name!r}. Did you mean {similar!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for heading, names in _SECTIONS.items():
            rows = [(name.ljust(width), _load(name).get_short_help_str(66)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FieldError as error:
            _fail(f"{error.field}: {error}", BAD_INPUT)
        except InputError as error:
            _fail(error, BAD_INPUT)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except (Unavailable, OSError) as error:
            _fail(error, COULD_NOT_TELL)
        except Exception as error:
            # Known by its name, since importing sqlite3 would slow every command.
            if type(error).__module__ == "sqlite3":
                advice = "Use the daemon's account; it replaces a damaged one"
                _fail(f"the database cannot be used: {error}. {advice}", COULD_NOT_TELL)
            sys.excepthook(type(error), error, error.__traceback__)
            sys.exit(COULD_NOT_TELL)  # Python's own 1 would read as a verdict


def _lighten_the_process() -> None:
    gc.set_threshold(20_000)  # loading and parsing make many objects, and hardly any garbage
    atexit.register(gc.freeze)  # spares the interpreter a last collection, a tenth of a short command
    # httpx would load its own command line, and with it rich and pygments: 30 ms and 3 MiB.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def _load(name: str) -> click.Command:
    module = import_module(f"anu_watcher.cli.{_SHARED_MODULES.get(name, name)}")
    command: click.Command = getattr(module, name)
    return command


def _with_config_first(args: list[str]) -> list[str]:
    """Moves a `--config FILE` that follows the command to the front. What follows `--` is not ours."""
    for index, word in enumerate(args[:-1]):
        if word == "--":
            break
        if word == "--config":
            return [word, args[index + 1], *args[:index], *args[index + 2 :]]
    return args


def _fail(error: object, status: int) -> NoReturn:
    complain(error)
    sys.exit(status)


def _let_hooks_call_us(config: Path | None) -> None:
    """Sets the environment so that `anu-watcher`, as a hook, is found and uses the same config."""
    if config:
        os.environ["ANU_WATCHER_CONFIG"] = os.path.abspath(config.expanduser())
    scripts = Path(sys.executable).parent
    search_path = os.get_exec_path()
    if str(scripts) not in search_path and os.path.exists(scripts / "anu-watcher"):
        os.environ["PATH"] = os.pathsep.join([*search_path, str(scripts)])


@click.group(
    "anu-watcher",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="""\b
Examples:
  anu-watcher demo
  anu-watcher track ~/agents/task-7 --task task-7 --expected 'src/**'
  anu-watcher inbox

\b
Exit status: 0 fine, 1 a rule objects, 2 bad input, 3 could not tell.
Completion:  eval "$(_ANU_WATCHER_COMPLETE=bash_source anu-watcher)"
""",
)
@click.option(
    "--config", type=Path, envvar="ANU_WATCHER_CONFIG", metavar="FILE", help="Settings; also $ANU_WATCHER_CONFIG."
)
@click.version_option(package_name="anu-watcher", message="%(package)s %(version)s")
def main(config: Path | None) -> None:
    """Answers the mechanical questions about coding agents' pull requests."""
    forget_calling_repository()
    _let_hooks_call_us(config)
