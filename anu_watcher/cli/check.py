"""`check`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from anu_watcher.cli.settings import config_if_any, required_config
from anu_watcher.cli.terminal import OBJECTS, json_option, say, say_folded, say_json
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Authorization, Handoff, newest_value
from anu_watcher.model.messages import Marker
from anu_watcher.outputs.evidence import evidence_lines
from anu_watcher.sources.handoff_files import handoffs_of_chain
from anu_watcher.sources.worktree import Worktree

_SHOWN_REASONS = 20


@click.command()
@click.option("--task", help="Default: the task on this branch.")
@click.option("--worktree", "folder", type=Path, default=".", metavar="DIR", help="Default: the current folder.")
@click.option("--base", metavar="REF", help="Default: the PR's base branch, as last fetched.")
@click.option("--head", default="HEAD", metavar="REF", help="Default: HEAD.")
@click.option("--expected", multiple=True, metavar="GLOB", help="With --base, judge without a task. May be repeated.")
@json_option
def check(
    task: str | None, folder: Path, base: str | None, head: str, expected: tuple[str, ...], as_json: bool
) -> None:
    """Say what the watcher would make of a push. Exit 1 if it objects.

    It applies Rules 2 and 3 and the secret scan to local commits, and authorizes nothing. With --expected, all from
    --base to --head is judged as one authorized fix.

    \b
    Examples:
      anu-watcher check --task task-7
      anu-watcher check --base HEAD~1 --expected '**'
    """
    if expected and (task or not base):
        raise click.UsageError("--expected needs --base, and no --task.")
    worktree = Worktree.around(folder)
    tip = _commit(worktree, [head], "--head")
    if expected and base:
        markers = _without_task(
            config_if_any() or Config(), worktree, _commit(worktree, [base], "--base"), tip, expected
        )
    else:
        markers = _for_task(required_config(), worktree, task, base, tip)
    if as_json:
        objections = [{key: each[key] for key in ("kind", "summary", "reasons", "details")} for each in markers]
        say_json({"accepted": not markers, "head": tip, "objections": objections})
    else:
        _say(markers, tip)
    sys.exit(OBJECTS if markers else 0)


def _without_task(
    config: Config, worktree: Worktree, base: str, head: str, expected: tuple[str, ...]
) -> Sequence[Marker]:
    from anu_watcher.gather.local import Rehearsal, rehearse_push
    from anu_watcher.sources.ledger import Ledger

    forks = worktree.merge_bases(base, head)
    if not forks:
        raise InputError("shares no history with the head", field="--base")
    grants = (Authorization(id="trial"),)
    handoff = Handoff(
        task_id="trial",
        target_worktree=str(worktree.top),
        branch="trial",
        expected_files=expected,
        authorizations=grants,
    )
    return rehearse_push(config, worktree, [handoff], Ledger(), Rehearsal(base, forks[0], head))


def _for_task(config: Config, worktree: Worktree, task: str | None, base: str | None, head: str) -> Sequence[Marker]:
    from anu_watcher.gather.local import Rehearsal, rehearse_push
    from anu_watcher.sources.ledger import read_ledger

    handoffs = [file.handoff for file in handoffs_of_chain(config, worktree, worktree.branch(), task)]
    if not handoffs:
        raise InputError("no task is on this branch; give --task, or --base and --expected", worktree.top)
    branch = handoffs[-1].branch
    if worktree.branch() not in (None, branch) and head == _commit(worktree, ["HEAD"], "--head"):
        raise InputError(f"is on {worktree.branch()}, not on the task's branch, {branch}", worktree.top)
    grants = [grant for handoff in handoffs for grant in handoff.authorizations]
    ledger = read_ledger(config, [handoff.task_id for handoff in handoffs], grants)
    named = newest_value(handoffs, "base_branch") or ledger.base_branch
    branches = [named] if named else ["HEAD", "main", "master"]
    bases = [base] if base else [f"refs/remotes/origin/{branch}" for branch in branches]
    accepted = newest_value(handoffs, "head_sha")
    if ledger.pushes_are_free and handoffs[-1].new_work:
        accepted = None
    push = Rehearsal(_commit(worktree, bases, "--base"), accepted and _commit(worktree, [accepted], "head_sha"), head)
    return rehearse_push(config, worktree, handoffs, ledger, push)


def _commit(worktree: Worktree, names: Sequence[str], field: str) -> str:
    """The first of the names that is a commit."""
    if all(map(str.isprintable, names)):
        for found in filter(None, worktree.resolve(*(f"{name}^{{commit}}" for name in names))):
            return found
    raise InputError(f"{names[0]} names no commit in {worktree.top}; `git fetch` may bring it", field=field)


def _say(markers: Sequence[Marker], head: str) -> None:
    if not markers:
        say(f"Commit {head[:8]} would be accepted: it is within the task, and holds no artifact or secret.", fg="green")
    for marker in markers:
        say_folded(f"{marker['kind']}: {marker['summary']}", fg="red")
        for line in evidence_lines(marker, _SHOWN_REASONS):
            say_folded(line, 2)
        for command in marker["details"].get("cleanup", ()):
            say(f"  {command}", fg="cyan")
