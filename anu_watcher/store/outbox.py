"""Parcels that wait to be delivered."""

import json
from collections.abc import Collection

from anu_watcher.model.delivery import Delivery
from anu_watcher.store.database import Database
from anu_watcher.store.records import AMONG, encode


class Outbox:
    def __init__(self, database: Database) -> None:
        self._rows = database.rows

    def add(self, parcel: Delivery) -> None:
        self._rows(
            "REPLACE INTO outbox (task_id, channel, slot, is_order, due_at, payload) VALUES (?, ?, ?, ?, ?, ?)",
            *(parcel.task_id, parcel.channel, parcel.slot, parcel.is_order, parcel.due_at, encode(parcel.payload)),
        )

    def channels(self) -> list[str]:
        return [channel for (channel,) in self._rows("SELECT DISTINCT channel FROM outbox WHERE due_at IS NOT NULL")]

    def waiting(self, channel: str) -> list[Delivery]:
        """Oldest first, without those that were given up."""
        columns = "task_id, payload, slot, is_order, due_at, number, attempts"
        rows = self._rows(
            f"SELECT {columns} FROM outbox WHERE channel = ? AND due_at IS NOT NULL ORDER BY number", channel
        )
        return [Delivery(task, channel, json.loads(payload), *rest) for task, payload, *rest in rows]

    def holds(self, parcel: Delivery) -> bool:
        return bool(self._rows("SELECT 1 FROM outbox WHERE number = ?", parcel.number))

    def remove(self, parcel: Delivery) -> None:
        self._rows("DELETE FROM outbox WHERE number = ?", parcel.number)

    def retry_at(self, parcel: Delivery, due_at: float | None, attempts: int, failure: str | None) -> None:
        sql = "UPDATE outbox SET due_at = ?, attempts = ?, failure = coalesce(?, failure) WHERE number = ?"
        self._rows(sql, due_at, attempts, encode(failure), parcel.number)

    def failures(self, task: str) -> dict[str, str]:
        """For each channel that has used up its quick attempts: the cause."""
        rows = self._rows("SELECT channel, failure FROM outbox WHERE task_id = ? AND failure IS NOT NULL", task)
        return {channel: json.loads(failure) for channel, failure in rows}

    def retry_now(self, tasks: Collection[str]) -> None:
        self._rows(f"UPDATE outbox SET due_at = 0 WHERE attempts AND {AMONG}", encode(tasks))

    def has_orders(self, tasks: Collection[str]) -> bool:
        return bool(self._rows(f"SELECT 1 FROM outbox WHERE is_order AND {AMONG}", encode(tasks)))

    def withdraw_orders(self, tasks: Collection[str]) -> None:
        self._rows(f"DELETE FROM outbox WHERE is_order AND {AMONG}", encode(tasks))
