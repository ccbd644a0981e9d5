"""Deliveries that wait to be sent."""

import json
from collections import defaultdict
from collections.abc import Collection

from anu_watcher.model.delivery import Delivery
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.store.database import AMONG, Database, encode


class Outbox:
    def __init__(self, database: Database) -> None:
        self._rows = database.rows

    def add(self, delivery: Delivery) -> None:
        self._rows(
            "REPLACE INTO outbox (task_id, channel, slot, is_order, due_at, payload) VALUES (?, ?, ?, ?, ?, ?)",
            delivery.task_id,
            delivery.channel,
            delivery.slot,
            delivery.is_order,
            delivery.due_at,
            encode(delivery.payload),
        )

    def channels(self) -> list[str]:
        return [channel for (channel,) in self._rows("SELECT DISTINCT channel FROM outbox WHERE due_at IS NOT NULL")]

    def waiting(self, channel: str) -> list[Delivery]:
        """Oldest first, without those that were given up."""
        sql = """SELECT task_id, payload, slot, is_order, due_at, number, attempts FROM outbox
            WHERE channel = ? AND due_at IS NOT NULL ORDER BY number"""
        return [
            Delivery(task, channel, json.loads(payload), *rest) for task, payload, *rest in self._rows(sql, channel)
        ]

    def holds(self, delivery: Delivery) -> bool:
        return bool(self._rows("SELECT 1 FROM outbox WHERE number = ?", delivery.number))

    def remove(self, deliveries: Collection[Delivery]) -> None:
        numbers = [delivery.number for delivery in deliveries]
        self._rows("DELETE FROM outbox WHERE number IN (SELECT value FROM json_each(?))", encode(numbers))

    def retry_at(self, delivery: Delivery, due_at: float | None, attempts: int, failure: str | None) -> None:
        sql = "UPDATE outbox SET due_at = ?, attempts = ?, failure = coalesce(?, failure) WHERE number = ?"
        self._rows(sql, due_at, attempts, encode(failure), delivery.number)

    def failures(self, tasks: Collection[str]) -> dict[str, dict[str, str]]:
        """For each task, and each channel that has used up its quick attempts: the cause."""
        sql = f"SELECT task_id, channel, failure FROM outbox WHERE failure IS NOT NULL AND {AMONG}"
        failures: dict[str, dict[str, str]] = defaultdict(dict)
        for task, channel, failure in self._rows(sql, encode(tasks)):
            failures[task][channel] = json.loads(failure)
        return failures

    def tasks_in_trouble(self) -> list[str]:
        """Those with a delivery that keeps failing, or an open condition that says so."""
        sql = """SELECT task_id FROM outbox WHERE failure IS NOT NULL
            UNION SELECT task_id FROM conditions WHERE topic = ?"""
        return [task for (task,) in self._rows(sql, Topic.DELIVERY)]

    def retry_now(self, tasks: Collection[str]) -> None:
        self._rows(f"UPDATE outbox SET due_at = 0 WHERE attempts AND {AMONG}", encode(tasks))

    def has_orders(self, tasks: Collection[str]) -> bool:
        return bool(self._rows(f"SELECT 1 FROM outbox WHERE is_order AND {AMONG}", encode(tasks)))

    def withdraw_ready(self, tasks: Collection[str]) -> None:
        """Messages that say nothing but that a PR is ready."""
        sql = f"""DELETE FROM outbox WHERE json_array_length(payload, '$.markers') = 1
            AND json_extract(payload, '$.markers[0].kind') = ? AND {AMONG}"""
        self._rows(sql, Kind.READY_TO_MERGE, encode(tasks))

    def withdraw_orders(self, tasks: Collection[str]) -> None:
        self._rows(f"DELETE FROM outbox WHERE is_order AND {AMONG}", encode(tasks))
