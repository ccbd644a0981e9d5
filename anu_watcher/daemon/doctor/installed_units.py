"""What systemd will give the installed units: their accounts and their environments."""

import os
import pwd
import re
import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anu_watcher.daemon import units
from anu_watcher.system.process import run_command

_PROPERTIES = "LoadState,ActiveState,ExecStart,User,Environment,EnvironmentFiles"


@dataclass(frozen=True)
class Unit:
    is_loaded: bool
    is_active: bool
    command: str
    account_name: str
    account: pwd.struct_passwd | None  # None if there is no such account
    environment: dict[str, str]
    unread_files: list[str]  # of variables, which `environment` therefore lacks

    @property
    def is_ours(self) -> bool:
        """Whether it runs as the account that is asking."""
        return self.account is not None and self.account.pw_uid == os.geteuid()


@dataclass(frozen=True)
class Manager:
    """The user's systemd, or the system's. Its methods raise Unavailable if it does not answer."""

    scope: str  # as systemctl's option

    def unit(self, name: str) -> Unit:
        properties = self._properties(name)
        account_name = "".join(properties["User"])
        account = _account(account_name)
        environment = _assignments(self._systemctl("show-environment"))
        if account and account_name:
            environment |= {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
        for assignment in shlex.split(" ".join(properties["Environment"])):
            variable, _, value = assignment.partition("=")
            environment[variable] = value
        unread_files = []
        for entry in properties["EnvironmentFiles"]:
            file = entry.rpartition(" (ignore_errors=")[0]
            try:
                environment |= _assignments(Path(file).read_text("utf-8"))
            except (FileNotFoundError, IsADirectoryError):
                continue
            except (OSError, ValueError):
                unread_files.append(file)
        return Unit(
            is_loaded=properties["LoadState"] == ["loaded"],
            is_active=properties["ActiveState"] == ["active"],
            command="".join(properties["ExecStart"]),
            account_name=account_name,
            account=account,
            environment=environment,
            unread_files=unread_files,
        )

    def _properties(self, name: str) -> dict[str, list[str]]:
        properties = defaultdict(list)
        for line in self._systemctl("show", f"--property={_PROPERTIES}", name).splitlines():
            key, _, value = line.partition("=")
            if value:
                properties[key].append(value)
        return properties

    def _systemctl(self, *words: str) -> str:
        return run_command("systemctl", ["systemctl", self.scope, *words], "", 10)


def managers_with_our_unit() -> list[Manager]:
    """Looks only at files, so a host without the service is asked nothing."""
    folders = {"--user": units.user_folder(), "--system": units.SYSTEM_FOLDER}
    return [Manager(scope) for scope, folder in folders.items() if os.path.exists(folder / units.WATCHER_UNIT)]


def _account(name: str) -> pwd.struct_passwd | None:
    """A unit that names no account runs as its manager's, which for the user's manager is ours."""
    with suppress(KeyError):
        return pwd.getpwnam(name) if name else pwd.getpwuid(os.geteuid())
    return None


def _assignments(text: str) -> dict[str, str]:
    """Reads lines of NAME=value. A value may be quoted as for a shell."""
    variables = {}
    for name, value in re.findall(r"(?m)^\s*(\w+)=[ \t]*(.*?)\s*$", text):
        quoted = re.fullmatch(r"""\$?(['"].*['"])""", value)
        variables[name] = "".join(shlex.split(quoted[1])) if quoted else value
    return variables
