"""Whether the daemon could do its job here. It changes nothing."""

import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from anu_watcher.checks.context import target_of
from anu_watcher.daemon import running
from anu_watcher.daemon.engine import Engine
from anu_watcher.forges.github.forge import UNREADABLE
from anu_watcher.model.config import INPUT_FOLDERS, OUTPUT_FOLDERS, Config
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.pull import Target
from anu_watcher.model.text import count, nfc
from anu_watcher.model.validation import nearest
from anu_watcher.rules.location import checkout_faults
from anu_watcher.sources.whereabouts import checkout_at, real_roots
from anu_watcher.store import lock
from anu_watcher.system.process import run_command

_OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`


class Result(NamedTuple):
    status: Literal["ok", "warning", "problem"]
    finding: str
    mend: str | None = None


def diagnose(config: Config) -> Iterator[Result]:
    yield _git()
    yield from _folders(config)
    yield from _recipients(config)
    if lock.is_held(config.state_dir):
        yield Result("ok", "the daemon is running")
    else:
        yield Result(
            "warning", "the daemon is not running", "Start it with `anu-watcher run`, or `anu-watcher install service`."
        )
    try:
        with running.rehearsal(config) as engine:
            engine.world.workspace.scan_until_settled()
            chains = engine.world.workspace.chains()
            targets = [target for chain in chains if (target := target_of(chain, config, None))]
            yield _inotify(len(chains))
            yield from _tasks(engine)
            yield from _ignored_files(
                config, {task for chain in chains for task in chain.ids} | engine.world.records.places().keys()
            )
            yield from _remotes(engine, targets)
            yield from _github(engine, [target for target in targets if target.repo])
    except (InputError, OSError) as error:
        yield Result("problem", str(error), "Mend that, and run `anu-watcher doctor` again for the remaining checks.")


def _git() -> Result:
    try:
        said = run_command("git", ["git", "--version"], "", 10).strip()
    except Unavailable as error:
        return Result("problem", str(error), "Install git.")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        return Result("problem", f"{said} is too old", "Install git {}.{} or newer.".format(*_OLDEST_GIT))
    return Result("ok", said)


def _folders(config: Config) -> Iterator[Result]:
    faults = []
    for name in (*INPUT_FOLDERS, *OUTPUT_FOLDERS, None):
        folder = config.folder(name) if name else config.state_dir
        needs = os.R_OK | os.X_OK | (0 if name in ("findings", "callbacks") else os.W_OK)
        if not os.path.exists(folder):
            faults += [Result("problem", f"{folder} does not exist", "Run `anu-watcher init`.")] * bool(name)
        elif not os.path.isdir(folder) or not os.access(folder, needs):
            faults.append(
                Result("problem", f"this account cannot use {folder}", "Make it a folder that this account owns.")
            )
    yield from faults or [Result("ok", f"the folders under {config.workspace / 'memory'} are usable")]
    if os.path.isdir(handoffs := config.folder("handoffs")) and os.stat(handoffs).st_mode & 0o002:
        yield Result("warning", "anybody can write handoffs, and so has the chair's power", f"chmod o-w {handoffs}")
    if any(config.workspace.resolve().is_relative_to(root) for root in real_roots(config.location.volatile_roots)):
        yield Result(
            "warning", "the workspace is under a volatile root, so its evidence is not durable", "Move `workspace`."
        )


def _recipients(config: Config) -> Iterator[Result]:
    for hook in config.hooks:
        if not shutil.which(hook.command[0]):
            yield Result(
                "problem", f"the {hook.to} hook {hook.command[0]} cannot be run", "Correct its path, or chmod +x it."
            )
    hooked = {hook.to for hook in config.hooks} | ({"chair"} if config.notify.urls else set())
    for to, mend in (("agent", 'a [[hooks]] entry with to = "agent"'), ("chair", "a URL under [notify], or a hook")):
        if to in hooked:
            yield Result("ok", f"{to} envelopes have a receiver")
        else:
            yield Result(
                "warning", f"nobody receives {to} envelopes", f"Add {mend}, unless you read memory/envelopes/ yourself."
            )


def _inotify(tasks: int) -> Result:
    needed = 1000 + 10 * tasks
    try:
        allowed = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
    except OSError:
        return Result("warning", "the inotify limits cannot be read", "Changes are still found, by polling.")
    if allowed < needed:
        return Result(
            "warning", f"inotify allows only {allowed} watches", f"sysctl fs.inotify.max_user_watches={10 * needed}"
        )
    return Result("ok", f"inotify allows {allowed:,} watches")


def _tasks(engine: Engine) -> Iterator[Result]:
    chains, faults = engine.world.workspace.chains(), []
    views = engine.world.records.views()
    for chain in chains:
        task, place = chain.leader, chain.leader.place
        faults += [Result("problem", str(p), "Mend or remove the file.") for each in chain.tasks for p in each.problems]
        if not task.handoff or not place or (task.id in views and views[task.id]["ending"]):
            continue
        if not place.remote:
            faults.append(
                Result("problem", f"{task.id} has no remote", "Give its worktree an origin, or its handoff a remote.")
            )
        try:
            for fault in checkout_faults(checkout_at(place.worktree), place.branch):
                faults.append(
                    Result("problem", f"{task.id}: {fault.detail}", "Restore the worktree, or correct the handoff.")
                )
        except Unavailable as error:
            faults.append(Result("problem", f"{task.id}: {error.source}: {error.cause}", error.advice or "Repair it."))
    yield from faults or [
        Result("ok", f"{count(sum(len(chain.tasks) for chain in chains), 'handoff')}, with worktrees in order")
    ]


def _ignored_files(config: Config, tasks: set[str]) -> Iterator[Result]:
    for file in (file for name in INPUT_FOLDERS for file in sorted(config.folder(name).glob("[!.#]*[!~]"))):
        if file.suffix != ".json":
            yield Result("warning", f"{file} is ignored", "Inputs are JSON, in files whose names end in .json.")
        elif file.parent.name == "findings" and nfc(file.stem) not in tasks:
            yield Result(
                "warning", f"{file} is named after no task", f"Rename it to {nearest(file.stem, tasks) or 'TASK'}.json."
            )


def _remotes(engine: Engine, targets: list[Target]) -> Iterator[Result]:
    def reach(remote: str) -> Result:
        mirror = engine.world.remotes.mirror(remote)
        try:
            mirror.list_remote()
        except Unavailable as error:
            return Result("problem", f"{error.source}: {error.cause}", error.advice)
        return Result("ok", f"{mirror.name} answers")

    with ThreadPoolExecutor(8) as pool:
        yield from pool.map(reach, sorted({target.remote for target in targets}))


def _github(engine: Engine, targets: list[Target]) -> Iterator[Result]:
    api = engine.api
    if not targets:
        if api.token():
            yield Result("ok", "there is a GitHub token; no task needs it yet, so it was not tried")
        else:
            yield Result(
                "warning", "there is no GitHub token; no task needs one yet", "Set GH_TOKEN, or run `gh auth login`."
            )
        return
    try:
        marks = engine.world.remotes.forge(targets[0]).sweep(targets)
    except Unavailable as error:
        yield Result("problem", f"{error.source}: {error.cause}", error.advice or "Check github.api_url and the token.")
        return
    for repo in sorted({target.repo or "" for target in targets if marks[target.task_id] == UNREADABLE}):
        yield Result(
            "problem", f"the token cannot find {repo} or its PR", "Give it access, or correct the handoff's repo."
        )
    budget = api.budget
    left = f"{budget.remaining:,} of {budget.limit:,} points left this hour" if budget.limit else "no rate limit"
    if budget.limit and budget.remaining < budget.limit / 10:
        yield Result("warning", f"the token has only {left}", "Give the watcher an account that agents do not use.")
    else:
        yield Result("ok", f"the token works, with {left}")
