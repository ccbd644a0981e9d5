"""`preflight`. It runs on every push, so it imports as little as it can."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.settings import guard_settings_if_any
from anu_watcher.cli.terminal import OBJECTS, json_option, say, say_json
from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.handoff import Assignment
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import nfc
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.hygiene.decide import decide
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.handoff_files import handoffs_of_chain
from anu_watcher.sources.worktree import Worktree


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

    It needs no daemon, handoff or config.

    \b
    Examples:
      anu-watcher preflight
      anu-watcher preflight --base origin/release --json
    """
    config, worktree = guard_settings_if_any(), Worktree.around(folder)
    if task and not config:
        raise InputError("needs a config, to find the task's handoff", field="--task")
    results = []
    for tip, branch, pushed_before in (
        _pushed() if remote else [_checked_out(worktree, head, bool(config and not task))]
    ):
        files = handoffs_of_chain(config, worktree, branch, task) if config else []
        chain = [file.assignment for file in files]
        hygiene = Hygiene(config.hygiene if config else HygieneSettings(), Scope.of(chain))
        bases = [base] if base else _likely_bases(chain, remote or "origin", pushed_before)
        results.append(_judge(worktree, hygiene, tip, bases, named=bool(base)))

    paths, cleanup = ([item for result in results for item in result[key]] for key in ("paths", "cleanup"))
    patterns = {path: pattern for result in results for path, pattern in result["patterns"].items()}
    if as_json:
        say_json({"clean": not paths, "paths": paths, "patterns": patterns, "cleanup": cleanup})
    elif paths:
        say("PR_DIFF_CONTAMINATED: these do not belong in the PR.", fg="red")
        for path, pattern in patterns.items():
            say(f"  {path}  ({pattern})")
        say("Run this at the top of the worktree, and commit:")
        for command in cleanup:
            say(f"  {command}", fg="cyan")
    elif not remote:
        say("Clean: the commits carry no work artifacts.")
    gc.freeze()  # spares the interpreter a last collection, a tenth of the whole run
    sys.exit(OBJECTS if paths else 0)


def _pushed() -> list[tuple[str, str | None, str | None]]:
    """Each branch that is really being pushed: its new tip, its name on the remote, and its old tip there."""
    updates = (line.rsplit(" ", 3) for line in sys.stdin.read().splitlines())
    branches = (update[1:] for update in updates if len(update) == 4 and update[2].startswith("refs/heads/"))
    return [(new, nfc(ref.removeprefix("refs/heads/")), old) for new, ref, old in branches if new.strip("0")]


def _checked_out(worktree: Worktree, head: str | None, needs_branch: bool) -> tuple[str, str | None, None]:
    # The pre-commit framework reads git's list itself, and passes one ref on in its environment.
    pushed = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if pushed and not head:
        return pushed, os.environ.get("PRE_COMMIT_REMOTE_BRANCH", "").removeprefix("refs/heads/"), None
    return head or "HEAD", worktree.branch() if needs_branch else None, None


def _likely_bases(chain: list[Assignment], remote: str, pushed_before: str | None) -> list[str]:
    named = next((handoff.base_branch for handoff in reversed(chain) if handoff.base_branch), None)
    branches = [named] if named else ["HEAD", "main", "master"]
    tracking = [f"refs/remotes/{each}/{branch}" for each in dict.fromkeys((remote, "origin")) for branch in branches]
    return [*tracking, *(f"refs/heads/{branch}" for branch in branches), *filter(None, [pushed_before])]


def _judge(worktree: Worktree, hygiene: Hygiene, tip: str, bases: list[str], named: bool) -> dict[str, Any]:
    if not all(name.isprintable() for name in (tip, *bases)):
        raise InputError("a ref's name cannot hold control characters")
    head, tree, *found = worktree.resolve(
        f"{tip}^{{commit}}", f"{bases[0]}^{{tree}}", *(f"{b}^{{commit}}" for b in bases)
    )
    if not head:
        raise InputError(f"{tip} names no commit in {worktree.top}", field="--head")
    if base := next(filter(None, found), None):
        start = next(iter(worktree.merge_bases(base, head)), None)
    elif named and not tree:
        raise InputError(f"{bases[0]} names no commit in {worktree.top}", field="--base")
    else:
        start = tree  # the empty tree, say, to judge every file
    if not start:
        cause = (
            "it shares no history with its base, or is a shallow clone"
            if base
            else f"it has no {bases[0]} to compare with"
        )
        raise Unavailable(worktree.name, cause, "Fetch the base, or name it with --base or the handoff's base_branch")
    verdicts = decide(find_artifacts(worktree, hygiene, start, head), hygiene.scope, start, head)
    return verdicts[0].details if verdicts else {"paths": [], "patterns": {}, "cleanup": []}
