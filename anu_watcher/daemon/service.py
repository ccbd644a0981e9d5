"""The running daemon: file events and a schedule, feeding the engine."""

import os
import time
from collections.abc import Hashable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import Event, Thread

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from anu_watcher.daemon import once, upkeep
from anu_watcher.daemon.engine import Engine, Host
from anu_watcher.daemon.file_events import FileEvents
from anu_watcher.daemon.interests import Interests
from anu_watcher.daemon.queue import Job
from anu_watcher.daemon.sweeps import Sweeper
from anu_watcher.model.config import EVIDENCE_FOLDERS, INPUT_FOLDERS, Config
from anu_watcher.model.text import timestamp
from anu_watcher.rules import secrets
from anu_watcher.store.lock import poke_file
from anu_watcher.system.files import changed_at, signature
from anu_watcher.system.log import log

_EVENTS = "events"
_STUCK_SECONDS = 1800  # longer than the limits of everything that one job can wait for
_OVERDUE_SECONDS = 6
_FIRST_UPKEEP_SECONDS = 60
_UPKEEP_SECONDS = 6 * 3600


class Service(Host):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._world = engine.world
        self._config = engine.world.config
        self._sweeper = Sweeper(engine)
        # Every timed job only queues work, so the scheduler's own thread can run it.
        self._scheduler = BackgroundScheduler(
            executors={"default": DebugExecutor()},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
            timezone=UTC,
        )
        self._events = FileEvents(self._file_changed, self._sweep_locally_soon)
        self._interests = Interests()
        self._poke = poke_file(self._config.state_dir)
        self._own_folders = _own_folders(self._config)
        self._handoffs_missing = False
        self._stopped = Event()
        engine.host = self

    def start(self) -> None:
        secrets.scanner()
        once.start(self._engine)
        self._scheduler.start()
        Thread(target=self._sweep_steadily, daemon=True).start()
        self.later("upkeep", _FIRST_UPKEEP_SECONDS, self._upkeep_soon)
        self._engine.queue.put("sweep", "sweep", self._first_sweep)

    def stop(self) -> None:
        self._stopped.set()
        self._scheduler.shutdown(wait=False)
        self._events.stop()
        self._engine.stop()

    def is_healthy(self) -> bool:
        """False once sweeps have stopped or a job is stuck, so that systemd's watchdog restarts the daemon."""
        if time.monotonic() - self._sweeper.swept_at > 3 * self._config.poll_seconds + _OVERDUE_SECONDS:
            return False
        return self._engine.queue.longest_job() < _STUCK_SECONDS

    def later(self, key: Hashable, seconds: float, job: Job) -> None:
        moment = datetime.fromtimestamp(time.time() + min(max(seconds, 0.01), _UPKEEP_SECONDS), UTC)
        queued = partial(self._engine.queue.put, "timers", ("timer", key), job)
        self._scheduler.add_job(queued, "date", run_date=moment, id=ascii(key), replace_existing=True)

    def after_callback(self) -> None:
        self._engine.deliver()

    def after_pass(self, task: str) -> None:
        watch = self._engine.watches.get(task)
        self._interests.note(task, watch.files if watch else ())
        if watch:
            self._events.follow(watch.folders)
            # Something may have changed during the pass, before we listened for it.
            chain = self._world.workspace.chain(task)
            if chain and self._engine.is_stale(chain):
                self._engine.request(task, force=False)
        self._await_unsettled()
        self._engine.deliver()

    def _sweep_steadily(self) -> None:
        """Not a job of the scheduler, whose deadlines are dates: a clock that is set back must not stop the sweeps."""
        while not self._stopped.wait(self._config.poll_seconds):
            self._engine.queue.put("sweep", "sweep", self._sweep)

    def _sweep_locally_soon(self) -> None:
        self._engine.queue.put("sweep", "local sweep", self._sweep_locally)

    def _upkeep_soon(self) -> None:
        self.later("upkeep", _UPKEEP_SECONDS, self._upkeep_soon)
        self._engine.queue.put("upkeep", "upkeep", self._upkeep)

    def _upkeep(self) -> None:
        self._sweeper.dormant = upkeep.let_go(self._world)

    def _first_sweep(self) -> None:
        once.catch_up(self._engine)
        for task, watch in self._engine.watches.copy().items():
            self._interests.note(task, watch.files)
            self._engine.set_timer(task, watch)
        self._sweep()

    def _sweep(self) -> None:
        if self._world.records.database.replace_if_lost():
            self._engine.watches.clear()
            poke_file(self._config.state_dir)
            upkeep.report_lost_database(self._world)
        self._renew_watches()
        self._sweeper.sweep()
        self._await_unsettled()
        self._engine.deliver()
        self._record_health()

    def _record_health(self) -> None:
        health = {"last_pass_at": timestamp(time.time()), "poll_seconds": self._config.poll_seconds, "pid": os.getpid()}
        self._world.records.set_meta("daemon", {**health, "github": None, **self._sweeper.health})

    def _sweep_locally(self) -> None:
        self._renew_watches()
        self._sweeper.sweep_locally()
        self._await_unsettled()

    def _renew_watches(self) -> None:
        folders = dict(self._own_folders)
        for watch in self._engine.watches.copy().values():
            for folder, below in watch.folders.items():
                folders[folder] = below or folders.get(folder, False)
        self._events.follow(folders, only_these=True)
        handoffs = self._config.folder("handoffs")
        is_missing = not handoffs.is_dir()
        if is_missing and not self._handoffs_missing:
            log("folder_missing", "warning", message=f"{handoffs} is gone, so no task is watched")
        self._handoffs_missing = is_missing

    def _file_changed(self, path: str) -> None:
        file = Path(path)
        queue = self._engine.queue
        if self._world.workspace.is_input(file):
            queue.put(_EVENTS, path, partial(self._read_inputs, [file]))
        elif file == self._poke:
            queue.put(_EVENTS, path, self._hear_commands)
        elif path in self._own_folders:
            self._sweep_locally_soon()
        elif tasks := self._interests.tasks_for(path):
            since = changed_at(signature(path))
            queue.put(_EVENTS, path, partial(self._engine.request_all, tasks, force=False, since=since))

    def _hear_commands(self) -> None:
        self._engine.request_all(self._world.records.tasks_with_decisions())

    def _read_inputs(self, files: list[Path]) -> None:
        try:
            self._engine.read_inputs(files)
        finally:
            self._await_unsettled()

    def _await_unsettled(self) -> None:
        workspace = self._world.workspace
        if workspace.unsettled():
            self.later("unsettled", 0.1, lambda: self._read_inputs(workspace.unsettled()))


def _own_folders(config: Config) -> dict[str, bool]:
    """Each with whether to look below it."""
    shallow = [config.workspace, config.workspace / "memory", poke_file(config.state_dir).parent]
    shallow += map(config.folder, INPUT_FOLDERS)
    deep = (os.path.realpath(config.folder(name)) for name in EVIDENCE_FOLDERS)
    return dict.fromkeys(map(str, shallow), False) | dict.fromkeys(deep, True)
