"""The systemd units: their names, their places, and their text for one config."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from anu_watcher.model.config import Config
from anu_watcher.sources.settings import default_config_file
from anu_watcher.system.program import PROGRAM, TEMPLATES

WATCHER_UNIT = "anu-watcher.service"
AGENT_SOCKET = "anu-watcher-agent.socket"
AGENT_UNIT = "anu-watcher-agent@.service"
# Beside the config. They hold each unit's own variables, which may be secret, as a unit file's cannot be.
WATCHER_ENVIRONMENT = "watcher.env"
AGENT_ENVIRONMENT = "agent.env"

SYSTEM_FOLDER = Path("/etc/systemd/system")
_SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
NETWORK_VARIABLES = (
    *_PROXIES,
    *(name.lower() for name in _PROXIES),
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)


@dataclass(frozen=True)
class Accounts:
    """Who runs the system's units."""

    watcher: str
    agent: str


def user_folder() -> Path:
    return default_config_file().parents[1] / "systemd/user"


def user_units(config: Config, config_file: Path) -> dict[str, str]:
    """Returns each unit's text by its name. They find programs where the calling shell does."""
    search_path = _search_path(folder for folder in os.get_exec_path() if os.path.isabs(folder))
    values = _shared_values(config, config_file) | {
        "target": "default.target",
        "search_path": search_path,
        "agent_search_path": search_path,
        "socket_owner": "",
        "agent_user": "",
    }
    return _filled_units(values)


def system_units(config: Config, config_file: Path, accounts: Accounts) -> dict[str, str]:
    """Returns each unit's text by its name. The watcher's is hardened."""
    agents_own_programs = os.path.expanduser(f"~{accounts.agent}/.local/bin")
    agent_path = filter(os.path.isabs, [agents_own_programs, *_SYSTEM_PATH])
    values = _shared_values(config, config_file) | {
        "target": "multi-user.target",
        "search_path": _search_path(_SYSTEM_PATH),
        "agent_search_path": _search_path(agent_path),
        "socket_owner": f"SocketUser={accounts.watcher}",
        "agent_user": f"User={accounts.agent}",
        "account": accounts.watcher,
        "writable_folders": f"{_quoted(config.workspace / 'memory')} {_quoted(config.state_dir)}",
    }
    units = _filled_units(values)
    units[WATCHER_UNIT] += _filled("system-only.conf", values)
    return units


def _shared_values(config: Config, config_file: Path) -> dict[str, str]:
    return {
        "program": " ".join(map(_argument, PROGRAM)),
        "config": _argument(config_file),
        "agent_config": _quoted(f"ANU_WATCHER_CONFIG={config_file}"),
        "token_file": _literal(config.github.token_file),
        "environment_file": _literal(config_file.with_name(WATCHER_ENVIRONMENT)),
        "agent_environment_file": _literal(config_file.with_name(AGENT_ENVIRONMENT)),
    }


def _filled_units(values: dict[str, str]) -> dict[str, str]:
    return {name: _filled(name, values) for name in (WATCHER_UNIT, AGENT_SOCKET, AGENT_UNIT)}


def _filled(template: str, values: dict[str, str]) -> str:
    return (TEMPLATES / template).read_text().format_map(values)


def _search_path(folders: Iterable[str]) -> str:
    return _quoted("PATH=" + os.pathsep.join(dict.fromkeys(folders)))


def _literal(value: Path | str) -> str:
    """Keeps systemd from reading a specifier, such as %h, or a new line."""
    return str(value).replace("%", "%%").replace("\n", "\\n")


def _quoted(word: Path | str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", str(word))
    return f'"{_literal(escaped)}"'


def _argument(word: Path | str) -> str:
    """In a command line, systemd also expands variables."""
    return _quoted(word).replace("$", "$$")
