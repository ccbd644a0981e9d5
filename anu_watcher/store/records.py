"""Tasks, their open conditions, their timelines, and the chair's pending decisions."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from anu_watcher.model.chain import Place
from anu_watcher.model.memory import Decision, LastCallback, Memory, Step, Watch
from anu_watcher.model.status import Condition, View, blank_view
from anu_watcher.model.validation import adapter
from anu_watcher.model.verdict import Topic
from anu_watcher.store.database import Database

T = TypeVar("T")
AMONG = "task_id IN (SELECT value FROM json_each(?))"
MAX_TIMELINE = 2000


def encode(value: object) -> str | None:
    return None if value is None else json.dumps(value, default=vars, separators=(",", ":"))


def _decode(model: type[T], text: str) -> T:
    value: T = adapter(model).validate_python(json.loads(text))
    return value


class Records:
    def __init__(self, database: Database) -> None:
        self.database, self._rows = database, database.rows

    def views(self, tasks: Collection[str] | None = None) -> dict[str, View]:
        """Of the tasks that are watched."""
        where, values = (f"watched AND {AMONG}", [encode(tasks)]) if tasks is not None else ("watched", [])
        return {
            task: json.loads(view)
            for task, view in self._rows(f"SELECT task_id, view FROM tasks WHERE {where}", *values)
        }

    def conditions(self, tasks: Collection[str]) -> list[Condition]:
        rows = self._rows(f"SELECT data FROM conditions WHERE {AMONG} ORDER BY rowid", encode(list(tasks)))
        return [json.loads(data) for (data,) in rows]

    def sources_reported(self, besides: Collection[str]) -> set[str]:
        sql = f"SELECT data FROM conditions JOIN tasks USING (task_id) WHERE watched AND topic = ? AND NOT {AMONG}"
        sql += " AND json_extract(view, '$.unknown') IS NOT NULL"  # a broken handoff keeps even an outage that is over
        return {json.loads(data)["subject"] for (data,) in self._rows(sql, Topic.SOURCE, encode(besides))}

    def places(self) -> dict[str, Place]:
        return self._column("place", Place)

    def watches(self) -> dict[str, Watch]:
        return self._column("watch", Watch)

    def callbacks(self, tasks: Collection[str]) -> dict[str, LastCallback]:
        return self._column("callback", LastCallback, tasks)

    def intents(self, tasks: Collection[str]) -> list[Step]:
        return [step for steps in self._column("intents", list[Step], tasks).values() for step in steps]

    def memories(self, tasks: Collection[str]) -> list[Memory]:
        """The newest first."""
        return sorted(self._column("memory", Memory, tasks).values(), key=lambda memory: -memory.revision)

    def family(self, task: str) -> list[str]:
        """task-7, task-7+1 and so on, whether or not they are still watched."""
        root = task.partition("+")[0]
        sql = "SELECT task_id FROM tasks WHERE task_id = ? OR task_id BETWEEN ? AND ?"
        return [member for (member,) in self._rows(sql, root, f"{root}+", f"{root},")]

    def _column(self, name: str, model: type[T], tasks: Collection[str] | None = None) -> dict[str, T]:
        where, values = (f" AND {AMONG}", [encode(tasks)]) if tasks is not None else ("", [])
        rows = self._rows(f"SELECT task_id, {name} FROM tasks WHERE {name} IS NOT NULL{where}", *values)
        return {task: _decode(model, text) for task, text in rows}

    def save(self, task: str, now: float, **columns: object) -> None:
        self._rows(
            "INSERT OR IGNORE INTO tasks (task_id, watched, changed_at, view) VALUES (?, 1, ?, ?)",
            task,
            now,
            encode(blank_view(task)),
        )
        assignments = "".join(f", {name} = ?" for name in columns)
        self._rows(f"UPDATE tasks SET watched = 1{assignments} WHERE task_id = ?", *map(encode, columns.values()), task)

    def replace_conditions(self, tasks: Collection[str], conditions: Iterable[Condition]) -> None:
        self._rows(f"DELETE FROM conditions WHERE {AMONG}", encode(tasks))
        for each in conditions:
            self._rows("INSERT INTO conditions VALUES (?, ?, ?)", each["task_id"], each["topic"], encode(each))

    def stop_watching(self, task: str, now: float) -> None:
        """The rest is kept: a handoff that comes back gets no repeated alerts, and no fresh rounds."""
        self._rows(
            "UPDATE tasks SET watched = 0, watch = NULL, changed_at = ? WHERE task_id = ? AND watched", now, task
        )

    def add_to_timeline(self, task: str, now: float, entry: object) -> None:
        self._rows("INSERT INTO timeline (task_id, at, entry) VALUES (?, ?, ?)", task, now, encode(entry))
        self._rows("UPDATE tasks SET changed_at = ? WHERE task_id = ?", now, task)

    def timeline(self, tasks: Collection[str]) -> list[dict[str, Any]]:
        rows = self._rows(f"SELECT entry FROM timeline WHERE {AMONG} ORDER BY number", encode(tasks))
        return [json.loads(entry) for (entry,) in rows]

    def decide(self, decision: Decision) -> None:
        self._rows("INSERT INTO decisions (task_id, data) VALUES (?, ?)", decision.task_id, encode(decision))

    def decisions(self, tasks: Collection[str]) -> dict[int, Decision]:
        rows = self._rows(f"SELECT number, data FROM decisions WHERE {AMONG} ORDER BY number", encode(tasks))
        return {number: _decode(Decision, data) for number, data in rows}

    def tasks_with_decisions(self) -> set[str]:
        return {task for (task,) in self._rows("SELECT task_id FROM decisions")}

    def drop_decisions(self, numbers: Sequence[int]) -> None:
        self._rows("DELETE FROM decisions WHERE number IN (SELECT value FROM json_each(?))", encode(numbers))

    def meta(self, key: str) -> Any:
        return next((json.loads(value) for (value,) in self._rows("SELECT value FROM meta WHERE key = ?", key)), None)

    def set_meta(self, key: str, value: object) -> None:
        self._rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    def closed_before(self, moment: float) -> set[str]:
        sql = "SELECT task_id FROM tasks WHERE changed_at < ? AND json_extract(view, '$.phase') = 'CLOSED'"
        return {task for (task,) in self._rows(sql, moment)}

    def purge(self, before: float) -> list[str]:
        """Drops old timeline entries, and tasks whose handoff was removed that long ago. Returns those tasks."""
        with self.database.transaction():
            gone = [
                task for (task,) in self._rows("SELECT task_id FROM tasks WHERE NOT watched AND changed_at < ?", before)
            ]
            for table in ("tasks", "conditions", "timeline", "decisions", "outbox"):
                self._rows(f"DELETE FROM {table} WHERE {AMONG}", encode(gone))
            self._rows(
                """DELETE FROM timeline WHERE at < ? OR number IN (SELECT number FROM
                (SELECT number, row_number() OVER (PARTITION BY task_id ORDER BY number DESC) AS age FROM timeline)
                WHERE age > ?)""",
                before,
                MAX_TIMELINE,
            )
        return gone
