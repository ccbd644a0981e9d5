"""Rule 4's eleven fields, for the watcher's envelopes and for `envelope write`."""

from pathlib import Path

from anu_watcher.model.callback import LOCATION_FIELDS, Location


def location_of(workspace: Path, worktree: str, branch: str, head: str | None, role: str, cwd: str = "") -> Location:
    """Of work done in `cwd`, which is the worktree unless it is given."""
    return Location(
        execution_cwd=cwd or worktree,
        target_worktree=worktree,
        artifact_root=str(workspace / "memory"),
        git_branch=branch,
        git_head=head,
        verification_commands=(),
        finish_task_cwd=cwd or worktree,
        goal_assertion_cwd=cwd or worktree,
        worktree_role=role,
    )


def claims_of(callback: Location) -> dict[str, object]:
    """Those of the fields that it gives."""
    return {name: value for name in LOCATION_FIELDS if (value := getattr(callback, name))}
