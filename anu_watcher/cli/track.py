"""`track`."""

import os
from pathlib import Path
from typing import Any

import click

from anu_watcher.cli.grants import new_authorization
from anu_watcher.cli.settings import required_config, required_folders
from anu_watcher.cli.terminal import json_option, say, say_json, say_table
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Handoff, branch_name
from anu_watcher.model.handoff_keys import in_site_names
from anu_watcher.model.text import count, natural_order, some_of, to_json
from anu_watcher.model.validation import without_blanks
from anu_watcher.sources.handoff_files import HandoffFile, chain_among, handoff_files
from anu_watcher.sources.worktree import Worktree
from anu_watcher.store import lock
from anu_watcher.system.files import write_file

Keys = dict[str, Any]  # of a handoff, under our names


class _ManyExpected(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--expected a b` means `--expected a --expected b`, unless `b` is a worktree."""
        spelled: list[str] = []
        for word in args:
            follows_a_glob = spelled[-2:-1] == ["--expected"]
            if follows_a_glob and not word.startswith("-") and not Worktree.at(word):
                spelled.append("--expected")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@click.command(cls=_ManyExpected)
@click.argument("folder", metavar="[DIR]", type=Path, default=".")
@click.option("--task", help="Its id. Name a follow-up TASK+1.")
@click.option("--expected", multiple=True, metavar="GLOB...", help="The files that it may change.")
@click.option("--title", metavar="TEXT", help="What it is about, shown with each question.")
@click.option("--report", metavar="PATH", help="The one report that its PR may carry.")
@click.option("--new-work", is_flag=True, help="A follow-up that may push freely until it finishes.")
@click.option("--rounds", type=click.IntRange(0), default=0, help="Authorize this many rounds of micro-fixes.")
@click.option("--base", metavar="BRANCH", help="Default: the PR's base, else the remote's default branch.")
@click.option("--repo", metavar="OWNER/NAME", help="Default: the worktree's origin, if that is on GitHub.")
@click.option("--all", "adopt", is_flag=True, help="Show how each pushed worktree of the repository would be tracked.")
@click.option("--yes", is_flag=True, help="With --all: track them.")
@json_option
def track(
    folder: Path,
    task: str | None,
    expected: tuple[str, ...],
    title: str | None,
    report: str | None,
    new_work: bool,
    rounds: int,
    base: str | None,
    repo: str | None,
    adopt: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Write a handoff for a worktree, which starts the watch.

    \b
    Examples:
      anu-watcher track ~/agents/task-7 --task task-7 --expected 'src/**' tests/
      anu-watcher track --all ~/src/app
    """
    shared = without_blanks({"base_branch": base and branch_name(base, "--base"), "repo": repo})
    if adopt:
        if task or expected or title or report or new_work:
            raise click.UsageError("--all goes only with --rounds, --base, --repo, --yes and --json.")
        _track_all(_with_origin(folder), shared, rounds, yes, as_json)
        return
    if not task or not expected:
        raise click.UsageError("Give --task and --expected, or --all.")
    folders = required_folders()
    worktree = _with_origin(folder)
    branch = _own_branch(worktree, shared.get("base_branch"))
    from_top = [path.removeprefix(f"{worktree.top}/") or "." for path in expected]  # a shell completes whole paths
    keys = _required_keys(task, worktree.top, branch, from_top)
    keys |= without_blanks({"title": title, "expected_report": report, "new_work": new_work or None})
    _track_one(folders, worktree, keys | shared, rounds, as_json)


def _with_origin(folder: Path) -> Worktree:
    worktree = Worktree.around(folder)
    if not worktree.origin():
        raise InputError("has no remote named origin; add one with `git remote add origin URL`", worktree.top)
    return worktree


def _base_branches(worktree: Worktree, named: str | None) -> list[str]:
    """The base branch, or the likely ones."""
    if named:
        return [named]
    default = worktree.run("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", fine=(0, 1)).text
    if default:
        return [default.removeprefix("refs/remotes/origin/")]
    return ["main", "master"]


def _own_branch(worktree: Worktree, base: str | None) -> str:
    branch = worktree.branch()
    if not branch:
        raise InputError("is on no branch; check one out first", worktree.top)
    if branch in _base_branches(worktree, base):
        cause = f"is on the base branch {branch}; give the task a worktree on a branch of its own"
        raise InputError(cause, worktree.top)
    return branch


def _required_keys(task: str, worktree: Path, branch: str, expected: list[str]) -> Keys:
    return {"task_id": task, "target_worktree": str(worktree), "branch": branch, "expected_files": expected}


def _track_one(folders: Folders, worktree: Worktree, keys: Keys, rounds: int, as_json: bool) -> None:
    handoff = Handoff(**keys)
    task = handoff.task_id
    existing = list(handoff_files(folders.folder("handoffs"), folders.handoff))
    for other in existing:
        if other.gives("task_id", task):
            raise _already_tracked(task, other.path)
    earlier = chain_among(folders, [each for each in existing if each.gives("branch", handoff.branch)], worktree)
    written = _write(folders, keys | {"task_id": task}, rounds)
    if as_json:
        say_json(written)
        return
    say(f"Tracking {task} on {handoff.branch}: {written['file']}")
    if earlier:
        chain = sorted([task, *(each.assignment.task_id for each in earlier)], key=natural_order)
        say(f"It shares its PR with others, and the last of them leads: {', '.join(chain)}")
    _mention_a_stopped_daemon(folders)


def _track_all(repository: Worktree, shared: Keys, rounds: int, confirmed: bool, as_json: bool) -> None:
    from anu_watcher.cli.state import LocalState
    from anu_watcher.outputs.untracked import batches
    from anu_watcher.sources.adoption import Candidate, PassedOver, survey

    settings = required_config()
    bases = _base_branches(repository, shared.get("base_branch"))
    # A removed task's approvals and rounds are remembered under its id, so another task must not be given it.
    with LocalState(settings) as state:
        remembered = set(state.records.places())
    shelved: list[HandoffFile] = []
    for batch in batches(settings.folder("handoffs")):
        shelved += handoff_files(batch, settings.handoff)
    found = list(survey(settings, repository, bases, remembered, shelved))
    candidates = [each for each in found if isinstance(each, Candidate)]
    passed_over = [each for each in found if isinstance(each, PassedOver)]
    tasks = [_required_keys(*candidate) | shared for candidate in candidates]
    for keys in tasks:
        Handoff(**keys)  # a bad option stops the command before it has written anything
    if confirmed:
        tasks = [_write(settings, keys, rounds) for keys in tasks]
    if as_json:
        skipped = [{"worktree": str(each.folder), "reason": each.reason} for each in passed_over]
        say_json({"written": confirmed, "tasks": tasks, "skipped": skipped})
        return
    for each in passed_over:
        say(f"Skipped {each.folder}, which {each.reason}", dim=True)
    _say_adopted(settings, tasks, confirmed)


def _say_adopted(folders: Folders, tasks: list[Keys], confirmed: bool) -> None:
    if not tasks:
        say("There is nothing to track.")
        return
    rows = [(keys["task_id"], keys["branch"], some_of(keys["expected_files"], 3)) for keys in tasks]
    say_table(("task", "branch", "expected files"), rows)
    if confirmed:
        say(f"Tracking {count(len(tasks), 'task')}.")
        _mention_a_stopped_daemon(folders)
    else:
        say(f"Nothing is written yet. Add --yes to track {count(len(tasks), 'task')}.")


def _write(folders: Folders, keys: Keys, rounds: int) -> Keys:
    """Returns the keys that it wrote, and the `file`."""
    task = keys["task_id"]
    file = folders.folder("handoffs") / f"{task}.json"
    if os.path.lexists(file):
        raise _already_tracked(task, file)
    keys = keys | {"authorizations": []}
    if rounds:
        from anu_watcher.cli.recording import who  # it loads the database's modules

        keys["authorizations"].append(new_authorization(rounds, who()))
    write_file(file, to_json(in_site_names(keys, folders.handoff), indent=2) + "\n")
    return {"file": str(file), **keys}


def _already_tracked(task: str, file: Path) -> InputError:
    return InputError(f"already exists; edit it, or track a follow-up such as {task}+1", file)


def _mention_a_stopped_daemon(folders: Folders) -> None:
    if not lock.is_held(folders.state_dir):
        say("The daemon is not running. Start it with `anu-watcher run`.")
