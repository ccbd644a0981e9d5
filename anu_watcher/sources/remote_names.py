"""Which repository a remote's URL stands for on this machine."""

import os
import re
import shlex
from contextlib import suppress
from threading import Lock

from cachetools import TTLCache, cached

from anu_watcher.model import remote as spelling
from anu_watcher.model.errors import Unavailable
from anu_watcher.system.git import outside_repositories, rewritten_url
from anu_watcher.system.process import run_command

_last_answers: dict[str, str] = {}


def github_repo(remote: str, api_url: str) -> str | None:
    """`owner/name` if the remote is on the GitHub with this API, also behind a `url.insteadOf` rule or an SSH alias."""
    if spelling.is_local(remote):
        return None
    return spelling.github_repo(remote, api_url) or spelling.github_repo(_real_url(remote), api_url)


@cached(TTLCache(maxsize=1024, ttl=300), lock=Lock())
def _real_url(remote: str) -> str:
    """If git or ssh fails, the last answer stands: taken for plain git, a PR would seem to have no findings."""
    with suppress(Unavailable):
        url = rewritten_url(remote)
        if address := spelling.ssh_address(url):
            alias, path = address
            url = f"ssh://{_real_host(alias)}/{path}"
        _last_answers[remote] = url
    return _last_answers.get(remote, remote)


def _real_host(alias: str) -> str:
    """Asks the ssh that git would use. With `-G` it connects to nothing, and git itself probes it so."""
    is_openssh = os.environ.get("GIT_SSH_VARIANT", "ssh") in ("ssh", "auto")
    if not is_openssh or not re.fullmatch(r"\w[\w.-]*", alias):  # anything else could be an option, or reach a shell
        return alias
    ssh = (
        os.environ.get("GIT_SSH_COMMAND")
        or outside_repositories().run("config", "--get", "core.sshCommand", fine=(0, 1)).text
        or shlex.quote(os.environ.get("GIT_SSH", "ssh"))
    )
    settings = run_command("ssh", ["sh", "-c", f'{ssh} "$@"', "ssh", "-G", alias], "", 10)
    found = re.search(r"(?m)^hostname (\S+)", settings)
    return found[1] if found else alias
