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
_SLOW_ATTEMPTS, _SLOW_PAUSE = 300, 900  # about three days, so that a weekend's outage loses nothing


class Courier:
    def __init__(self, config: Config, outbox: Outbox, remotes: Remotes) -> None:
        self._config, self._outbox, self._remotes = config, outbox, remotes
        self._hooks, self._urls = hook_channels(config), notify_channels(config)
        self._writing = Lock()
        self.changed: set[str] = set()  # tasks whose DELIVERY_FAILED begins or ends

    def write_files(self) -> None:
        """Right after a commit, and in order: a marker is on disk before any hook hears of it."""
        with self._writing:
            for parcel in self._outbox.waiting(FILES):
                if parcel.attempts and time.time() < parcel.due_at <= time.time() + _SLOW_PAUSE:
                    continue
                self._attempt([parcel])

    def deliver(self, channel: str, hurry: bool, being_judged: Callable[[str], bool]) -> float | None:
        """Sends what is due, or with `hurry` all that waits. Returns when to call again."""
        if channel == FILES:
            self.write_files()
        else:
            parcels, now = self._outbox.waiting(channel), time.time()
            # A time too far ahead means that the clock was set back.
            due = [
                p
                for p in parcels
                if hurry or not now < p.due_at <= now + _SLOW_PAUSE + self._config.notify.burst_seconds
            ]
            for batch in [parcels] if due and channel in self._urls else [[parcel] for parcel in due]:
                # A pass may withdraw an order, so it goes first. Deliveries resume after every pass.
                if not (batch[0].is_order and being_judged(batch[0].task_id)) and self._outbox.holds(batch[0]):
                    self._attempt(batch)
        free = (p for p in self._outbox.waiting(channel) if not (p.is_order and being_judged(p.task_id)))
        return min((parcel.due_at for parcel in free), default=None)

    def _attempt(self, parcels: Sequence[Delivery]) -> None:
        channel = parcels[0].channel
        quick = self._hooks[channel].attempts if channel in self._hooks else _QUICK_ATTEMPTS
        try:
            self._send(channel, parcels)
        except Postponed:
            for parcel in parcels:  # SOURCE_UNAVAILABLE tells the chair
                self._outbox.retry_at(parcel, time.time() + max(1, self._config.poll_seconds), parcel.attempts, None)
        except (Unavailable, OSError) as error:
            cause = secrets.mask(error.cause if isinstance(error, Unavailable) else str(error))
            for parcel in parcels:
                self._failed(parcel, cause, quick)
        else:
            for parcel in parcels:
                self._outbox.remove(parcel)
                if parcel.attempts >= quick:
                    self.changed.add(parcel.task_id)
                if channel != FILES:
                    log("delivered", task=parcel.task_id, channel=channel, id=parcel.payload.get("id"))

    def _failed(self, parcel: Delivery, cause: str, quick: int) -> None:
        attempts = parcel.attempts + 1
        if parcel.channel == FILES:  # local and cheap, so it is never given up
            pause: float | None = min(0.25 * 2 ** min(attempts, 8), self._config.poll_seconds)
        elif attempts < quick + _SLOW_ATTEMPTS:
            pause = min(0.5 * 2 ** min(attempts - 1, 12) * (1 if attempts < quick else 8), _SLOW_PAUSE)
        else:
            pause = None
        self._outbox.retry_at(parcel, pause and time.time() + pause, attempts, cause if attempts >= quick else None)
        if attempts <= quick:
            log("delivery_attempt_failed", "warning", task=parcel.task_id, channel=parcel.channel, message=cause)
        if attempts == quick:
            self.changed.add(parcel.task_id)

    def _send(self, channel: str, parcels: Sequence[Delivery]) -> None:
        """A parcel for a hook or URL that has since left the config is dropped; its envelope is on disk."""
        payload = parcels[0].payload
        if channel == FILES:
            write_file(self._config.folder(payload["folder"]) / payload["name"], to_json(payload["content"], 2) + "\n")
        elif channel == PULL_REQUEST:
            self._remotes.send(payload)
        elif hook := self._hooks.get(channel):
            run_command(channel, hook.command, to_json(payload) + "\n", hook.timeout_seconds, self._config.workspace)
        elif url := self._urls.get(channel):
            notify.send(channel, url, [parcel.payload for parcel in parcels])
