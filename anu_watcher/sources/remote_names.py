"""Which repository a remote's URL stands for on this machine."""

import re
from threading import Lock

from cachetools import TTLCache, cached

from anu_watcher.model import remote as spelling
from anu_watcher.model.errors import Unavailable
from anu_watcher.system.process import run_command

_SSH_URL = re.compile(r"(?:git\+)?ssh://(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?/(.*)")
_SCP_STYLE = re.compile(r"(?:[^/@:]+@)?(\w[\w.-]*):(?!//)/?(.*)")


def github_repo(remote: str, api_url: str) -> str | None:
    """`owner/name` if the remote is on the GitHub with this API, also when it is reached by an SSH host alias."""
    if repo := spelling.github_repo(remote, api_url):
        return repo
    url = _SSH_URL.fullmatch(remote) or _SCP_STYLE.fullmatch(remote)
    if not url:
        return None
    alias, path = url.groups()
    return spelling.github_repo(f"ssh://{_real_host(alias)}/{path}", api_url)


@cached(TTLCache(maxsize=256, ttl=300), lock=Lock())
def _real_host(alias: str) -> str:
    """The host name that this account's SSH settings give the alias. `ssh -G` connects to nothing."""
    try:
        settings = run_command("ssh", ["ssh", "-G", alias], "", 10)
    except Unavailable:
        return alias  # git cannot fetch from it either, and says so
    found = re.search(r"(?m)^hostname (\S+)", settings)
    return found[1] if found else alias
