"""`preflight`. It runs on every push, so it imports as little as it can."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from anu_watcher.cli.settings import guard_settings_if_any
from anu_watcher.cli.terminal import OBJECTS, complain, json_option, say, say_json
from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import newest_value
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import nfc, to_text
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.hygiene.cleanup import cleanup_commands
from anu_watcher.sources import local_branch
from anu_watcher.sources.handoff_files import handoffs_of_chain
from anu_watcher.sources.local_branch import Comparison
from anu_watcher.sources.worktree import Worktree


class _Request(NamedTuple):
    """The options that hold for every branch that is judged."""

    folder: Path
    base: str | None
    task: str | None


class _Push(NamedTuple):
    tip: str
    remote: str
    branch: str  # its name on the remote
    old_tip: str | None = None


@click.command()
@click.option("--worktree", "folder", type=Path, default=".", metavar="DIR", help="Default: the current folder.")
@click.option("--base", metavar="REF", help="Default: the handoff's base branch, else the remote's default.")
@click.option("--head", metavar="REF", help="Default: HEAD.")
@click.option("--task", help="Default: the tasks on this branch, if there is a config.")
@click.option("--pre-push", "remote", metavar="REMOTE", help="Judge the refs that git lists for a pre-push hook.")
@json_option
def preflight(
    folder: Path, base: str | None, head: str | None, task: str | None, remote: str | None, as_json: bool
) -> None:
    """Check local commits for work artifacts (Rule 3). Exit 1 if any.

    It needs no daemon, handoff or config. `check` also says whether the push would be accepted.

    \b
    Examples:
      anu-watcher preflight
      anu-watcher preflight --base origin/release --json
    """
    request = _Request(folder, base, task)
    if remote:
        pushes = _listed_by_git(remote)
        comparisons = _guard(request, pushes)
    elif not head and (pushes := _named_by_pre_commit()):
        comparisons = _guard(request, pushes)
    else:
        pushes = []
        comparisons = [_judge_checkout(request, head or "HEAD")]

    patterns = {change.path: why for each in comparisons for change, why in each.artifacts.items()}
    cleanup = [command for each in comparisons for command in cleanup_commands(each.artifacts, each.fork_point)]
    is_clean = not patterns and len(comparisons) >= len(pushes)
    if as_json:
        say_json({"clean": is_clean, "paths": list(patterns), "patterns": patterns, "cleanup": cleanup})
    elif patterns:
        _say_artifacts(patterns, cleanup)
    elif is_clean and not remote:
        say("Clean of work artifacts, which is Rule 3 alone. For whether the push would be accepted: anu-watcher check")
    sys.exit(OBJECTS if patterns else 0)


def _say_artifacts(patterns: dict[str, str], cleanup: Sequence[str]) -> None:
    say("PR_DIFF_CONTAMINATED: these do not belong in the PR.", fg="red")
    for path, pattern in patterns.items():
        say(f"  {path}  ({pattern})")
    say("Run this at the top of the worktree, and commit. It keeps the files:")
    for command in cleanup:
        say(f"  {command}", fg="cyan")
    say("If a file does belong, the chair can list it in the setting hygiene.allow.")


def _listed_by_git(remote: str) -> list[_Push]:
    """Each branch that is really being pushed. Tags and deletions carry no PR."""
    pushes = []
    for line in to_text(sys.stdin.buffer.read()).split("\n"):
        match line.rsplit(" ", 3):
            case [_, tip, ref, old_tip] if ref.startswith("refs/heads/") and tip.strip("0"):
                pushes.append(_Push(tip, remote, nfc(ref.removeprefix("refs/heads/")), old_tip))
    return pushes


def _named_by_pre_commit() -> list[_Push]:
    """The pre-commit framework reads git's list itself, and passes one ref on in its environment."""
    tip = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not tip:
        return []
    branch = os.environ.get("PRE_COMMIT_REMOTE_BRANCH", "").removeprefix("refs/heads/")
    return [_Push(tip, os.environ.get("PRE_COMMIT_REMOTE_NAME", "origin"), nfc(branch))]


def _guard(request: _Request, pushes: Sequence[_Push]) -> list[Comparison]:
    """Those that could be judged. No fault of ours may stop a push: the daemon checks the PR anyway."""
    comparisons = []
    for push in pushes:
        try:
            comparisons.append(_judge_push(request, push))
        except Exception as error:
            complain(f"{push.branch} was not checked for work artifacts: {error}")
    return comparisons


def _judge_push(request: _Request, push: _Push) -> Comparison:
    worktree = Worktree.around(request.folder)
    hygiene, base_branch = _terms(request, worktree, push.branch)
    if request.base:
        return local_branch.compare_with_named(worktree, hygiene, push.tip, request.base)
    bases = local_branch.likely_bases(base_branch, push.remote)
    if push.old_tip:
        bases.append(push.old_tip)
    comparison = local_branch.compare_with_first(worktree, hygiene, push.tip, bases)
    if base_branch:
        return comparison
    return local_branch.without_inherited(worktree, hygiene, comparison, push.branch)


def _judge_checkout(request: _Request, tip: str) -> Comparison:
    worktree = Worktree.around(request.folder)
    hygiene, base_branch = _terms(request, worktree, branch=None)
    if request.base:
        return local_branch.compare_with_named(worktree, hygiene, tip, request.base)
    return local_branch.compare_with_first(worktree, hygiene, tip, local_branch.likely_bases(base_branch, "origin"))


def _terms(request: _Request, worktree: Worktree, branch: str | None) -> tuple[Hygiene, str | None]:
    """The rule for a branch, by default the one checked out, and the base branch that its handoffs name."""
    settings = guard_settings_if_any()
    if not settings:
        if request.task:
            raise InputError("needs a config, to find the task's handoff", field="--task")
        return Hygiene(HygieneSettings(), Scope()), None
    if not branch and not request.task:
        branch = worktree.branch()
    chain = [file.assignment for file in handoffs_of_chain(settings, worktree, branch, request.task)]
    base_branch = newest_value(chain, "base_branch")
    return Hygiene(settings.hygiene, Scope.of(chain, settings.findings.always_expected)), base_branch
