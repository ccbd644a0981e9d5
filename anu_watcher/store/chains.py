"""Each chain's state, in one row, and what is kept for each of its tasks."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from cachetools import LRUCache

from anu_watcher.decide.state import ChainState, Stored
from anu_watcher.model.chain import Chain
from anu_watcher.model.status import View, blank_view
from anu_watcher.model.validation import adapter
from anu_watcher.model.watch import Watch
from anu_watcher.rules.head.state import Intent
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.store.database import AMONG, Database, encode
from anu_watcher.store.outbox import Outbox
from anu_watcher.store.records import Records

T = TypeVar("T")
_STATES_CACHED = 128


def _decode(model: type[T], text: str) -> T:
    value: T = adapter(model).validate_python(json.loads(text))
    return value


@lru_cache(maxsize=512)
def _decode_callback(text: str) -> LastCallback:
    return _decode(LastCallback, text)


class Chains:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rows = database.rows
        self._records = Records(database)
        self._outbox = Outbox(database)
        self._states: LRUCache[str, tuple[str, ChainState]] = LRUCache(_STATES_CACHED)  # by row, with its revision

    def load(self, chain: Chain) -> Stored:
        ids = chain.ids
        with self._database.transaction(writes=False):
            row, state = self._find(chain)
            return Stored(
                state,
                self._view(ids),
                row,
                conditions=tuple(self._records.conditions(ids)),
                callbacks={task: _decode_callback(text) for task, text in self._column("callback", ids)},
                intents=tuple(each for _, text in self._column("intents", ids) for each in _decode(list[Intent], text)),
                decisions=self._records.pending_decisions(ids),
                has_undelivered_orders=self._outbox.has_orders(ids),
            )

    def state_of(self, chain: Chain) -> ChainState:
        with self._database.lock:
            return self._find(chain)[1]

    def _find(self, chain: Chain) -> tuple[str | None, ChainState]:
        """The chain's row, also through a handoff that its follow-up has replaced."""
        place = chain.leader.place
        key = chain.leader.chain_key
        own = self._states_of(chain.ids)
        if own and not (place and place.remote):
            return next(iter(own.items()))
        candidates = own or self._states_of(self._family(chain.leader.id))
        row = next((row for row, state in candidates.items() if state.key == key), None)
        if row:
            state = candidates[row]
        elif own:
            state = ChainState(key, terms=next(iter(own.values())).terms)
        else:
            state = ChainState(key)
        # Another branch is another PR, but used rounds and revocations follow a task wherever it goes.
        for other in (each for other_row, each in own.items() if other_row != row):
            state = replace(state, rounds=state.rounds.joined_with(other.rounds))
        return row, state

    def _states_of(self, tasks: Collection[str]) -> dict[str, ChainState]:
        """By row, the most recently written first."""
        sql = f"SELECT id, revision FROM chains WHERE id IN (SELECT chain FROM tasks WHERE {AMONG}) ORDER BY rowid DESC"
        return {row: self._state(row, revision) for row, revision in self._rows(sql, encode(tasks))}

    def _state(self, row: str, revision: str) -> ChainState:
        cached = self._states.get(row)
        if not cached or cached[0] != revision:
            [(text,)] = self._rows("SELECT state FROM chains WHERE id = ?", row)
            cached = self._states[row] = (revision, _decode(ChainState, text))
        return cached[1]

    def _family(self, task: str) -> list[str]:
        """task-7, task-7+1 and so on, whether or not they are still watched."""
        root = task.partition("+")[0]
        sql = "SELECT task_id FROM tasks WHERE task_id = ? OR task_id BETWEEN ? AND ?"
        return [member for (member,) in self._rows(sql, root, f"{root}+", f"{root},")]

    def _view(self, ids: Sequence[str]) -> View:
        """The leader's, or for a new follow-up that of the task before it."""
        for task in reversed(ids):
            for (text,) in self._rows("SELECT view FROM tasks WHERE task_id = ?", task):
                view: View = json.loads(text)
                return view
        return blank_view(ids[-1])

    def _column(self, name: str, tasks: Collection[str] | None = None) -> list[Any]:
        sql = f"SELECT task_id, {name} FROM tasks WHERE {name} IS NOT NULL"
        return self._rows(sql) if tasks is None else self._rows(f"{sql} AND {AMONG}", encode(tasks))

    def watches(self) -> dict[str, Watch]:
        return {task: _decode(Watch, text) for task, text in self._column("watch")}

    def save(self, stored: Stored, state: ChainState) -> str:
        """Returns the id of the chain's row."""
        row = stored.row or os.urandom(8).hex()
        cached = self._states.get(row)
        if not cached or cached[1] != state or not self._has_revision(row, cached[0]):
            revision = os.urandom(8).hex()  # not a counter, since a transaction may be rolled back
            self._rows("REPLACE INTO chains VALUES (?, ?, ?, ?)", row, state.key, revision, encode(state))
            self._states[row] = (revision, state)
        return row

    def save_view(self, chain: Chain, row: str, view: View, tasks: Collection[str], now: float) -> None:
        """For each of these tasks of the chain, with its own id."""
        wanted = set(tasks)
        places = {task.id: task.place for task in chain.tasks if task.id in wanted}
        sql = """INSERT INTO tasks (task_id, watched, changed_at, view, place, chain)
            SELECT key, 1, ?1, json_set(?2, '$.task_id', key), value, ?3 FROM json_each(?4) WHERE true
            ON CONFLICT (task_id) DO UPDATE SET watched = 1, view = excluded.view, place = excluded.place, chain = ?3"""
        self._rows(sql, now, encode(view), row, encode(places))

    def _has_revision(self, row: str, revision: str) -> bool:
        return bool(self._rows("SELECT 1 FROM chains WHERE id = ? AND revision = ?", row, revision))

    def save_callbacks(self, old: Mapping[str, LastCallback], new: Mapping[str, LastCallback]) -> None:
        for task, last in new.items():
            if last is not old.get(task):
                self._rows("UPDATE tasks SET callback = ? WHERE task_id = ?", encode(last), task)

    def set_intents(self, tasks: Collection[str], intents: Sequence[Intent]) -> None:
        sql = f"UPDATE tasks SET intents = ?1 WHERE intents IS NOT ?1 AND {AMONG.replace('?', '?2')}"
        self._rows(sql, encode(intents or None), encode(tasks))

    def save_watch(self, chain: Chain, watch: Watch) -> None:
        self._rows(f"UPDATE tasks SET watch = NULL WHERE watch IS NOT NULL AND {AMONG}", encode(chain.ids[:-1]))
        self._rows("UPDATE tasks SET watch = ? WHERE task_id = ?", encode(watch), chain.leader.id)
