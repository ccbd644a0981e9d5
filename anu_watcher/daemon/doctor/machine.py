"""Checks on this machine and this account."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from anu_watcher.daemon.doctor.result import Result, ok, problem, unavailable, warning
from anu_watcher.gather.location import volatile_roots
from anu_watcher.model.config import INPUT_FOLDERS, OUTPUT_FOLDERS, Config
from anu_watcher.model.errors import Unavailable
from anu_watcher.sources.second_opinion import trial
from anu_watcher.store import lock
from anu_watcher.system.process import run_command

_OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`
_READ = os.R_OK | os.X_OK
_WRITE = _READ | os.W_OK
_HOW_TO_RECEIVE = {"agent": 'a [[hooks]] entry with to = "agent"', "chair": "a URL under [notify], or a hook"}


def git() -> Result:
    try:
        said = run_command("git", ["git", "--version"], "", 10).strip()
    except Unavailable as error:
        return unavailable(error, "Install git.")
    version = tuple(int(number) for number in re.findall(r"\d+", said)[:2])
    if version < _OLDEST_GIT:
        return problem(f"{said} is too old", "Install git {}.{} or newer.".format(*_OLDEST_GIT))
    return ok(said)


def folders(config: Config) -> Iterator[Result]:
    if faults := list(_folder_faults(config)):
        yield from faults
    else:
        yield ok(f"the folders under {config.workspace / 'memory'} are usable")
    handoffs = config.folder("handoffs")
    if os.path.isdir(handoffs) and os.stat(handoffs).st_mode & 0o002:
        yield warning("anybody can write handoffs, and so has the chair's power", f"chmod o-w {handoffs}")
    workspace = config.workspace.resolve()
    if any(workspace.is_relative_to(root) for root in volatile_roots(config)):
        yield warning("the workspace is under a volatile root, so its evidence is not durable", "Move `workspace`.")


def _folder_faults(config: Config) -> Iterator[Result]:
    needs = {config.folder(name): _READ for name in INPUT_FOLDERS}
    needs |= {config.folder(name): _WRITE for name in ("handoffs", *OUTPUT_FOLDERS)}
    # The daemon makes these itself, so what counts is the nearest folder that exists.
    for own in (config.state_dir, config.state_dir / "mirrors"):
        needs[next(folder for folder in (own, *own.parents) if os.path.exists(folder))] = _WRITE
    for folder, access in needs.items():
        if not os.path.exists(folder):
            yield problem(f"{folder} does not exist", "Run `anu-watcher init`.")
        elif not os.path.isdir(folder) or not os.access(folder, access):
            yield problem(f"this account cannot use {folder}", "Make it a folder that this account owns.")


def receivers(config: Config) -> Iterator[Result]:
    for hook in config.hooks:
        if not shutil.which(hook.command[0]):
            yield problem(f"the {hook.to} hook {hook.command[0]} cannot be run", "Correct its path, or chmod +x it.")
    served: set[str] = {hook.to for hook in config.hooks}
    if config.notify.urls:
        served.add("chair")
    for to, how in _HOW_TO_RECEIVE.items():
        if to in served:
            yield ok(f"{to} envelopes have a receiver")
        else:
            yield warning(f"nobody receives {to} envelopes", f"Add {how}, unless you read memory/envelopes/ yourself.")


def daemon(config: Config) -> Result:
    if lock.is_held(config.state_dir):
        return ok("the daemon is running")
    return warning("the daemon is not running", "Start it with `anu-watcher run`, or `anu-watcher install service`.")


def inotify(tasks: int) -> Result:
    needed = 1000 + 10 * tasks
    try:
        allowed = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
    except OSError:
        return warning("the inotify limits cannot be read", "Changes are still found, by polling.")
    if allowed < needed:
        return warning(f"inotify allows only {allowed} watches", f"sysctl fs.inotify.max_user_watches={10 * needed}")
    return ok(f"inotify allows {allowed:,} watches")


def second_opinion(config: Config) -> Iterator[Result]:
    if not config.findings.second_opinion:
        return
    try:
        trial(config.findings)
    except Unavailable as error:
        yield unavailable(error, "Correct findings.second_opinion, or log its program in as this account.")
    else:
        yield ok("the second opinion answers")
