"""Git remotes, however they are spelled."""

import re
from urllib.parse import urlsplit

_URL = re.compile(r"(?:(?!file:)\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@:]+@)?([^/:]+):(?!//)/?)(.*)")


def is_local(remote: str) -> bool:
    return not _URL.fullmatch(remote)


def identity(remote: str) -> str:
    """The same for a repository's HTTPS and SSH URLs."""
    url = _URL.fullmatch(remote)
    name = f"{url[1] or url[2]}/{url[3]}".casefold() if url else remote.removeprefix("file://")
    return name.rstrip("/").removesuffix(".git").rstrip("/")


def github_origin(api_url: str) -> str:
    """Where the GitHub with this API serves its repositories."""
    api = urlsplit(api_url)
    return f"{api.scheme}://{api.netloc if api.path.strip('/') else api.netloc.removeprefix('api.')}"


def github_repo(remote: str, api_url: str) -> str | None:
    host, _, path = identity(remote).partition("/")
    on_github = not is_local(remote) and host.removeprefix("ssh.") == urlsplit(github_origin(api_url)).hostname
    return path if on_github and re.fullmatch(r"[\w.-]+/[\w.-]+", path) else None
