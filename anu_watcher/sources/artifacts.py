"""Finds Rule 3's artifacts in a repository, for the daemon, `check` and `preflight` alike."""

from anu_watcher.model.change import Change
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.system.git import Git


def find_artifacts(git: Git, hygiene: Hygiene, fork_point: str, head: str) -> dict[Change, str]:
    """Each change from the fork point to the head that does not belong in the PR, with the reason in a few words."""
    return hygiene.contaminants(git.changes(fork_point, head))
