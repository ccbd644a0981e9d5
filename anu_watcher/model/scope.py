"""What a task may touch."""

from collections.abc import Sequence
from dataclasses import dataclass

from anu_watcher.model.handoff import Assignment


@dataclass(frozen=True)
class Scope:
    """The paths that a chain's handoffs expect, allow as reports, and forbid."""

    task_ids: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    artifact_pr: bool = False

    @classmethod
    def of(cls, chain: Sequence[Assignment], always_expected: Sequence[str] = ()) -> "Scope":
        """The union over a chain of follow-ups, whose last member leads."""
        expected = [path for handoff in chain for path in handoff.expected_files]
        return cls(
            task_ids=tuple(handoff.task_id for handoff in chain),
            expected=(*expected, *always_expected),
            reports=tuple(handoff.expected_report for handoff in chain if handoff.expected_report),
            forbidden=tuple(path for handoff in chain for path in handoff.forbidden_paths),
            artifact_pr=bool(chain) and chain[-1].pr_kind == "artifact",
        )
