"""The pass. It serves start-up, file events, sweeps, decisions and `run --once` alike.

A request carries only a task's id, and the pass reads the world afresh, so a lost, repeated or late event cannot
change an outcome. A check that cannot answer leaves its conditions as they were.
"""

import sqlite3
import time
import traceback
from threading import Lock
from weakref import WeakValueDictionary

from anu_watcher.checks import (
    accepted_head,
    decisions,
    diff,
    findings,
    head,
    health,
    lifecycle,
    location,
    record,
    write_back,
)
from anu_watcher.checks.context import Pass, World, target_of
from anu_watcher.model.chain import Chain
from anu_watcher.model.errors import Overtaken, Unavailable
from anu_watcher.model.memory import Watch
from anu_watcher.model.pull import Observation, Target
from anu_watcher.model.text import digest
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import changed_at, signature
from anu_watcher.system.log import log

_ATTEMPTS = 20


class Reconciler:
    def __init__(self, world: World) -> None:
        self._world = world
        self._settings = digest(world.config, world.judge.cues.version)
        self._locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._locks_lock = Lock()

    def version(self, chain: Chain) -> str:
        return f"{self._settings} {chain.version}"

    def reconcile(self, task_id: str, since: float) -> tuple[Pass, Watch] | None:
        """Judges the task's chain, if it has one, on a remote no staler than the monotonic time `since`."""
        for attempt in range(1, _ATTEMPTS + 1):
            if not (chain := self._world.workspace.chain(task_id, afresh=True)):
                return None
            try:
                return self._pass(chain, since)
            except Overtaken:
                time.sleep(0.002 * attempt)
        raise Overtaken

    def answer_callback(self, task_id: str) -> Pass | None:
        """Rule 4 alone. It needs no network, so a collector does not wait for the full pass that follows."""
        chain = self._world.workspace.chain(task_id)
        if not chain or not (lock := self._lock(chain)).acquire(timeout=0.2):
            return None
        try:
            location.check(run := record.begin(self._world, chain))
            record.commit(run, None)
            return run
        finally:
            lock.release()

    def _pass(self, chain: Chain, since: float) -> tuple[Pass, Watch]:
        world = self._world
        telltales = _push_telltales(chain)
        since = max([since, *map(changed_at, filter(None, telltales.values()))])  # a fetch from before a push is no use
        target = target_of(chain, world.config, record.recall(world, chain))
        sighting = _observe(world, target, since)  # outside the lock, since a remote can be slow
        with self._lock(chain):
            if not (now := world.workspace.chain(chain.leader.id, afresh=True)) or now.handoffs != chain.handoffs:
                raise Overtaken
            run = record.begin(world, chain)
            try:
                _judge(run, target, sighting)
            except (Overtaken, sqlite3.Error):
                raise
            except Exception as error:
                run = record.begin(world, chain)
                _judge(run, target, _bug(error))
            mark = sighting.mark if isinstance(sighting, Observation) else None
            with world.records.database.lock:  # so that two tasks cannot both report one outage
                health.check(run)
                write_back.queue(run, target)
                target = target_of(run.chain, world.config, run.memory)
                watch = Watch(
                    self.version(run.chain), mark, telltales | run.files, run.folders, target, run.now, run.wake_at
                )
                record.commit(run, watch)
        return run, watch

    def _lock(self, chain: Chain) -> Lock:
        with self._locks_lock:
            return self._locks.setdefault(chain.leader.chain_key, Lock())


def _judge(run: Pass, target: Target | None, sighting: Observation | Unavailable) -> None:
    decisions.apply(run)
    if not run.chain.readable:
        return
    decisions.note_amendments(run)
    accepted_head.settle_intents(run)
    if isinstance(sighting, Unavailable):
        run.failures.append(sighting)
    elif target:
        lifecycle.note_sighting(run, target, sighting.pull)  # closure comes first: a closed PR is never advanced
    location.check(run)
    if not target or isinstance(sighting, Unavailable) or run.memory.closed:
        return
    with run.tolerating_failure():
        head.check(run, target)
    if pull := run.pull:
        for check in (diff.check, findings.check, lifecycle.check):
            with run.tolerating_failure():
                check(run, pull, run.world.remotes.mirror(target.remote))


def _observe(world: World, target: Target | None, since: float) -> Observation | Unavailable:
    if not target:
        return Unavailable(
            "the task's remote", "it is not known", "Give the worktree an origin, or the handoff a remote"
        )
    try:
        return world.remotes.forge(target).observe(target, since)
    except Unavailable as failure:
        return failure
    except Exception as error:
        return _bug(error)


def _bug(error: Exception) -> Unavailable:
    """A fault of ours must not look like a clean task, nor stop the others."""
    log("internal_error", "error", message=repr(error), traceback=traceback.format_exc())
    return Unavailable(
        "the task", f"anu-watcher failed on it with {type(error).__name__}", "`anu-watcher logs` has the details"
    )


def _push_telltales(chain: Chain) -> dict[str, str]:
    """Taken before the fetch, so that a push during the pass brings another."""
    worktree = Worktree.at(place.worktree) if (place := chain.leader.place) else None
    files = [worktree.push_telltale(place.branch)] if place and worktree else []
    return {str(file): signature(file) for file in files}
