"""Runs passes and deliveries on the queue. The service, `run --once` and the chair's commands all drive this."""

import sqlite3
import time
import traceback
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from threading import Lock

from anu_watcher.checks import record
from anu_watcher.checks.context import Pass, World
from anu_watcher.daemon.courier import Courier
from anu_watcher.daemon.queue import Job, Queue
from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.forges.github.token import Tokens
from anu_watcher.forges.remotes import Remotes
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.config import Config
from anu_watcher.model.errors import Overtaken
from anu_watcher.model.memory import Watch
from anu_watcher.model.verdict import Topic
from anu_watcher.outputs import notify
from anu_watcher.outputs.envelopes import notify_channels
from anu_watcher.reconcile import Reconciler
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.cue_files import load_judge
from anu_watcher.sources.workspace import Workspace
from anu_watcher.store.database import Database
from anu_watcher.store.outbox import Outbox
from anu_watcher.store.records import Records
from anu_watcher.system import process
from anu_watcher.system.files import signature
from anu_watcher.system.log import log

LOCAL = "local"


class Engine:
    def __init__(self, config: Config, database: Database, tokens: Tokens, dry_run: bool = False) -> None:
        """Raises InputError for what only loading reveals: a site's cues, and notification URLs."""
        for name, url in notify_channels(config).items():
            notify.service(name, url)
        records, roster = Records(database), Roster(config.reviewers)
        self.api = GitHubApi(config.github.api_url, tokens)
        workspace, remotes = Workspace(config, records.places()), Remotes(config, self.api, roster)
        self.world = World(
            config, workspace, remotes, records, Outbox(database), load_judge(config.findings), roster, dry_run
        )
        self.courier = Courier(config, self.world.outbox, remotes)
        self.queue = Queue(self.report)
        self.watches: dict[str, Watch] = records.watches()
        # The service sets these. Without it, nothing is timed, and the caller decides what is delivered.
        self.later: Callable[[Hashable, float, Job], None] = lambda key, seconds, job: None
        self.after_pass: Callable[[str], None] = lambda task: None
        self.after_callback: Callable[[], None] = lambda: None
        self.last_error: str | None = None
        self._reconciler = Reconciler(self.world)
        self._wanted: dict[str, tuple[float, bool]] = {}
        self._judging: set[str] = set()
        self._stopping = False
        self._lock = Lock()

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def is_stale(self, chain: Chain) -> bool:
        """By `stat` alone."""
        watch, now = self.watches.get(chain.leader.id), time.time()
        if not watch or watch.version != self._reconciler.version(chain):
            return True
        if watch.wake_at and not watch.checked_at <= now < watch.wake_at:  # due, or the clock was set back
            return True
        return any(signature(file) != seen for file, seen in watch.files.items())

    def request(self, task: str, since: float | None = None, force: bool = True) -> None:
        """Without `force`, the pass is skipped if it turns out that nothing local has changed."""
        chain = self.world.workspace.chain(task)
        leader = chain.leader.id if chain else task
        place = chain.leader.place if chain else None
        with self._lock:
            earlier, forced = self._wanted.get(leader, (float("-inf"), False))
            self._wanted[leader] = (max(earlier, time.monotonic() if since is None else since), force or forced)
        self.queue.put((place and place.remote) or LOCAL, ("pass", leader), partial(self._run_pass, leader))

    def request_all(self, tasks: Iterable[str], force: bool = True, since: float | None = None) -> None:
        since = time.monotonic() if since is None else since  # one moment for all, so that one fetch serves them
        for task in sorted(tasks):
            self.request(task, since, force)

    def read_inputs(self, files: Sequence[Path]) -> None:
        """A callback is answered here, whether an event or a sweep found it, since the pass may wait for a remote."""
        tasks = self.world.workspace.refresh(files)
        try:
            for task in tasks if any(file.parent.name == "callbacks" for file in files) else ():
                if run := self._reconciler.answer_callback(task):
                    self._finish(run)
                    self.after_callback()
        finally:
            self.request_all(tasks, force=False)

    def deliver(self, hurry: bool = False) -> None:
        for channel in self.world.outbox.channels():
            self.queue.put(channel, ("deliver", channel), partial(self._deliver, channel, hurry))

    def stop(self) -> None:
        self.queue.close()
        self.queue.join(2)
        self._stopping = True
        self.world.records.database.close()  # first, so that no pass can record its killed child as an outage
        for _ in range(30):
            process.kill_all()
            if self.queue.join(0.1):
                break
        self.api.close()

    def _being_judged(self, task: str) -> bool:
        with self._lock:
            return task in self._wanted or task in self._judging

    def _run_pass(self, task: str) -> None:
        with self._lock:
            since, force = self._wanted.pop(task, (time.monotonic(), False))
            self._judging.add(task)
        try:
            chain = self.world.workspace.chain(task, afresh=True)
            if force or not chain or self.is_stale(chain):
                if result := self._reconciler.reconcile(task, since):
                    self._remember(*result)
                else:
                    self._forget(task)
        except Overtaken as error:
            self.last_error = repr(error)
            self.later(("wake", task), 0.2, partial(self.request, task))
            return
        except Exception:
            self.later(("wake", task), self.world.config.poll_seconds, partial(self.request, task))
            raise
        finally:
            self._judging.discard(task)
        self.after_pass(chain.leader.id if chain else task)

    def _remember(self, run: Pass, watch: Watch) -> None:
        leader = run.task.id
        for task in run.chain.ids[:-1]:
            self.watches.pop(task, None)
        self.watches[leader] = watch
        self._finish(run)
        self.set_timer(leader, watch)

    def set_timer(self, task: str, watch: Watch) -> None:
        if watch.wake_at:
            self.later(("wake", task), watch.wake_at - time.time(), partial(self._wake, task))

    def _wake(self, task: str) -> None:
        """What the last sweep saw is fresh enough, which spares a failing remote a request from each of its tasks."""
        self.request(task, time.monotonic() - self.world.config.poll_seconds)

    def _finish(self, run: Pass) -> None:
        if not self.world.dry_run:
            self.courier.write_files()
        record.tell_the_log(run)

    def _forget(self, task: str) -> None:
        """Its handoff is gone. Only a complaint about a file ends with it; the rest waits for its return."""
        self.watches.pop(task, None)
        records = self.world.records
        if task not in records.views([task]):
            return
        run = record.begin(self.world, Chain((Task(task),)))
        run.board.answer(Topic.INPUT, [], task)
        record.commit_departure(run)
        self._finish(run)
        log("unwatched", task=task, message="its handoff is gone")

    def _deliver(self, channel: str, hurry: bool) -> None:
        if (due_at := self.courier.deliver(channel, hurry, self._being_judged)) is not None:
            self.later(("deliver", channel), due_at - time.time(), self.deliver)
        while self.courier.changed:
            self.request(self.courier.changed.pop())

    def report(self, error: Exception) -> None:
        """Once for a fault that repeats, such as a full disk."""
        if self._stopping or repr(error) == self.last_error:
            return
        self.last_error = repr(error)
        expected = isinstance(error, OSError | sqlite3.Error)
        log("error", "error", message=str(error), traceback=None if expected else traceback.format_exc())
