"""The command line. Commands load only when they run, and this is the one place where errors become exit statuses."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.terminal import BAD_INPUT, COULD_NOT_TELL, complain
from anu_watcher.model.errors import FieldError, InputError, Unavailable
from anu_watcher.model.validation import nearest
from anu_watcher.system.git import forget_calling_repository

# Heading: each command with its module.
_SECTIONS = {
    "See": {"status": "status", "inbox": "inbox", "explain": "explain", "logs": "logs", "wait": "status"},
    "Decide": dict.fromkeys(("authorize", "revoke", "approve", "dismiss", "recheck"), "decide"),
    "In a pipeline": {name: name for name in ("track", "preflight", "envelope", "classify", "schema")},
    "Set up and run": {name: name for name in ("demo", "init", "doctor", "install", "run")},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return getattr(import_module(f"anu_watcher.cli.{module}"), cmd_name) if module else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--config FILE` may also follow the command."""
        at = args.index("--config") if "--config" in args[:-1] else 0
        return super().parse_args(ctx, [*args[at : at + 2], *args[:at], *args[at + 2 :]] if at else args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing and (close := nearest(args[0], _MODULES)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                commands = {name: self.get_command(ctx, name) for name in names}
                formatter.write_dl([(name.ljust(9), c.get_short_help_str(66)) for name, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, FieldError) as error:
            _fail(f"{error.field}: {error}" if isinstance(error, FieldError) else error, BAD_INPUT)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except (Unavailable, OSError) as error:
            _fail(error, COULD_NOT_TELL)
        except Exception as error:
            if type(error).__module__ == "sqlite3":
                _fail(
                    f"the database cannot be used: {error}. Use the daemon's account; it replaces a damaged one",
                    COULD_NOT_TELL,
                )
            sys.excepthook(type(error), error, error.__traceback__)
            sys.exit(COULD_NOT_TELL)  # Python's own 1 would read as a verdict


def _fail(error: object, status: int) -> None:
    complain(error)
    sys.exit(status)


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
