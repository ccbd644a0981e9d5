"""Git remotes, however they are spelled."""

import re
from urllib.parse import urlsplit

_URL = re.compile(r"(?!file:)\w[\w+]*://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+)?/(?P<path>.*)")
_SCP_STYLE = re.compile(r"(?:[^/@:]+@)?(?P<host>[^/:]+):(?!//)/?(?P<path>.*)")


def _parts(remote: str) -> re.Match[str] | None:
    return _URL.fullmatch(remote) or _SCP_STYLE.fullmatch(remote)


def is_local(remote: str) -> bool:
    return not _parts(remote)


def ssh_address(remote: str) -> tuple[str, str] | None:
    """The host and the path, if git reaches the remote by SSH."""
    parts = _parts(remote)
    if parts and (parts.re is _SCP_STYLE or "ssh" in remote.partition(":")[0]):
        return parts["host"], parts["path"]
    return None


def identity(remote: str) -> str:
    """A name that is the same for a repository's HTTPS and SSH URLs."""
    name = remote.removeprefix("file://")
    if parts := _parts(remote):
        name = f"{parts['host']}/{parts['path']}".casefold()
    return name.rstrip("/").removesuffix(".git").rstrip("/")


def github_origin(api_url: str) -> str:
    """Where the GitHub with this API serves its repositories."""
    api = urlsplit(api_url)
    if api.path.strip("/"):  # Enterprise Server has its API under a path
        return f"{api.scheme}://{api.netloc}"
    return f"{api.scheme}://{api.netloc.removeprefix('api.')}"


def github_repo(remote: str, api_url: str) -> str | None:
    """`owner/name` if the remote, just as it is written, is on the GitHub with this API."""
    host, _, path = identity(remote).partition("/")
    if is_local(remote) or host.removeprefix("ssh.") != urlsplit(github_origin(api_url)).hostname:
        return None
    return path if re.fullmatch(r"[\w.-]+/[\w.-]+", path) else None
