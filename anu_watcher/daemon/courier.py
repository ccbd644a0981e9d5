"""Drains the outbox: at least once, with stable ids and bounded retries."""

import time
from collections.abc import Callable, Sequence
from threading import Lock

from anu_watcher.forges.remotes import Remotes
from anu_watcher.model.config import Config
from anu_watcher.model.delivery import FILES, PULL_REQUEST, Delivery
from anu_watcher.model.errors import Postponed, Unavailable
from anu_watcher.model.text import to_json
from anu_watcher.outputs import notify
from anu_watcher.outputs.envelopes import hook_channels, notify_channels
from anu_watcher.rules import secrets
from anu_watcher.store.outbox import Outbox
from anu_watcher.system.files import write_file
from anu_watcher.system.log import log
from anu_watcher.system.process import run_command

_QUICK_ATTEMPTS = 4
_SLOW_PAUSE = 900
_SLOW_ATTEMPTS = 300  # about three days, so that a weekend's outage loses nothing


class Courier:
    def __init__(self, config: Config, outbox: Outbox, remotes: Remotes) -> None:
        self._config = config
        self._outbox = outbox
        self._remotes = remotes
        self._hooks = hook_channels(config)
        self._urls = notify_channels(config)
        self._writing = Lock()
        self.changed: set[str] = set()  # tasks whose DELIVERY_FAILED begins or ends

    def write_files(self) -> None:
        """Right after a commit, and in order: a marker is on disk before any hook hears of it."""
        with self._writing:
            due = filter(self._is_due, self._outbox.waiting(FILES))
            self._delivered([delivery for delivery in due if self._attempt([delivery])])

    def deliver(self, channel: str, hurry: bool, being_judged: Callable[[str], bool]) -> float | None:
        """Sends what is due, or with `hurry` all that waits. Returns when to call again."""

        def is_free(delivery: Delivery) -> bool:
            """A pass may withdraw an order, so it goes first. Deliveries resume after every pass."""
            return not (delivery.is_order and being_judged(delivery.task_id))

        if channel == FILES:
            self.write_files()
        else:
            batches = self._batches(channel, hurry)
            if batches:
                self.write_files()  # their markers, if the pass that made them has not got to it yet
            for batch in batches:
                if is_free(batch[0]) and self._outbox.holds(batch[0]) and self._attempt(batch):
                    self._delivered(batch)
        return min((each.due_at for each in self._outbox.waiting(channel) if is_free(each)), default=None)

    def _batches(self, channel: str, hurry: bool) -> list[list[Delivery]]:
        """Notifications go together, as soon as one is due."""
        waiting = self._outbox.waiting(channel)
        due = [each for each in waiting if hurry or self._is_due(each)]
        if due and channel in self._urls:
            return [waiting]
        return [[each] for each in due]

    def _is_due(self, delivery: Delivery) -> bool:
        """A time too far ahead means that the clock was set back."""
        return not 0 < delivery.due_at - time.time() <= _SLOW_PAUSE + self._config.notify.burst_seconds

    def _attempt(self, batch: Sequence[Delivery]) -> bool:
        """Returns whether it was sent. If not, its next attempt is set."""
        try:
            self._send(batch[0].channel, batch)
        except Postponed:
            for delivery in batch:  # SOURCE_UNAVAILABLE tells the chair
                due_at = time.time() + max(1, self._config.poll_seconds)
                self._outbox.retry_at(delivery, due_at, delivery.attempts, None)
            return False
        except (Unavailable, OSError) as error:
            cause = secrets.mask(error.cause if isinstance(error, Unavailable) else str(error))
            for delivery in batch:
                self._failed(delivery, cause)
            return False
        return True

    def _quick_attempts(self, channel: str) -> int:
        return self._hooks[channel].attempts if channel in self._hooks else _QUICK_ATTEMPTS

    def _delivered(self, deliveries: Sequence[Delivery]) -> None:
        if not deliveries:
            return
        self._outbox.remove(deliveries)
        for delivery in deliveries:
            if delivery.attempts >= self._quick_attempts(delivery.channel):
                self.changed.add(delivery.task_id)
            if delivery.channel != FILES:
                log("delivered", task=delivery.task_id, channel=delivery.channel, id=delivery.payload.get("id"))

    def _failed(self, delivery: Delivery, cause: str) -> None:
        quick = self._quick_attempts(delivery.channel)
        attempts = delivery.attempts + 1
        pause = self._pause(delivery.channel, attempts, quick)
        self._outbox.retry_at(delivery, pause and time.time() + pause, attempts, cause if attempts >= quick else None)
        if attempts <= quick:
            log("delivery_attempt_failed", "warning", task=delivery.task_id, channel=delivery.channel, message=cause)
        if attempts == quick:
            self.changed.add(delivery.task_id)

    def _pause(self, channel: str, attempts: int, quick: int) -> float | None:
        """None when it is given up, which a file never is: that is local and cheap."""
        doubling: float = 0.5 * 2 ** min(attempts - 1, 12)
        if channel == FILES:
            return min(doubling, self._config.poll_seconds, 60)
        if attempts < quick:
            return min(doubling, _SLOW_PAUSE)
        if attempts < quick + _SLOW_ATTEMPTS:
            return min(8 * doubling, _SLOW_PAUSE)
        return None

    def _send(self, channel: str, batch: Sequence[Delivery]) -> None:
        """A delivery for a hook or URL that has since left the config is dropped; its envelope is on disk."""
        payload = batch[0].payload
        if channel == FILES:
            write_file(self._config.folder(payload["folder"]) / payload["name"], to_json(payload["content"], 2) + "\n")
        elif channel == PULL_REQUEST:
            self._remotes.send(payload)
        elif hook := self._hooks.get(channel):
            run_command(channel, hook.command, to_json(payload) + "\n", hook.timeout_seconds, self._config.workspace)
        elif url := self._urls.get(channel):
            notify.send(channel, url, [delivery.payload for delivery in batch])
