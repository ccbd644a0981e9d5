"""The safety net under file events, and the only way to hear of a change made elsewhere.

A sweep is cheap: a `stat` of local inputs, and a mark for each task from its forge. Each forge sets its own pace, and
may have the tasks that expect news swept more often than the rest.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from anu_watcher.daemon.engine import Engine
from anu_watcher.daemon.queue import Job
from anu_watcher.forges.forge import SWEEPS_PER_REREAD, Pace
from anu_watcher.forges.remotes import source_name
from anu_watcher.gather.target import target_of
from anu_watcher.model.chain import Chain
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Target

_DOWN = "down"
_NEVER = float("-inf")
_OLD_ENOUGH = 3600  # a reread follows a sweep that found the branch unmoved, so a fetch this old will do


@dataclass
class _Source:
    """The tasks that are swept together. Times are monotonic."""

    name: str
    targets: list[Target]
    pace: Pace
    rereads_due: float
    all_swept_at: float = _NEVER
    waiting_swept_at: float = _NEVER
    swept: set[str] = field(default_factory=set)  # a task that is not among these does not wait for the next turn
    marks: dict[str, str] = field(default_factory=dict)
    reread_at: dict[str, float] = field(default_factory=dict)


class Sweeper:
    def __init__(self, engine: Engine, rereads: float = 0) -> None:
        """`rereads` is how many tasks of each source the first sweep reads in full, changed or not."""
        self._engine = engine
        self._world = engine.world
        self._first_rereads = rereads
        self._sources: dict[str, _Source] = {}
        self.dormant: set[str] = set()  # closed so long ago that they are no longer polled
        self.swept_at = time.monotonic()

    @property
    def health(self) -> dict[str, object]:
        """What the forges want `status` to say about their pace."""
        return {key: value for source in self._sources.values() for key, value in source.pace.health.items()}

    def sweep(self) -> None:
        """Called every `poll_seconds`. It queues the sweeps that are due."""
        by_source: dict[str, list[Target]] = defaultdict(list)
        for chain in self.sweep_locally():
            if chain.leader.id not in self.dormant and (target := self._target(chain)):
                by_source[source_name(target)].append(target)
        self._sources = {name: self._updated_source(name, targets) for name, targets in by_source.items()}

        for source in self._sources.values():
            self._queue_what_is_due(source)
            self._time_waiting_sweep(source)
        self.swept_at = time.monotonic()

    def sweep_locally(self) -> list[Chain]:
        engine = self._engine
        engine.read_inputs(self._world.workspace.suspects())
        engine.request_all(self._world.records.tasks_with_decisions())
        chains = self._world.workspace.chains()
        # A task that was never judged waits for its source's sweep, which looks up many PRs in one request.
        judged = (chain for chain in chains if chain.leader.id in engine.watches or not self._target(chain))
        engine.request_all((chain.leader.id for chain in judged if engine.is_stale(chain)), force=False)
        return chains

    def _target(self, chain: Chain) -> Target | None:
        watch = self._engine.watches.get(chain.leader.id)
        if not watch:
            return target_of(chain, self._world.config, None)
        return watch.target and self._as_last_judged(watch.target)

    def _updated_source(self, name: str, targets: list[Target]) -> _Source:
        pace = self._world.remotes.forge(targets[0]).pace(targets, self._world.config.poll_seconds)
        source = self._sources.get(name) or _Source(name, targets, pace, self._first_rereads)
        tasks = {target.task_id for target in targets}
        for departed in source.swept - tasks:
            source.marks.pop(departed, None)
            source.reread_at.pop(departed, None)
        source.targets = targets
        source.pace = pace
        return source

    def _queue_what_is_due(self, source: _Source) -> None:
        now = time.monotonic()
        tick = self._world.config.poll_seconds
        seconds = source.pace.all_seconds
        if seconds <= tick or now + tick / 2 >= source.all_swept_at + seconds:
            source.all_swept_at = source.waiting_swept_at = now
            self._queue(source, "all", partial(self._sweep_all, source))
        elif new := [target for target in source.targets if target.task_id not in source.swept]:
            self._queue(source, "new", partial(self._request_changed, source, new))
        source.swept = {target.task_id for target in source.targets}

    def _queue(self, source: _Source, which: str, job: Job) -> None:
        self._engine.queue.put(f"sweep {source.name}", ("sweep", which, source.name), job)

    def _time_waiting_sweep(self, source: _Source) -> None:
        if source.pace.waiting_seconds < source.pace.all_seconds:
            seconds = source.waiting_swept_at + source.pace.waiting_seconds - time.monotonic()
            job = partial(self._queue, source, "waiting", partial(self._sweep_waiting, source))
            self._engine.host.later(("sweep", source.name), seconds, job)

    def _sweep_waiting(self, source: _Source) -> None:
        watches = (self._engine.watches.get(target.task_id) for target in source.targets)
        waiting = [watch.target for watch in watches if watch and watch.target and watch.target.expects_news]
        waiting = [target for target in waiting if source_name(target) == source.name]
        if waiting and self._sources.get(source.name) is source:
            source.waiting_swept_at = time.monotonic()
            self._time_waiting_sweep(source)
            self._request_changed(source, waiting)

    def _sweep_all(self, source: _Source) -> None:
        started = time.monotonic()
        targets = sorted(source.targets, key=self._urgency)
        unchanged = self._request_changed(source, targets)
        open_tasks = {target.task_id for target in targets if not target.closed}
        source.rereads_due += len(open_tasks) / SWEEPS_PER_REREAD
        if rereadable := open_tasks & unchanged:
            self._reread(source, rereadable, started)
        source.rereads_due = min(source.rereads_due, max(1, len(open_tasks) / 10))

    def _urgency(self, target: Target) -> tuple[bool, float]:
        """Those that expect news go first, so that a moved base does not keep them behind all the others."""
        watch = self._engine.watches.get(target.task_id)
        return not target.expects_news, watch.checked_at if watch else _NEVER

    def _request_changed(self, source: _Source, targets: Sequence[Target]) -> set[str]:
        """Asks for a pass on each task whose mark has changed. Returns those that are known to be unchanged."""
        started = time.monotonic()
        unchanged = set()
        for task, mark in self._marks([self._as_last_judged(target) for target in targets]).items():
            watch = self._engine.watches.get(task)
            # After a failed pass, only a change of mark calls for another; its own timer does the retrying.
            if not watch or mark != (watch.mark or source.marks.get(task)):
                self._engine.request(task, started)
            elif mark != _DOWN:
                unchanged.add(task)
            source.marks[task] = mark
        return unchanged

    def _as_last_judged(self, target: Target) -> Target:
        """With what the newest pass found, which may have ended since a sweep was queued."""
        watch = self._engine.watches.get(target.task_id)
        if not watch or not watch.target:
            return target
        return replace(target, last_mark=watch.mark, is_ready=watch.target.is_ready)

    def _marks(self, targets: Sequence[Target]) -> dict[str, str]:
        try:
            return self._world.remotes.forge(targets[0]).sweep(targets)
        except Exception as error:  # whatever it is, the last verdicts must not pass for current ones
            if not isinstance(error, Unavailable):
                self._engine.report(error)
            return {target.task_id: _DOWN for target in targets}

    def _reread(self, source: _Source, tasks: set[str], started: float) -> None:
        """Tasks take turns. Being judged is no turn, since a pass need not read the pull request in full."""
        turns, source.rereads_due = divmod(source.rereads_due, 1)
        if not turns:
            return
        judged_at = {task: watch.checked_at for task in tasks if (watch := self._engine.watches.get(task))}
        in_turn = sorted(judged_at, key=lambda task: (source.reread_at.get(task, _NEVER), judged_at[task]))
        for task in in_turn[: int(turns)]:
            source.reread_at[task] = started
            if judged_at[task] <= time.time() - source.pace.reread_seconds:
                self._engine.request(task, started - _OLD_ENOUGH)
