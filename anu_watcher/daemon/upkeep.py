"""Looking after the state folder: tasks that have left, a lost database, and letting old things go."""

import shutil
import time
from collections import defaultdict
from contextlib import suppress

from anu_watcher.apply.outcome import apply_without_handoff
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.gather.world import World
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.verdict import Topic
from anu_watcher.rules import health
from anu_watcher.sources.mirror import mirror_name
from anu_watcher.store.database import NAME
from anu_watcher.system.log import log

OWN_TASK = "anu-watcher"  # the id on markers that concern no task


def forget(world: World, task: str) -> None:
    """Its handoff is gone. Only a complaint about a file ends with it; the rest waits for its return."""
    if task not in world.records.views([task]):
        return
    context = _without_handoff(world, task)
    conditions = Conditions(context, context.state, None)
    conditions.answer(Topic.INPUT, [], task)
    apply_without_handoff(world, context, conditions.outcome(context.state))
    log("unwatched", task=task, message="its handoff is gone")


def report_lost_database(world: World) -> None:
    """A database that has never been used, beside signs of an earlier one."""
    config = world.config
    if world.records.meta("in_use"):
        return
    set_aside = sorted(config.state_dir.glob(f"{NAME}.damaged-*[0-9]"))
    if set_aside or any(config.folder("ledger").glob("*.json")):
        cause = f"it was damaged, and is set aside as {set_aside[-1]}" if set_aside else "it was missing"
        advice = "A new one is in use. Used rounds and revocations stand; open conditions are announced once more"
        context = _without_handoff(world, OWN_TASK)
        conditions = Conditions(context, context.state, None)
        conditions.announce(health.unavailable(Unavailable("the database", cause, advice)))
        apply_without_handoff(world, context, conditions.outcome(context.state))
    world.records.set_meta("in_use", True)


def _without_handoff(world: World, task: str) -> Context:
    chain = Chain((Task(task),))
    return Context(chain, world.chains.load(chain), world.config, time.time())


def let_go(world: World) -> set[str]:
    """Applies `retention_days`. Returns the tasks that closed too long ago to be worth polling."""
    config = world.config
    before = time.time() - config.retention_seconds
    for task in world.records.purge(before):
        (config.folder("ledger") / f"{task}.json").unlink(missing_ok=True)
    _tend_mirrors(world)
    for file in config.state_dir.glob(f"{NAME}.damaged-*"):
        with suppress(FileNotFoundError):
            if file.stat().st_ctime < before:
                file.unlink()
    for note in config.folder("agent-notes").glob("*.json"):
        with suppress(OSError):
            if note.lstat().st_mtime < before:
                note.unlink()
    return world.records.closed_before(before)


def _tend_mirrors(world: World) -> None:
    """Removes those that no kept task uses, and collects the garbage of the rest."""
    places = world.records.places()
    places |= {task.id: task.place for chain in world.workspace.chains() for task in chain.tasks if task.place}
    heads = {task: view["head_sha"] for task, view in world.records.views().items()}
    accepted: dict[str, set[str | None]] = defaultdict(set)
    for task, place in places.items():
        if place.remote:
            accepted[place.remote].add(heads.get(task))
    remotes = {mirror_name(remote): remote for remote in accepted}
    for folder in world.remotes.folder.glob("*.git"):
        if remote := remotes.get(folder.name):
            world.remotes.mirror(remote).collect_garbage(filter(None, accepted[remote]))
        else:
            shutil.rmtree(folder, ignore_errors=True)
