"""Rule 3's verdict."""

from collections.abc import Mapping
from dataclasses import replace

from anu_watcher.model.change import Change
from anu_watcher.model.reason import Reason
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.hygiene.cleanup import cleanup_commands
from anu_watcher.rules.hygiene.state import HygieneState

_MAX_CLEANUPS = 3  # in a round


def decide(found: Mapping[Change, str], scope: Scope, fork_point: str, head: str) -> list[Verdict]:
    """One verdict for all that was `found` between the fork point and the head, or none if the PR is clean."""
    if not found:
        return []
    if scope.artifact_pr:
        code = "code"
        summary = f"{count(len(found), 'code file')} in the PR"
    else:
        code = "artifact"
        summary = f"{count(len(found), 'artifact')} in the PR"
    patterns = {change.path: pattern for change, pattern in found.items()}
    verdict = Verdict(
        Kind.PR_DIFF_CONTAMINATED,
        summary,
        to=("agent",),
        head=head,
        reasons=tuple(Reason(code, f"{path} matches {pattern}", path) for path, pattern in patterns.items()),
        details={"paths": list(patterns), "patterns": patterns, "cleanup": cleanup_commands(found, fork_point)},
        parts=tuple(patterns),
    )
    return [verdict]


def limit_cleanups(
    verdicts: list[Verdict], is_news: bool, state: HygieneState, rounds_used: int
) -> tuple[HygieneState, list[Verdict]]:
    """A cleanup uses no round, so an agent that keeps leaking would otherwise be ordered about for ever."""
    if is_news:
        earlier = state.cleanups if rounds_used == state.rounds_used else 0
        state = HygieneState(earlier + 1, rounds_used)
    if state.cleanups <= _MAX_CLEANUPS:
        return state, verdicts
    return state, [replace(verdict, to=("chair",)) for verdict in verdicts]
