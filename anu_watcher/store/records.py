"""How tasks stand, their timelines, and the chair's decisions. Commands read these, so it imports little."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from anu_watcher.model.chain import Place
from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.status import Condition, View
from anu_watcher.model.verdict import Topic
from anu_watcher.store.database import AMONG, Database, encode

MAX_TIMELINE = 2000
_PENDING = 0
_HEARD = 1  # it is part of its chain's state
_JUDGED = 2  # and a whole pass has followed


class Records:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._rows = database.rows

    def views(self, tasks: Collection[str] | None = None, with_proofs: bool = True) -> dict[str, View]:
        """Of the tasks that are watched. Proofs are most of a view, and a list of tasks shows none."""
        column = "view" if with_proofs else "json_set(view, '$.proofs', json_array())"
        sql = f"SELECT '[' || coalesce(group_concat({column}), '') || ']' FROM tasks WHERE watched"
        [(text,)] = self._rows(sql) if tasks is None else self._rows(f"{sql} AND {AMONG}", encode(tasks))
        return {view["task_id"]: view for view in json.loads(text)}

    def places(self) -> dict[str, Place]:
        rows = self._rows("SELECT task_id, place FROM tasks WHERE place IS NOT NULL")
        return {task: Place(**json.loads(place)) for task, place in rows}

    def led_by(self, leader: str) -> list[str]:
        sql = "SELECT task_id FROM tasks WHERE watched AND json_extract(view, '$.led_by') = ?"
        return [task for (task,) in self._rows(sql, leader)]

    def conditions(self, tasks: Collection[str]) -> list[Condition]:
        rows = self._rows(f"SELECT data FROM conditions WHERE {AMONG} ORDER BY rowid", encode(list(tasks)))
        return [json.loads(data) for (data,) in rows]

    def replace_conditions(self, tasks: Collection[str], old: Sequence[Condition], new: Sequence[Condition]) -> None:
        if old == new:
            return
        self._rows(f"DELETE FROM conditions WHERE {AMONG}", encode(tasks))
        for each in new:
            self._rows("INSERT INTO conditions VALUES (?, ?, ?)", each["task_id"], each["topic"], encode(each))

    def sources_reported(self, besides: Collection[str]) -> set[str]:
        # A broken handoff keeps even an outage that is over, so only tasks that are still blind count.
        sql = f"""SELECT data FROM conditions JOIN tasks USING (task_id)
            WHERE watched AND topic = ? AND NOT {AMONG} AND json_extract(view, '$.unknown') IS NOT NULL"""
        return {json.loads(data)["subject"] for (data,) in self._rows(sql, Topic.SOURCE, encode(besides))}

    def faults_reported(self, besides: Collection[str]) -> set[tuple[str | None, str]]:
        """Each field and cause of the broken input files of other tasks that the chair has been told of."""
        sql = f"""SELECT DISTINCT json_extract(data, '$.now.details.field'), json_extract(data, '$.now.details.cause')
            FROM conditions WHERE topic = ? AND NOT {AMONG} AND json_array_length(data, '$.told')"""
        return set(self._rows(sql, Topic.INPUT, encode(besides)))

    def reviewers_of(self, remote: str) -> frozenset[str]:
        return frozenset(self.meta(f"reviewers of {remote.rpartition('@')[2]}") or ())

    def note_reviewers(self, remote: str, reviewers: frozenset[str]) -> None:
        known = self.reviewers_of(remote)
        if not reviewers <= known:
            self.set_meta(f"reviewers of {remote.rpartition('@')[2]}", sorted(known | reviewers))

    def stop_watching(self, task: str, now: float) -> None:
        """The rest is kept: a handoff that comes back gets no repeated alerts, no fresh rounds, and any decision."""
        sql = "UPDATE tasks SET watched = 0, watch = NULL, changed_at = ? WHERE task_id = ? AND watched"
        self._rows(sql, now, task)

    def add_to_timeline(self, task: str, now: float, entry: object) -> None:
        self._rows("INSERT INTO timeline (task_id, at, entry) VALUES (?, ?, ?)", task, now, encode(entry))
        self._rows("UPDATE tasks SET changed_at = ? WHERE task_id = ?", now, task)

    def timeline(self, tasks: Collection[str]) -> list[dict[str, Any]]:
        rows = self._rows(f"SELECT entry FROM timeline WHERE {AMONG} ORDER BY number", encode(tasks))
        return [json.loads(entry) for (entry,) in rows]

    def markers_since(self, moment: float, kinds: Collection[str]) -> list[dict[str, Any]]:
        """Of every task, watched or not."""
        sql = """SELECT entry FROM timeline WHERE at >= ?
            AND json_extract(entry, '$.kind') IN (SELECT value FROM json_each(?)) ORDER BY number"""
        return [json.loads(entry) for (entry,) in self._rows(sql, moment, encode(list(kinds)))]

    def count_questions(self, task: str, now: float, number: int) -> None:
        self._rows("INSERT INTO questions VALUES (?, ?, ?)", task, now, number)

    def questions_since(self, moment: float) -> int:
        [(total,)] = self._rows("SELECT coalesce(sum(number), 0) FROM questions WHERE at >= ?", moment)
        return int(total)

    def decide(self, decision: Decision) -> None:
        self._rows("INSERT INTO decisions (task_id, data) VALUES (?, ?)", decision.task_id, encode(decision))

    def pending_decisions(self, tasks: Collection[str]) -> dict[int, Decision]:
        sql = f"SELECT number, data FROM decisions WHERE progress = {_PENDING} AND {AMONG} ORDER BY number"
        return {number: Decision(**json.loads(data)) for number, data in self._rows(sql, encode(tasks))}

    def decisions(self, tasks: Collection[str]) -> list[dict[str, Any]]:
        """All that the chair has decided about these tasks, with its evidence."""
        rows = self._rows(f"SELECT data FROM decisions WHERE {AMONG} ORDER BY number", encode(tasks))
        return [json.loads(data) for (data,) in rows]

    def tasks_with_decisions(self) -> set[str]:
        """Those that no whole pass has followed yet. One that has left is not waited for."""
        sql = f"""SELECT task_id FROM decisions LEFT JOIN tasks USING (task_id)
            WHERE progress < {_JUDGED} AND coalesce(watched, 1)"""
        return {task for (task,) in self._rows(sql)}

    def mark_heard(self, numbers: Sequence[int]) -> None:
        sql = f"UPDATE decisions SET progress = {_HEARD} WHERE number IN (SELECT value FROM json_each(?))"
        self._rows(sql, encode(numbers))

    def mark_judged(self, tasks: Collection[str]) -> None:
        heard = f"progress = {_HEARD} AND {AMONG}"
        sql = f"DELETE FROM decisions WHERE {heard} AND json_extract(data, '$.action') = ?"
        self._rows(sql, encode(tasks), Action.RECHECK)
        self._rows(f"UPDATE decisions SET progress = {_JUDGED} WHERE {heard}", encode(tasks))

    def redact(self, tasks: Collection[str], values: Collection[str]) -> None:
        """Removes secrets that were found only after something had quoted them."""
        places = (("timeline", "entry"), ("decisions", "data"), ("outbox", "payload"))
        for table, column in places:
            sql = f"""UPDATE {table} SET {column} = replace({column}, ?1, '[secret]')
                WHERE instr({column}, ?1) AND task_id IN (SELECT value FROM json_each(?2))"""
            for value in values:
                self._rows(sql, json.dumps(value)[1:-1], encode(tasks))

    def scrub(self) -> None:
        """What was overwritten lingers in free pages and in the log until this, which cannot run in a transaction."""
        self._rows("VACUUM")
        self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def meta(self, key: str) -> Any:
        rows = self._rows("SELECT value FROM meta WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def set_meta(self, key: str, value: object) -> None:
        self._rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    def first_start(self, now: float) -> float:
        """When the watcher first ran on this database."""
        if not self.meta("first_start"):
            self.set_meta("first_start", now)
        return float(self.meta("first_start"))

    def closed_before(self, moment: float) -> set[str]:
        sql = "SELECT task_id FROM tasks WHERE changed_at < ? AND json_extract(view, '$.phase') = 'CLOSED'"
        return {task for (task,) in self._rows(sql, moment)}

    def purge(self, before: float) -> list[str]:
        """Drops old timeline entries, and tasks whose handoff was removed that long ago. Returns those tasks."""
        with self.database.transaction():
            rows = self._rows("SELECT task_id FROM tasks WHERE NOT watched AND changed_at < ?", before)
            gone = [task for (task,) in rows]
            for table in ("tasks", "conditions", "timeline", "decisions", "outbox"):
                self._rows(f"DELETE FROM {table} WHERE {AMONG}", encode(gone))
            self._rows("DELETE FROM chains WHERE id NOT IN (SELECT chain FROM tasks WHERE chain IS NOT NULL)")
            self._rows("DELETE FROM opinions WHERE chain NOT IN (SELECT key FROM chains)")
            self._rows("DELETE FROM questions WHERE at < ?", before)
            self._rows(
                """DELETE FROM timeline WHERE at < ? OR number IN (SELECT number FROM
                (SELECT number, row_number() OVER (PARTITION BY task_id ORDER BY number DESC) AS age FROM timeline)
                WHERE age > ?)""",
                before,
                MAX_TIMELINE,
            )
        return gone
