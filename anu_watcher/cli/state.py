"""What the commands read from local state, with the daemon up or down. None of it makes a request."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import click

from anu_watcher.cli.settings import required_config
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.model.status import Condition, View, blank_view
from anu_watcher.model.text import natural_order, nfc
from anu_watcher.model.validation import nearest
from anu_watcher.model.verdict import State
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, Database
from anu_watcher.store.records import Records
from anu_watcher.system.files import input_names, parse_json, read_file

_URGENCY = {state: rank for rank, state in enumerate(State)}


class Standing(NamedTuple):
    view: View
    conditions: list[Condition]


class LocalState:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.records = Records(Database.if_any(config.state_dir / NAME))

    def __enter__(self) -> "LocalState":
        return self

    def __exit__(self, *_: object) -> None:
        self.records.database.close()

    def daemon(self) -> dict[str, Any]:
        return {"running": lock.is_held(self.config.state_dir), "last_pass_at": None} | (
            self.records.meta("daemon") or {}
        )

    def tasks(self, only: str | None = None) -> list[Standing]:
        """Most urgent first."""
        with self.records.database.transaction(writes=False):
            views = self.records.views([only := nfc(only)] if only else None)
            conditions = defaultdict(list)
            for condition in self.records.conditions(views):
                conditions[condition["task_id"]].append(condition)
        if not (only and views):
            views |= {task: blank_view(task) for task in self._newly_dropped(views) if only in (None, task)}
        if only and not views:
            close = nearest(only, self.records.views(), 0.7)
            raise InputError(
                f"there is no task {only}; " + (f"did you mean {close}?" if close else "see `anu-watcher status`")
            )
        ordered = sorted(views.values(), key=lambda view: (_URGENCY[view["state"]], natural_order(view["task_id"])))
        return [Standing(view, conditions[view["task_id"]]) for view in ordered]

    def chain(self, task: str) -> list[str]:
        """The ids on the task's branch, the leader last."""
        view = self.tasks(task)[0].view
        leader = view["led_by"] or view["task_id"]
        return [*(other for other, each in self.records.views().items() if each["led_by"] == leader), leader]

    def _newly_dropped(self, known: dict[str, View]) -> list[str]:
        """Handoffs that no pass has seen, which must not be mistaken for no tasks at all."""
        folder, tasks = self.config.folder("handoffs"), []
        for name in input_names(folder) - {f"{task}.json" for task in known}:
            with suppress(OSError, InputError, AttributeError):
                task = parse_json(read_file(folder / name), name).get("task_id")
                tasks += [nfc(task)] if isinstance(task, str) and nfc(task) not in known else []
        return tasks


def age(moment: str) -> float:
    then = datetime.fromisoformat(moment)
    return (datetime.now(then.tzinfo) - then).total_seconds()


def complete_task(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    with suppress(Exception), ctx.scope(), LocalState(required_config()) as state:
        return [task for task in state.records.views() if task.startswith(start)]
    return []
