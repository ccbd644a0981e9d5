"""Rule 4's eleven fields, for the watcher's envelopes and for `envelope write`."""

from pathlib import Path
from typing import cast

from anu_watcher.model.callback import Callback
from anu_watcher.model.messages import Location


def location_of(workspace: Path, worktree: str, branch: str, head: str | None, role: str, cwd: str = "") -> Location:
    """Of work done in `cwd`, which is the worktree unless it is given."""
    return Location(
        execution_cwd=cwd or worktree,
        target_worktree=worktree,
        artifact_root=str(workspace / "memory"),
        git_branch=branch,
        git_head=head,
        report_path=None,
        decision_path=None,
        verification_commands=[],
        finish_task_cwd=cwd or worktree,
        goal_assertion_cwd=cwd or worktree,
        worktree_role=role,
    )


def as_claimed(location: Location, callback: Callback) -> Location:
    claimed = {name: value for name in location if (value := getattr(callback, name))}
    return cast(Location, {**location, **claimed})
