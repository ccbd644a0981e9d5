"""What the commands read from local state, with the daemon up or down. None of it makes a request."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import click

from anu_watcher.cli.settings import required_folders
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.model.status import Condition, View, blank_view
from anu_watcher.model.text import natural_order, nfc
from anu_watcher.model.validation import nearest
from anu_watcher.model.verdict import State
from anu_watcher.sources.handoff_files import task_ids_except
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, Database
from anu_watcher.store.records import Records

_URGENCY = {state: rank for rank, state in enumerate(State)}
_SHORTEST_ID = 4


class TaskStatus(NamedTuple):
    view: View
    conditions: list[Condition]


class LocalState:
    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.records = Records(Database.if_any(folders.state_dir / NAME))

    def __enter__(self) -> "LocalState":
        return self

    def __exit__(self, *_: object) -> None:
        self.records.database.close()

    def daemon(self) -> dict[str, Any]:
        health = {"running": lock.is_held(self.folders.state_dir), "last_pass_at": None}
        return health | (self.records.meta("daemon") or {})

    def tasks(self, only: str | None = None, with_proofs: bool = True) -> list[TaskStatus]:
        """Most urgent first."""
        only = only and nfc(only)
        conditions = defaultdict(list)
        with self.records.database.transaction(writes=False):
            views = self.records.views([only] if only else None, with_proofs)
            for condition in self.records.conditions(views):
                conditions[condition["task_id"]].append(condition)
        if not (only and views):
            # Handoffs that no pass has seen must not be mistaken for no tasks at all.
            views |= {task: blank_view(task) for task in task_ids_except(self.folders, views) if only in (None, task)}
        if only and not views:
            close = nearest(only, self.records.views(), 0.7)
            hint = f"did you mean {close}?" if close else "see `anu-watcher status`"
            raise InputError(f"there is no task {only}; {hint}")
        ordered = sorted(views.values(), key=lambda view: (_URGENCY[view["state"]], natural_order(view["task_id"])))
        return [TaskStatus(view, conditions[view["task_id"]]) for view in ordered]

    def chain(self, task: str) -> list[str]:
        """The ids on the task's branch, the leader last."""
        view = self.tasks(task)[0].view
        leader = view["led_by"] or view["task_id"]
        return [*self.records.led_by(leader), leader]

    def open_marker(self, chain: list[str], given: str) -> tuple[Condition, Mapping[str, Any]]:
        """The open condition that has a marker whose id ends as given, and that marker as it was written."""
        ending = given.strip().lower()
        pairs = ((each, marker_id) for each in self.records.conditions(chain) for marker_id in each["marker_ids"])
        found = [pair for pair in pairs if len(ending) >= _SHORTEST_ID and pair[1].endswith(ending)]
        if len(found) != 1:
            fault = "several open markers that end in" if found else "no open marker"
            raise InputError(f"{chain[-1]} has {fault} {given}; `anu-watcher inbox` lists them")
        [(condition, marker_id)] = found
        if marker_id == condition["marker"]["id"]:
            return condition, condition["marker"]
        for entry in self.records.timeline(chain):
            if entry.get("id") == marker_id:
                return condition, entry
        raise InputError(f"marker {given} is too old to say what it meant; `anu-watcher inbox` shows the present one")


def age(moment: str) -> float:
    then = datetime.fromisoformat(moment)
    return (datetime.now(then.tzinfo) - then).total_seconds()


def complete_task(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    with suppress(Exception), ctx.scope(), LocalState(required_folders()) as state:
        return [task for task in state.records.views() if task.startswith(start)]
    return []
