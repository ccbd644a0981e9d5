"""Runs passes and deliveries on the queue. The service, `run --once` and the chair's commands all drive this."""

import sqlite3
import time
import traceback
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

from anu_watcher.daemon import upkeep
from anu_watcher.daemon.courier import Courier
from anu_watcher.daemon.opinions import Consultations
from anu_watcher.daemon.queue import Job, Queue
from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.forges.github.token import Tokens
from anu_watcher.forges.remotes import Remotes
from anu_watcher.gather.world import World
from anu_watcher.model.chain import Chain
from anu_watcher.model.config import Config
from anu_watcher.model.errors import Overtaken
from anu_watcher.model.watch import Watch
from anu_watcher.outputs import notify
from anu_watcher.outputs.envelopes import notify_channels
from anu_watcher.reconcile import Judged, Reconciler
from anu_watcher.sources.classification import Classifier
from anu_watcher.sources.workspace import Workspace
from anu_watcher.store.chains import Chains
from anu_watcher.store.database import Database
from anu_watcher.store.opinions import Opinions
from anu_watcher.store.outbox import Outbox
from anu_watcher.store.records import Records
from anu_watcher.system import process
from anu_watcher.system.files import signature
from anu_watcher.system.log import log

_LOCAL_LANE = "local"
_OVERTAKEN_PAUSE = 0.2


class Host:
    """Whoever runs the engine. This one times nothing, and leaves delivering to its caller; the service does both."""

    def later(self, key: Hashable, seconds: float, job: Job) -> None:
        """Runs the job after that long, in place of any other under the same key."""

    def after_pass(self, task: str) -> None:
        """Also called for a pass that was not needed after all."""

    def after_callback(self) -> None:
        """A callback was answered ahead of its pass."""


@dataclass(frozen=True)
class _Request:
    since: float = float("-inf")  # the remote must be no staler than this monotonic time
    is_forced: bool = False


class Engine:
    def __init__(self, config: Config, database: Database, tokens: Tokens, dry_run: bool = False) -> None:
        """Raises InputError for what only loading reveals: a site's cues, and notification URLs."""
        for name, url in notify_channels(config).items():
            notify.service(name, url)
        classifier = Classifier.of(config)
        records = Records(database)
        chains = Chains(database)
        self.api = GitHubApi(config.github.api_url, tokens)
        self.world = World(
            config,
            Workspace(config, records.places(), records.first_start(time.time())),
            Remotes(config, self.api, classifier.roster),
            classifier,
            records,
            chains,
            Opinions(database),
            Outbox(database),
            dry_run,
        )
        self.host = Host()
        self.courier = Courier(config, self.world.outbox, self.world.remotes)
        self.queue = Queue(self.report)
        self.watches: dict[str, Watch] = chains.watches()
        self.last_error: str | None = None
        self._reconciler = Reconciler(self.world, self._write_files)
        self._consultations = Consultations(self.world, self.queue, self._wake)
        self._requests: dict[str, _Request] = {}
        self._judging: set[str] = set()
        self._stopping = False
        self._lock = Lock()

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def is_stale(self, chain: Chain) -> bool:
        """By `stat` alone."""
        watch = self.watches.get(chain.leader.id)
        if not watch or watch.version != self._reconciler.version(chain):
            return True
        if watch.wake_at and not watch.checked_at <= time.time() < watch.wake_at:  # due, or the clock was set back
            return True
        return any(signature(file) != seen for file, seen in watch.files.items())

    def request(self, task: str, since: float | None = None, force: bool = True) -> None:
        """Without `force`, the pass is skipped if it turns out that nothing local has changed."""
        since = time.monotonic() if since is None else since
        lane = _LOCAL_LANE
        if chain := self.world.workspace.chain(task):
            task = chain.leader.id
            lane = (chain.leader.place and chain.leader.place.remote) or lane
        with self._lock:
            earlier = self._requests.get(task, _Request())
            self._requests[task] = _Request(max(earlier.since, since), earlier.is_forced or force)
        self.queue.put(lane, ("pass", task), partial(self._run_pass, task))

    def request_all(self, tasks: Iterable[str], force: bool = True, since: float | None = None) -> None:
        since = time.monotonic() if since is None else since  # one moment for all, so that one fetch serves them
        for task in sorted(tasks):
            self.request(task, since, force)

    def read_inputs(self, files: Sequence[Path]) -> None:
        """A callback is answered here, whether an event or a sweep found it, since the pass may wait for a remote."""
        tasks = self.world.workspace.refresh(files)
        try:
            if any(file.parent.name == "callbacks" for file in files):
                self._answer_callbacks(tasks)
        finally:
            self.request_all(tasks, force=False)

    def _answer_callbacks(self, tasks: Iterable[str]) -> None:
        leaders = {chain.leader.id for task in tasks if (chain := self.world.workspace.chain(task))}
        for leader in sorted(leaders):
            if self._reconciler.answer_callback(leader):
                self.host.after_callback()

    def deliver(self, hurry: bool = False, only: str | None = None) -> None:
        """On every channel, or `only` on one."""
        channels = [only] if only else self.world.outbox.channels()
        for channel in channels:
            self.queue.put(channel, ("deliver", channel), partial(self._deliver, channel, hurry))

    def set_timer(self, task: str, watch: Watch) -> None:
        if watch.wake_at:
            self.host.later(("wake", task), watch.wake_at - time.time(), partial(self._wake, task))

    def report(self, error: Exception) -> None:
        """Once for a fault that repeats, such as a full disk."""
        if self._stopping or repr(error) == self.last_error:
            return
        self.last_error = repr(error)
        is_expected = isinstance(error, OSError | sqlite3.Error)
        log("error", "error", message=str(error), traceback=None if is_expected else traceback.format_exc())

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

    def _run_pass(self, task: str) -> None:
        with self._lock:
            request = self._requests.pop(task, _Request(time.monotonic()))
            self._judging.add(task)
        try:
            leader = self._judge(task, request)
        except Overtaken as error:
            self.last_error = repr(error)
            self.host.later(("wake", task), _OVERTAKEN_PAUSE, partial(self.request, task))
            return
        except Exception:
            self.host.later(("wake", task), self.world.config.poll_seconds, partial(self.request, task))
            raise
        finally:
            self._judging.discard(task)
        self.host.after_pass(leader)

    def _judge(self, task: str, request: _Request) -> str:
        """Returns the task that leads its chain."""
        # A file event has read its file already. A command's change may be ahead of its event.
        chain = self.world.workspace.chain(task, afresh=request.is_forced)
        if chain and not request.is_forced and not self.is_stale(chain):
            return chain.leader.id
        if judged := self._reconciler.reconcile(task, request.since):
            self._remember(judged)
            return judged.context.leader
        self.watches.pop(task, None)
        upkeep.forget(self.world, task)
        self._write_files()
        return task

    def _remember(self, judged: Judged) -> None:
        context = judged.context
        for task in context.chain.ids[:-1]:
            self.watches.pop(task, None)
        self.watches[context.leader] = judged.watch
        self.set_timer(context.leader, judged.watch)
        self._consultations.follow(judged)
        target = judged.watch.target
        if target and judged.outcome.state.pull.closed != context.state.pull.closed:
            # A PR that is stacked on this one has a new standing, though nothing of its own has changed.
            watches = self.watches.copy().items()
            self.request_all(task for task, each in watches if each.target and each.target.base_branch == target.branch)

    def _wake(self, task: str) -> None:
        """What the last sweep saw is fresh enough, which spares a failing remote a request from each of its tasks."""
        self.request(task, time.monotonic() - self.world.config.poll_seconds)

    def _write_files(self) -> None:
        if not self.world.dry_run:
            self.courier.write_files()

    def _being_judged(self, task: str) -> bool:
        with self._lock:
            return task in self._requests or task in self._judging

    def _deliver(self, channel: str, hurry: bool) -> None:
        due_at = self.courier.deliver(channel, hurry, self._being_judged)
        if due_at is not None:
            self.host.later(("deliver", channel), due_at - time.time(), self.deliver)
        while self.courier.changed:
            self.request(self.courier.changed.pop())
