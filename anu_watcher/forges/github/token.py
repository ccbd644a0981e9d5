"""The GitHub token, and keeping it from everything that the watcher starts."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from anu_watcher.model.errors import Unavailable
from anu_watcher.model.remote import github_origin
from anu_watcher.system.process import run_command

CREDENTIAL_NAME = "github-token"
_PUBLIC = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class Tokens:
    def __init__(self) -> None:
        """Takes the tokens out of the environment, so that no hook inherits them."""
        self._taken = {name: os.environ.pop(name, "") for name in (*_PUBLIC, *_ENTERPRISE, "CREDENTIALS_DIRECTORY")}

    def find(self, api_url: str) -> str | None:
        host = urlsplit(github_origin(api_url)).netloc
        names = _PUBLIC if host == "github.com" or host.endswith(".ghe.com") else _ENTERPRISE + _PUBLIC
        token = next(filter(None, (self._taken[name].strip() for name in names)), "")
        if not token and (folder := self._taken["CREDENTIALS_DIRECTORY"]):
            with suppress(OSError, ValueError):
                token = Path(folder, CREDENTIAL_NAME).read_text("utf-8-sig").strip()
        if not token:
            with suppress(Unavailable):
                token = run_command("gh", ["gh", "auth", "token", "--hostname", host], "", 10).strip()
        # Anything else could not be sent as a header, and the error would quote it.
        return token if token and token.isascii() and token.isprintable() else None
