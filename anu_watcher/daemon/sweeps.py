"""The safety net under file events, and the only way to hear of a change made elsewhere.

A sweep is cheap: a `stat` of local inputs, one `ls-remote` for a plain remote, and batched reads from GitHub.
"""

import time
from collections import defaultdict
from functools import partial

from anu_watcher.daemon.engine import Engine
from anu_watcher.forges.github.api import GITHUB
from anu_watcher.forges.remotes import source_name
from anu_watcher.gather.target import target_of
from anu_watcher.model.chain import Chain
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Target

RESYNC_SWEEPS = 300  # an edited comment changes nothing that a poll can see, so each PR is read in full this often
_HOUR = 3600
_DOWN = "down"


class Sweeper:
    def __init__(self, engine: Engine, rereads: float = 0) -> None:
        """`rereads` is how many tasks of each source the first sweep reads in full, changed or not."""
        self._engine, self._world = engine, engine.world
        self._credit: dict[str, float] = defaultdict(lambda: rereads)
        self._marks: dict[str, str] = {}
        self._github_due = float("-inf")
        self.dormant: set[str] = set()  # closed so long ago that they are no longer polled
        self.github_interval: float | None = None
        self.swept_at = time.monotonic()

    def sweep(self) -> None:
        by_source: dict[str, list[Target]] = defaultdict(list)
        for chain in self.sweep_locally():
            if chain.leader.id not in self.dormant and (target := self._target(chain)):
                by_source[source_name(target)].append(target)
        self._marks = {task: mark for task, mark in self._marks.copy().items() if task in self._engine.watches}
        if time.monotonic() < self._github_due:
            by_source.pop(GITHUB, None)
        for name, targets in by_source.items():
            self._engine.queue.put(f"sweep {name}", ("sweep", name), partial(self._sweep_source, name, targets))
        self.swept_at = time.monotonic()

    def sweep_locally(self) -> list[Chain]:
        engine, workspace = self._engine, self._world.workspace
        engine.read_inputs(workspace.suspects())
        engine.request_all(self._world.records.tasks_with_decisions())
        chains = workspace.chains()
        # A task that was never judged waits for its source's sweep, which looks up many PRs in one request.
        judged = (chain for chain in chains if chain.leader.id in engine.watches or not self._target(chain))
        engine.request_all((chain.leader.id for chain in judged if engine.is_stale(chain)), force=False)
        return chains

    def _target(self, chain: Chain) -> Target | None:
        watch = self._engine.watches.get(chain.leader.id)
        return watch.target if watch else target_of(chain, self._world.config, None)

    def _sweep_source(self, name: str, targets: list[Target]) -> None:
        engine, started, spent = self._engine, time.monotonic(), self._engine.api.budget.spent_ever
        try:
            marks = self._world.remotes.forge(targets[0]).sweep(targets)
        except Exception as error:  # whatever it is, the last verdicts must not pass for current ones
            if not isinstance(error, Unavailable):
                engine.report(error)
            marks = dict.fromkeys((target.task_id for target in targets), _DOWN)
        for task, mark in marks.items():
            watch = engine.watches.get(task)
            # After a failed pass, only a change of mark calls for another; its own timer does the retrying.
            if not watch or mark != (watch.mark or self._marks.get(task)):
                engine.request(task, started)
            self._marks[task] = mark
        if _DOWN not in marks.values():
            self._resync(name, [target.task_id for target in targets if not target.closed], started)
        if name == GITHUB:
            # Passes spend from the budget meanwhile, so the difference is capped at what a sweep can cost.
            cost = min(engine.api.budget.spent_ever - spent, len(targets) // 5 + 2) + len(targets) / RESYNC_SWEEPS
            self.github_interval = max(self._world.config.poll_seconds, engine.api.budget.interval(cost))
            self._github_due = started + self.github_interval - self._world.config.poll_seconds / 2

    def _resync(self, name: str, tasks: list[str], started: float) -> None:
        self._credit[name] += len(tasks) / RESYNC_SWEEPS
        turns, self._credit[name] = divmod(self._credit[name], 1)
        if not turns:
            return
        ages = {task: watch.checked_at for task in tasks if (watch := self._engine.watches.get(task))}
        for task in sorted(ages, key=ages.__getitem__)[: int(turns)]:
            if name == GITHUB or ages[task] < time.time() - _HOUR:
                # The sweep has just shown that the branch has not moved, so an earlier fetch will do.
                self._engine.request(task, started - _HOUR)
