"""`track`."""

import os
from pathlib import Path

import click

from anu_watcher.cli.decide import new_authorization
from anu_watcher.cli.settings import required_config
from anu_watcher.cli.terminal import json_option, say, say_json
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import parse_handoff
from anu_watcher.model.text import to_json
from anu_watcher.sources.handoff_files import handoffs_with
from anu_watcher.sources.worktree import Worktree
from anu_watcher.store import lock
from anu_watcher.system.files import write_file


class _ManyExpected(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--expected a b` means `--expected a --expected b`, unless `b` is a worktree."""
        spelled: list[str] = []
        for word in args:
            continues = spelled[-2:-1] == ["--expected"] and not word.startswith("-") and not Worktree.at(word)
            spelled += ["--expected", word] if continues else [word]
        return super().parse_args(ctx, spelled)


@click.command(cls=_ManyExpected)
@click.argument("folder", metavar="[DIR]", type=Path, default=".")
@click.option("--task", required=True, help="Its id. Name a follow-up TASK+1.")
@click.option("--expected", multiple=True, required=True, metavar="GLOB...", help="The files that it may change.")
@click.option("--report", metavar="PATH", help="The one report that its PR may carry.")
@click.option("--rounds", type=click.IntRange(0), default=0, help="Authorize this many rounds of micro-fixes.")
@click.option("--base", metavar="BRANCH", help="Default: the PR's base, else the remote's default branch.")
@click.option("--repo", metavar="OWNER/NAME", help="Default: the worktree's origin, if that is on GitHub.")
@json_option
def track(
    folder: Path,
    task: str,
    expected: tuple[str, ...],
    report: str | None,
    rounds: int,
    base: str | None,
    repo: str | None,
    as_json: bool,
) -> None:
    """Write a handoff for a worktree, which starts the watch.

    \b
    Example:
      anu-watcher track ~/agents/task-7 --task task-7 --expected 'src/**' tests/
    """
    config, worktree = required_config(), Worktree.around(folder)
    if not (branch := worktree.branch()):
        raise InputError("is on no branch; check one out first", worktree.top)
    if not worktree.origin():
        raise InputError("has no remote named origin; add one with `git remote add origin URL`", worktree.top)
    default = worktree.run("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD", fine=(0, 1)).text
    if branch in ([base] if base else [default.partition("/")[2]] if default else ["main", "master"]):
        raise InputError(
            f"is on the base branch {branch}; give the task a worktree on a branch of its own", worktree.top
        )
    expected = tuple(path.removeprefix(f"{worktree.top}/") or "." for path in expected)  # as a shell completes them
    document = {
        "task_id": task,
        "target_worktree": str(worktree.top),
        "branch": branch,
        "expected_files": list(expected),
    }
    optional = {"expected_report": report, "base_branch": base, "repo": repo}
    document |= {key: value for key, value in optional.items() if value}
    handoff = {**document, "authorizations": [new_authorization(rounds)] if rounds else []}
    task = parse_handoff(handoff, "").task_id
    file = config.folder("handoffs") / f"{task}.json"
    if taken := [each.path for each in handoffs_with(config, "task_id", task)] or [file] * os.path.lexists(file):
        raise InputError(f"already exists; edit it, or track a follow-up such as {task}+1", taken[0])
    write_file(file, to_json(handoff, indent=2) + "\n")
    if as_json:
        say_json({"file": str(file), **handoff})
        return
    say(f"Tracking {task} on {branch}: {file}")
    on_branch = (each.handoff for each in handoffs_with(config, "branch", branch))
    if len(chain := [each.task_id for each in on_branch if each.target_worktree == str(worktree.top)]) > 1:
        say(f"It shares its PR with others, and the last of them leads: {', '.join(chain)}")
    if not lock.is_held(config.state_dir):
        say("The daemon is not running. Start it with `anu-watcher run`.")
