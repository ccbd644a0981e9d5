"""Addressing markers to someone, and turning markers and envelopes into parcels."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import Any, cast

from anu_watcher.model.callback import Callback
from anu_watcher.model.chain import Place
from anu_watcher.model.config import Config, Hook, Recipient
from anu_watcher.model.delivery import FILES, Delivery
from anu_watcher.model.messages import Envelope, Location, Marker
from anu_watcher.model.verdict import Kind
from anu_watcher.outputs.next_steps import steps_for


def new_id() -> str:
    """Ids sort by time."""
    return f"{time.time_ns() // 1000:013x}{os.urandom(2).hex()}"


def location_of(config: Config, place: Place | None, role: str, head: str | None, claims: Callback | None) -> Location:
    """Where the task belongs, overlaid with what a callback claimed."""
    worktree = place.worktree if place else str(config.workspace)
    location = Location(
        execution_cwd=worktree,
        target_worktree=worktree,
        artifact_root=str(config.workspace / "memory"),
        git_branch=place.branch if place else "",
        git_head=head,
        report_path=None,
        decision_path=None,
        verification_commands=[],
        finish_task_cwd=worktree,
        goal_assertion_cwd=worktree,
        worktree_role=role,
    )
    claimed = {name: value for name, value in (vars(claims) if claims else {}).items() if name in location and value}
    return cast(Location, {**location, **claimed})


def envelope(task: str, to: Recipient, markers: Sequence[Marker], location: Location, budget: int | None) -> Envelope:
    steps = steps_for(to, task, markers, budget)
    return Envelope(
        schema_version=1, id=new_id(), task_id=task, to=to, markers=list(markers), next_steps=steps, **location
    )


def hook_channels(config: Config) -> dict[str, Hook]:
    """Named by position, so that a parcel outlives the mending of a hook's command."""
    channels: dict[str, Hook] = {}
    for hook in config.hooks:
        channels[f"{hook.to} hook {1 + sum(other.to == hook.to for other in channels.values())}"] = hook
    return channels


def notify_channels(config: Config) -> dict[str, str]:
    return {f"notify URL {number}": url for number, url in enumerate(config.notify.urls, 1)}


def file_parcel(task: str, folder: str, name: str, content: Any, is_order: bool = False) -> Delivery:
    return Delivery(task, FILES, {"folder": folder, "name": f"{name}.json", "content": content}, is_order=is_order)


def marker_parcel(marker: Marker) -> Delivery:
    return file_parcel(marker["task_id"], "events", f"{marker['task_id']}.{marker['kind']}.{marker['id']}", marker)


def envelope_parcels(config: Config, sealed: Envelope, now: float) -> Iterator[Delivery]:
    task, to = sealed["task_id"], sealed["to"]
    is_order = to == "agent" and any(marker["kind"] == Kind.EXPECTED_FILES_MICRO_FIX for marker in sealed["markers"])
    yield file_parcel(task, "envelopes", f"{task}.{sealed['id']}", sealed, is_order)
    for channel, hook in hook_channels(config).items():
        if hook.to == to:
            yield Delivery(task, channel, dict(sealed), is_order=is_order)
    for channel in notify_channels(config) if to == "chair" else ():
        yield Delivery(task, channel, dict(sealed), due_at=now + config.notify.burst_seconds)
