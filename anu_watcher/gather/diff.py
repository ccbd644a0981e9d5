"""The facts about a PR as a whole, for Rule 1 and Rule 3: its changes, its artifacts and its secrets."""

from contextlib import suppress

from anu_watcher.decide.state import ChainState
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.rules.findings.whole_diff import DiffFacts
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources import history
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.leaks import leaks
from anu_watcher.system.git import Git


def gather_diff(git: Git, hygiene: Hygiene, base: str, head: str, earlier_head: str | None = None) -> DiffFacts:
    fork_point = history.fork_point(git, base, head)
    changes = git.changes(fork_point, head)
    artifacts = find_artifacts(git, hygiene, fork_point, head)
    try:
        return DiffFacts(base, head, fork_point, changes, artifacts, leaks(git, base, head, earlier_head))
    except TooLarge as refusal:
        return DiffFacts(base, head, fork_point, changes, artifacts, unscanned=refusal.cause)


def known_secrets(git: Git, state: ChainState) -> frozenset[str]:
    """The values that earlier passes found. They are never stored, so they are read again from their commits."""
    values: set[str] = set()
    for base, head in set(state.findings.leaks.values()):
        with suppress(Unavailable):  # a rewritten branch's commits are let go in the end
            if git.commit(head):
                values.update(leak.value for leak in leaks(git, base, head))
    return frozenset(values)
