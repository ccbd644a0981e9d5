"""Addressing markers to someone, and turning markers and envelopes into deliveries."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import Any, cast

from anu_watcher.model.callback import Location
from anu_watcher.model.config import Config, Hook, Recipient
from anu_watcher.model.delivery import FILES, Delivery
from anu_watcher.model.messages import Envelope, Marker, Order
from anu_watcher.model.status import View
from anu_watcher.model.verdict import FIX_ORDERS, Kind
from anu_watcher.outputs.orders import order_steps
from anu_watcher.outputs.questions import questions

_FOR_COLLECTOR = {
    Kind.CALLBACK_ACCEPTED: "Collect the task's result.",
    Kind.PR_CLOSED: "The PR is closed: the handoff and the worktree may be removed.",
    Kind.WORKTREE_CONTEXT_MISMATCH: "Do not collect yet. Finish again in the task's worktree, on its branch.",
    Kind.EVIDENCE_NOT_DURABLE: "Do not collect yet. Put the evidence in a lasting folder, and send a new callback.",
    Kind.LOCATION_METADATA_MISSING: "Do not collect yet. Send a new callback with `anu-watcher envelope write`.",
    Kind.WORK_NOT_PUSHED: "Keep the worktree: it holds work that is not in the PR.",
}


def envelope(
    task: str, view: View, to: Recipient, markers: Sequence[Marker], location: Location, order: Order | None
) -> Envelope:
    if order:
        steps = order_steps(task, view["title"], markers, location, order)
    elif to == "collector":
        steps = [_FOR_COLLECTOR[marker["kind"]] for marker in markers]
    else:
        steps = list(dict.fromkeys(str(option) for each in questions(task, markers) for option in each.options))
    own = Envelope(
        schema_version=1,
        id=f"{time.time_ns() // 1000:013x}{os.urandom(2).hex()}",  # ids sort by time
        task_id=task,
        title=view["title"],
        pr_url=view["pr_url"],
        to=to,
        markers=list(markers),
        next_steps=steps,
        order=order,
    )
    return cast(Envelope, own | vars(location))


def hook_channels(config: Config) -> dict[str, Hook]:
    """Named by position, so that a delivery outlives the mending of a hook's command."""
    channels: dict[str, Hook] = {}
    for hook in config.hooks:
        earlier = sum(other.to == hook.to for other in channels.values())
        channels[f"{hook.to} hook {earlier + 1}"] = hook
    return channels


def notify_channels(config: Config) -> dict[str, str]:
    return {f"notify URL {number}": url for number, url in enumerate(config.notify.urls, 1)}


def file_delivery(task: str, folder: str, name: str, content: Any, is_order: bool = False) -> Delivery:
    return Delivery(task, FILES, {"folder": folder, "name": f"{name}.json", "content": content}, is_order=is_order)


def marker_delivery(marker: Marker) -> Delivery:
    task = marker["task_id"]
    return file_delivery(task, "events", f"{task}.{marker['kind']}.{marker['id']}", marker)


def envelope_deliveries(config: Config, sealed: Envelope, now: float) -> Iterator[Delivery]:
    task = sealed["task_id"]
    to = sealed["to"]
    is_order = to == "agent" and any(marker["kind"] in FIX_ORDERS for marker in sealed["markers"])
    yield file_delivery(task, "envelopes", f"{task}.{sealed['id']}", sealed, is_order)
    for channel, hook in hook_channels(config).items():
        if hook.to == to:
            yield Delivery(task, channel, dict(sealed), is_order=is_order)
    if to == "chair":
        for channel in notify_channels(config):
            yield Delivery(task, channel, dict(sealed), due_at=now + config.notify.burst_seconds)
