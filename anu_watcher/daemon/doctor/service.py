"""Whether the watcher and its agents could work under systemd, which gives them nothing of the shell's environment."""

import json
import os
import pwd
import shutil
import stat
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from anu_watcher.agents.commands import agent_programs
from anu_watcher.agents.handover import SOCKET_VARIABLE
from anu_watcher.agents.notes import NOTES
from anu_watcher.agents.queue import RUNS
from anu_watcher.daemon import units
from anu_watcher.daemon.doctor.installed_units import Manager, Unit, managers_with_our_unit
from anu_watcher.daemon.doctor.result import Result, ok, problem, warning
from anu_watcher.model.config import Config
from anu_watcher.model.errors import Unavailable
from anu_watcher.system.program import PROGRAM

_AS_THE_UNIT = "ANU_WATCHER_DOCTOR_AS_UNIT"  # set for the `doctor` that this module starts
_DOCTOR_SECONDS = 300
_ANY_AGENT_UNIT = units.AGENT_UNIT.replace("@", "@doctor")  # systemd describes an instance, but not a template
_WATCHERS_VARIABLES = (*units.NETWORK_VARIABLES, "SSH_AUTH_SOCK")
_AGENTS_VARIABLES = (*_WATCHERS_VARIABLES, "ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY")
_INSTALL_AGAIN = "Run `anu-watcher install service` again, and the commands that it prints."


def diagnose_service(config: Config, config_file: Path, in_this_shell: Sequence[Result]) -> Iterator[Result]:
    """Checks the units that run this config. `in_this_shell` is what `doctor` has found, and is not said again."""
    if _AS_THE_UNIT in os.environ:
        return
    programs = agent_programs(config, config_file)
    is_installed = False
    for manager in managers_with_our_unit():
        try:
            watcher = manager.unit(units.WATCHER_UNIT)
            if f"--config {config_file} run" not in watcher.command:
                continue
            is_installed = True
            yield from _watcher(watcher, config_file, in_this_shell)
            if programs:
                yield from _agents(manager, watcher, config, config_file)
        except Unavailable as error:
            yield warning(f"the service was not checked: {error}", "Run this in a login session.")
    if not is_installed:
        for program in programs:
            if not shutil.which(program):
                yield problem(f"the agent {program} cannot be run", "Install it, or give its full path.")


def _watcher(unit: Unit, config_file: Path, in_this_shell: Sequence[Result]) -> Iterator[Result]:
    file = config_file.with_name(units.WATCHER_ENVIRONMENT)
    if not unit.is_ours:
        # Its variables can name programs, which must not run with another account's power.
        yield warning("the service was not checked", f"Run this as {unit.account_name}, its account.")
        return
    if unit.unread_files:
        yield warning("the service was not checked", f"Make {unit.unread_files[0]} readable to this account.")
        return
    faults = list(_lacking_variables("the service", unit, _WATCHERS_VARIABLES, file))
    known = {result.finding for result in in_this_shell}
    for result in _doctor_with(unit.environment, config_file):
        if result.status != "ok" and result.finding not in known:
            mend = f"{result.mend or ''} The service does not have this shell's variables; its own go in {file}."
            faults.append(Result(result.status, f"in the service, {result.finding}", mend.strip()))
    yield from faults or [ok("the service's environment works as well as this shell's")]


def _doctor_with(environment: dict[str, str], config_file: Path) -> list[Result]:
    """Makes every check again, so that programs, the token, SSH and proxies are really tried."""
    try:
        done = subprocess.run(
            [*PROGRAM, "--config", config_file, "doctor", "--json"],
            env=environment | {_AS_THE_UNIT: "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_DOCTOR_SECONDS,
            start_new_session=True,  # as in a unit, there is no terminal on which to ask for a passphrase
        )
    except subprocess.TimeoutExpired:
        return [problem(f"the checks did not end in {_DOCTOR_SECONDS} seconds", "Check its proxies.")]
    if not done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [problem(f"anu-watcher cannot start: {last_words}", _INSTALL_AGAIN)]
    return [Result(**check) for check in json.loads(done.stdout)["checks"]]


def _agents(manager: Manager, watcher: Unit, config: Config, config_file: Path) -> Iterator[Result]:
    unit = manager.unit(_ANY_AGENT_UNIT)
    if SOCKET_VARIABLE not in watcher.environment or not unit.is_loaded:
        yield problem("agents have no unit of their own", _INSTALL_AGAIN)
        return
    if not unit.account:
        mend = "Name theirs with `anu-watcher install service --system --agent-account NAME`."
        yield problem(f"the agents' account, {unit.account_name}, does not exist", mend)
        return
    faults = list(_closed_folders(unit.account, config))
    if watcher.is_active and not manager.unit(units.AGENT_SOCKET).is_active:
        mend = f"systemctl {manager.scope} start {units.AGENT_SOCKET}"
        faults.append(problem("the agents' socket is not listening", mend))
    file = config_file.with_name(units.AGENT_ENVIRONMENT)
    faults += _missing_programs(unit, [*agent_programs(config, config_file), "git"], file)
    if not unit.unread_files:
        faults += _lacking_variables("the agents' unit", unit, _AGENTS_VARIABLES, file)
    yield from faults or [ok(f"agents have a unit of their own, as {unit.account.pw_name}")]


def _closed_folders(account: pwd.struct_passwd, config: Config) -> Iterator[Result]:
    """Judges by the mode alone. An access list may allow more, so this is only a warning."""
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    for name in (NOTES, RUNS, "callbacks"):
        folder = config.folder(name)
        if not os.path.exists(folder):
            continue
        info = folder.stat()
        is_shared = info.st_gid in groups and info.st_mode & stat.S_IWGRP
        if info.st_uid != account.pw_uid and not is_shared:
            mend = f"Give it a group that {account.pw_name} is in, and mode 3770."
            yield warning(f"the agents' account cannot write {folder}", mend)


def _missing_programs(unit: Unit, programs: Sequence[str], file: Path) -> Iterator[Result]:
    mend = f"Install it, or set PATH in {file}."
    for program in programs:
        if shutil.which(program, path=unit.environment.get("PATH")):
            continue
        if unit.is_ours and not unit.unread_files:
            yield problem(f"the agents' unit cannot run {program}", mend)
        else:
            yield warning(f"{program} is not on the agents' PATH, as far as this account can see", mend)


def _lacking_variables(who: str, unit: Unit, names: Sequence[str], file: Path) -> Iterator[Result]:
    """Names variables only, since their values may be secret."""
    lacking = [name for name in names if os.environ.get(name) and name not in unit.environment]
    if lacking:
        yield warning(f"{who} lacks this shell's {', '.join(lacking)}", f"Set what it needs in {file}.")
    ssh_agent = unit.environment.get("SSH_AUTH_SOCK")
    if ssh_agent and unit.is_ours and not os.path.exists(ssh_agent):
        yield warning(f"the SSH agent of {who} is gone", f"Name one that outlives your login in {file}.")
