"""Finds Rule 3's artifacts in a repository, for the daemon, `check` and `preflight` alike."""

from anu_watcher.model.change import Change
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.hygiene.suspects import convicts
from anu_watcher.system.git import Git


def find_artifacts(git: Git, hygiene: Hygiene, fork_point: str, head: str) -> dict[Change, str]:
    """Each change from the fork point to the head that does not belong in the PR, with the reason in a few words."""
    diff = git.changes(fork_point, head)
    found = hygiene.contaminants(diff)
    if suspects := hygiene.suspects(diff):
        # Most pushes add no suspect, and `preflight` is spared these imports.
        from anu_watcher.sources.repository_facts import repository_facts

        by_path = {change.path: suspicion for change, suspicion in suspects.items()}
        facts = repository_facts(git, fork_point, head, by_path, artifacts=[change.path for change in found])
        for change, suspicion in suspects.items():
            if why := convicts(change.path, suspicion, facts):
                found[change] = why
    return {change: found[change] for change in diff if change in found}
