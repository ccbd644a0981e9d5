"""Passes without the service: `run --once`, a dry run, and a decision made while the daemon is down."""

import time
from collections.abc import Iterable

from anu_watcher.daemon import upkeep
from anu_watcher.daemon.engine import Engine
from anu_watcher.daemon.sweeps import Sweeper
from anu_watcher.model.delivery import FILES
from anu_watcher.model.text import timestamp

_REREADS = 25  # each run also reads this many PRs in full, the longest unread first
_DAY = 86400


def start(engine: Engine) -> None:
    """What comes before any pass."""
    world = engine.world
    if not world.dry_run:
        upkeep.report_lost_database(world)
    world.workspace.scan_until_settled()


def catch_up(engine: Engine) -> None:
    """Asks for the passes that no sweep would: on tasks that have left, and on news of deliveries that a stop lost."""
    world = engine.world
    engine.request_all(task for task in world.records.views() if not world.workspace.chain(task))
    engine.request_all(world.outbox.tasks_in_trouble())


def judge_all(engine: Engine) -> bool:
    """Returns whether every source could be read."""
    start(engine)
    catch_up(engine)
    records = engine.world.records
    sweeper = Sweeper(engine, _REREADS)
    sweeper.dormant = records.closed_before(time.time() - engine.world.config.retention_seconds)
    # Nothing is timed here, so whoever asked to be woken is judged now.
    engine.request_all(task for task, watch in engine.watches.copy().items() if watch.wake_at)
    sweeper.sweep()
    engine.queue.join()
    if not engine.world.dry_run:
        for hurry in (True, False):  # a failed delivery makes an envelope of its own
            engine.deliver(hurry)
            engine.queue.join()
        if abs(time.time() - (records.meta("let_go_at") or 0)) > _DAY:
            upkeep.let_go(engine.world)
            records.set_meta("let_go_at", time.time())
    records.set_meta("daemon", {"last_pass_at": timestamp(time.time())})
    return not engine.last_error and not any(view["unknown"] for view in records.views().values())


def judge(engine: Engine, tasks: Iterable[str]) -> None:
    """Markers and envelopes are written. Hooks and notifications wait for the daemon, which has their environment."""
    start(engine)
    engine.request_all(tasks)
    engine.queue.join()
    engine.deliver(only=FILES)
    engine.queue.join()
