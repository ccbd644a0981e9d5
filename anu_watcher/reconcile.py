"""The pass: gather, decide, apply. It serves start-up, file events, sweeps, decisions and `run --once` alike.

A request carries only a task's id, and the pass reads the world afresh, so a lost, repeated or late event cannot
change an outcome. Each decision is applied before the facts for the next are gathered.
"""

import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock
from weakref import WeakValueDictionary

from anu_watcher.apply.conclusion import conclude
from anu_watcher.apply.handoff import HandoffUnwritable
from anu_watcher.apply.outcome import apply
from anu_watcher.decide import standing
from anu_watcher.decide.callbacks import answer_callbacks, has_new_callback
from anu_watcher.decide.chair import hear_chair
from anu_watcher.decide.context import Context
from anu_watcher.decide.head import move_head, settle_intents
from anu_watcher.decide.outcome import Outcome
from anu_watcher.decide.snapshot import Snapshot
from anu_watcher.gather import watched_files
from anu_watcher.gather.diff import known_secrets
from anu_watcher.gather.head import gather_head
from anu_watcher.gather.location import Disk
from anu_watcher.gather.snapshot import gather, gather_health, gather_locations, observe
from anu_watcher.gather.target import target_of
from anu_watcher.gather.watched_files import WatchedFiles
from anu_watcher.gather.world import World, attempt, our_fault
from anu_watcher.model.chain import Chain
from anu_watcher.model.errors import Overtaken
from anu_watcher.model.pull import Observation, Target
from anu_watcher.model.text import digest
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.watch import Watch
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.system.files import changed_at

_ATTEMPTS = 20


@dataclass(frozen=True)
class Reading:
    """One look at the remote, and the local signs of a push that were taken just before it."""

    target: Target | None
    seen: Observation | Unknown
    since: float
    push_files: dict[str, str]


@dataclass(frozen=True)
class Judged:
    """A whole pass: what its last decision started from, and came to."""

    context: Context
    outcome: Outcome
    watch: Watch


class Reconciler:
    def __init__(self, world: World, write_files: Callable[[], None]) -> None:
        self._world = world
        self._write_files = write_files
        self._settings = digest(world.config, world.classifier.judge.cues.version)
        self._locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._locks_lock = Lock()

    def version(self, chain: Chain) -> str:
        return f"{self._settings} {chain.version}"

    def reconcile(self, task_id: str, since: float) -> Judged | None:
        """Judges the task's chain, if it has one, on a remote no staler than the monotonic time `since`."""
        for attempt_number in range(1, _ATTEMPTS + 1):
            chain = self._world.workspace.chain(task_id, afresh=attempt_number > 1)
            if not chain:
                return None
            try:
                reading = self._read_remote(chain, since)  # outside the lock, since a remote can be slow
                with self._lock(chain):
                    return self._judge_or_own_up(chain, reading)
            except Overtaken:
                time.sleep(0.002 * attempt_number)
        raise Overtaken

    def answer_callback(self, task_id: str) -> bool:
        """Rule 4 alone, ahead of the full pass. Returns whether there was a callback to answer."""
        chain = self._world.workspace.chain(task_id)
        if not chain or not (lock := self._lock(chain)).acquire(timeout=0.2):
            return False
        try:
            context = self._load(chain)
            if not has_new_callback(context):
                return False
            self._answer_callbacks(context)
            return True
        finally:
            lock.release()

    def _judge(self, chain: Chain, reading: Reading) -> Judged:
        context = self._load(chain)
        # Decisions are read before the handoffs, and confirmed at each commit. So the two are one view.
        fresh = self._world.workspace.chain(chain.leader.id, afresh=True)
        if not fresh or not fresh.says_the_same_as(chain):
            raise Overtaken
        context = self._apply(context, hear_chair(context))
        head: HeadFacts | Unknown = HeadFacts()
        if chain.readable:
            context = self._apply(context, settle_intents(context))
            if has_new_callback(context):
                context = self._answer_callbacks(context)
            context, head = self._move_head(context, reading)
        watched = watched_files.of_the_worktree(context, reading.push_files)
        disk = Disk()
        snapshot = gather(self._world, context, reading.target, reading.seen, head, reading.since, disk)
        context = replace(context, secrets=context.secrets | snapshot.secrets)
        return self._conclude(context, snapshot, reading, watched.including(disk.signatures))

    def _judge_or_own_up(self, chain: Chain, reading: Reading) -> Judged:
        """After a fault of ours, what was applied stands, and the rest is unknown."""
        try:
            return self._judge(chain, reading)
        except (Overtaken, sqlite3.Error):
            raise
        except Exception as error:
            fault = our_fault(error)
        context = self._load(self._world.workspace.chain(chain.leader.id, afresh=True) or chain)
        watched = watched_files.of_the_worktree(context, reading.push_files)
        return self._conclude(context, Snapshot(reading.target, fault), replace(reading, seen=fault), watched)

    def _answer_callbacks(self, context: Context) -> Context:
        locations = gather_locations(context, Disk(), is_closed=bool(context.state.pull.closed))
        return self._apply(context, answer_callbacks(locations, context))

    def _move_head(self, context: Context, reading: Reading) -> tuple[Context, HeadFacts | Unknown]:
        """Moves the accepted head as far as Rule 2 lets it. Also returns the facts on which it stopped."""
        if isinstance(reading.seen, Unknown) or not reading.target:
            return context, HeadFacts()
        pull = reading.seen.pull
        if pull and pull.state != "open":  # a closed PR is never advanced
            return context, HeadFacts()
        while True:
            facts = attempt(gather_head, self._world, context, reading.target, pull)
            if isinstance(facts, Unknown) or not (outcome := move_head(facts, context)):
                return context, facts
            try:
                context = self._apply(context, outcome)
            except HandoffUnwritable as error:
                return context, replace(facts, unwritable=str(error))

    def _conclude(self, context: Context, snapshot: Snapshot, reading: Reading, watched: WatchedFiles) -> Judged:
        world = self._world
        with world.records.database.lock:  # so that two tasks cannot both report one outage
            context = replace(context, now=time.time())
            outcome = standing.decide(snapshot, gather_health(world, context, snapshot), context)
            conclusion = conclude(world, context, outcome, reading.seen, watched, self.version(context.chain))
            applied = apply(world, context, outcome, conclusion)
        if applied.has_deliveries:
            self._write_files()
        return Judged(context, outcome, conclusion.watch)

    def _read_remote(self, chain: Chain, since: float) -> Reading:
        state = self._world.chains.state_of(chain)
        watched = watched_files.of_a_push(chain)
        since = max([since, *map(changed_at, filter(None, watched.values()))])  # a fetch from before a push is no use
        seen_notes = set(state.readiness.notes_seen)
        if any(note.id not in seen_notes for task in chain.tasks for note in task.agent_notes):
            since = time.monotonic()  # an agent that has exited may have pushed a moment before
        target = target_of(chain, self._world.config, state.pull)
        return Reading(target, observe(self._world, target, since), since, watched)

    def _load(self, chain: Chain) -> Context:
        world = self._world
        context = Context(chain, world.load(chain), world.config, time.time())
        place = chain.leader.place
        if not context.state.findings.leaks or not place or not place.remote:
            return context
        return replace(context, secrets=known_secrets(world.remotes.mirror(place.remote), context.state))

    def _apply(self, context: Context, outcome: Outcome | None) -> Context:
        if not outcome:
            return context
        applied = apply(self._world, context, outcome)
        if applied.has_deliveries:  # files are written one at a time, and a pass with none need not queue for that
            self._write_files()
        return replace(applied.context, now=time.time())

    def _lock(self, chain: Chain) -> Lock:
        with self._locks_lock:
            return self._locks.setdefault(chain.leader.chain_key, Lock())
