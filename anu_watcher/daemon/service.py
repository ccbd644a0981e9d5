"""The running daemon: file events and a schedule, feeding the engine."""

import os
import time
from collections import defaultdict
from collections.abc import Hashable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import Lock

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from anu_watcher.daemon import once, upkeep
from anu_watcher.daemon.engine import Engine
from anu_watcher.daemon.file_events import FileEvents
from anu_watcher.daemon.queue import Job
from anu_watcher.daemon.sweeps import Sweeper
from anu_watcher.model.config import EVIDENCE_FOLDERS, INPUT_FOLDERS
from anu_watcher.model.text import timestamp
from anu_watcher.rules import secrets
from anu_watcher.store.lock import poke_file
from anu_watcher.system.files import changed_at, signature
from anu_watcher.system.log import log

_EVENTS = "events"
_STUCK_SECONDS = 1800  # longer than the limits of everything that one job can wait for
_OVERDUE_SECONDS = 2
_UPKEEP_SECONDS = 6 * 3600


class Service:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._world, self._config = engine, engine.world, engine.world.config
        self._sweeper = Sweeper(engine)
        # Every timed job only queues work, so the scheduler's own thread can run it.
        self._scheduler = BackgroundScheduler(
            executors={"default": DebugExecutor()},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
            timezone=UTC,
        )
        self._events = FileEvents(self._file_changed, self._sweep_locally_soon)
        self._interested: dict[str, set[str]] = defaultdict(set)  # path: tasks
        self._lock = Lock()
        self._handoffs_missing = False
        engine.later, engine.after_pass, engine.after_callback = self._later, self._after_pass, engine.deliver

        config = self._config
        self._poke = poke_file(config.state_dir)
        self._own_folders = {str(f): False for f in (config.workspace, config.workspace / "memory", self._poke.parent)}
        self._own_folders |= {str(config.folder(name)): False for name in INPUT_FOLDERS}
        self._own_folders |= {os.path.realpath(config.folder(name)): True for name in EVIDENCE_FOLDERS}

    def start(self) -> None:
        secrets.scanner()
        once.start(self._engine)
        self._scheduler.start()
        self._schedule()
        self._later("upkeep", 60, self._let_go)
        self._engine.queue.put("sweep", "sweep", self._first_sweep)

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)
        self._events.stop()
        self._engine.stop()

    def is_healthy(self) -> bool:
        """Called every second or so, on the monotonic clock."""
        idle = time.monotonic() - self._sweeper.swept_at
        if idle > self._config.poll_seconds + _OVERDUE_SECONDS:
            self._schedule()  # a wall clock that was set back stalls the scheduler
            self._sweep_soon()
        return (
            idle < 3 * self._config.poll_seconds + 3 * _OVERDUE_SECONDS
            and self._engine.queue.longest_job() < _STUCK_SECONDS
        )

    def _schedule(self) -> None:
        self._scheduler.add_job(
            self._sweep_soon, "interval", seconds=self._config.poll_seconds, id="sweep", replace_existing=True
        )

    def _later(self, key: Hashable, seconds: float, job: Job) -> None:
        moment = datetime.fromtimestamp(time.time() + min(max(seconds, 0.01), _UPKEEP_SECONDS), UTC)
        queued = partial(self._engine.queue.put, "timers", ("timer", key), job)
        self._scheduler.add_job(queued, "date", run_date=moment, id=ascii(key), replace_existing=True)

    def _sweep_soon(self) -> None:
        self._engine.queue.put("sweep", "sweep", self._sweep)

    def _sweep_locally_soon(self) -> None:
        self._engine.queue.put("sweep", "local sweep", self._sweep_locally)

    def _first_sweep(self) -> None:
        once.forget_departed(self._engine)
        for task, watch in self._engine.watches.copy().items():
            self._engine.set_timer(task, watch)
        self._sweep()

    def _sweep(self) -> None:
        engine, records = self._engine, self._world.records
        if records.database.replace_if_lost():
            engine.watches.clear()
            poke_file(self._config.state_dir)
            upkeep.report_lost_database(self._world)
        self._renew_watches()
        self._sweeper.sweep()
        self._await_unsettled()
        engine.deliver()
        budget = engine.api.budget
        github = {
            "interval_seconds": self._sweeper.github_interval,
            "limit": budget.limit,
            "remaining": budget.remaining,
        }
        health = {"last_pass_at": timestamp(time.time()), "poll_seconds": self._config.poll_seconds, "pid": os.getpid()}
        records.set_meta("daemon", health | {"github": github if self._sweeper.github_interval else None})

    def _sweep_locally(self) -> None:
        self._renew_watches()
        self._sweeper.sweep_locally()
        self._await_unsettled()

    def _let_go(self) -> None:
        def work() -> None:
            self._sweeper.dormant = upkeep.let_go(self._world)

        self._later("upkeep", _UPKEEP_SECONDS, self._let_go)
        self._engine.queue.put("upkeep", "upkeep", work)

    def _renew_watches(self) -> None:
        watches, folders = self._engine.watches.copy(), dict(self._own_folders)
        for watch in watches.values():
            folders |= {folder: below for folder, below in watch.folders.items() if not folders.get(folder)}
        self._events.follow(folders, only_these=True)
        if sum(map(len, self._interested.copy().values())) > 40 * len(watches) or not self._interested:
            with self._lock:
                self._interested.clear()
            for task in self._engine.watches.copy():
                self._note_interest(task)
        missing = not self._config.folder("handoffs").is_dir()
        if missing and not self._handoffs_missing:
            log(
                "folder_missing", "warning", message=f"{self._config.folder('handoffs')} is gone, so no task is watched"
            )
        self._handoffs_missing = missing

    def _note_interest(self, task: str) -> None:
        watch = self._engine.watches.get(task)
        with self._lock:
            for path in watch.files if watch else ():
                for _ in range(3):  # moving a folder gives no event for the files in it
                    self._interested[path].add(task)
                    path = os.path.dirname(path)

    def _after_pass(self, task: str) -> None:
        self._note_interest(task)
        self._events.follow(watch.folders if (watch := self._engine.watches.get(task)) else {})
        # Something may have changed during the pass, before we listened for it.
        if watch and (chain := self._world.workspace.chain(task)) and self._engine.is_stale(chain):
            self._engine.request(task, force=False)
        self._await_unsettled()
        self._engine.deliver()

    def _file_changed(self, path: str) -> None:
        queue = self._engine.queue
        if self._world.workspace.is_input(file := Path(path)):
            queue.put(_EVENTS, path, partial(self._read_inputs, [file]))
        elif file == self._poke:
            queue.put(_EVENTS, path, lambda: self._engine.request_all(self._world.records.tasks_with_decisions()))
        elif path in self._own_folders:
            self._sweep_locally_soon()
        elif path in self._interested:
            with self._lock:
                tasks = list(self._interested.get(path, ()))
            queue.put(_EVENTS, path, partial(self._engine.request_all, tasks, False, changed_at(signature(path))))

    def _read_inputs(self, files: list[Path]) -> None:
        try:
            self._engine.read_inputs(files)
        finally:
            self._await_unsettled()

    def _await_unsettled(self) -> None:
        if self._world.workspace.unsettled():
            self._later("unsettled", 0.1, lambda: self._read_inputs(self._world.workspace.unsettled()))
