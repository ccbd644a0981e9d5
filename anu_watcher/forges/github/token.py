"""The GitHub token, and keeping it from everything that the watcher starts."""

import os
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from urllib.parse import urlsplit

from anu_watcher.model.config import GitHubSettings
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.remote import github_origin
from anu_watcher.system.files import read_named
from anu_watcher.system.process import run_command

_CREDENTIAL_NAME = "github-token"
_PUBLIC = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class Token(NamedTuple):
    value: str
    source: str  # where it was found, in words


class Tokens:
    """Finds the token. A file is read each time; a command runs again once its token has been refused."""

    def __init__(self) -> None:
        """Takes the tokens out of the environment, so that no hook inherits them."""
        self._variables = {name: os.environ.pop(name, "").strip() for name in (*_PUBLIC, *_ENTERPRISE)}
        self._credentials_folder = os.environ.pop("CREDENTIALS_DIRECTORY", "")
        self._file: Path | None = None
        self._command: tuple[str, ...] = ()
        self._printed: dict[tuple[str, ...], str] = {}  # by command
        self._lock = Lock()

    def under(self, settings: GitHubSettings) -> "Tokens":
        """A copy that also knows the file and the command of these settings."""
        tokens = copy(self)
        tokens._file = settings.token_file
        tokens._command = settings.token_command
        tokens._printed = {}
        return tokens

    def find(self, api_url: str) -> Token:
        """Raises Unavailable, with the cause, if there is none."""
        token = self._first(urlsplit(github_origin(api_url)).netloc)
        # Anything else could not be sent as a header, and the error would quote it.
        if not (token.value and token.value.isascii() and token.value.isprintable()):
            self.forget(token)
            raise Unavailable(token.source, "it should give one line of ASCII, and nothing else")
        return token

    def forget(self, refused: Token) -> None:
        with self._lock:
            self._printed = {command: value for command, value in self._printed.items() if value != refused.value}

    def _first(self, host: str) -> Token:
        if self._command:
            return self._printed_by("github.token_command", self._command)
        for name in _variable_names(host):
            if self._variables[name]:
                return Token(self._variables[name], name)
        unreadable = None
        for file in self._files():
            try:
                value = read_named(file).decode("utf-8-sig", "replace").strip()
            except InputError as error:
                unreadable = Unavailable(str(file), error.cause)  # systemd may hold a copy that we can read
                continue
            if value or file == self._file:  # with no token file, the unit gives a blank credential
                return Token(value, str(file))
        if unreadable:
            raise unreadable
        return self._printed_by("`gh auth token`", ("gh", "auth", "token", "--hostname", host))

    def _files(self) -> Iterator[Path]:
        if self._file and os.path.lexists(self._file):
            yield self._file
        credential = Path(self._credentials_folder, _CREDENTIAL_NAME)
        if self._credentials_folder and os.path.lexists(credential):
            yield credential

    def _printed_by(self, name: str, command: tuple[str, ...]) -> Token:
        with self._lock:
            if command not in self._printed:
                self._printed[command] = run_command(name, command, "", 10).strip()
            return Token(self._printed[command], name)


def _variable_names(host: str) -> tuple[str, ...]:
    if host == "github.com" or host.endswith(".ghe.com"):
        return _PUBLIC
    return _ENTERPRISE + _PUBLIC
