"""Looking after the state folder: reporting a lost database, and letting old things go."""

import shutil
import time
from contextlib import suppress

from anu_watcher.checks import health, record
from anu_watcher.checks.context import World
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.errors import Unavailable
from anu_watcher.sources.mirror import mirror_name
from anu_watcher.store.database import NAME

OWN_TASK = "anu-watcher"  # the id on markers that concern no task


def report_lost_database(world: World) -> None:
    """A database that has never been used, beside signs of an earlier one."""
    records, config = world.records, world.config
    if records.meta("in_use"):
        return
    set_aside = sorted(config.state_dir.glob(f"{NAME}.damaged-*[0-9]"))
    if set_aside or any(config.folder("ledger").glob("*.json")):
        cause = f"it was damaged, and is set aside as {set_aside[-1]}" if set_aside else "it was missing"
        advice = "A new one is in use. Used rounds and revocations stand; open conditions are announced once more"
        run = record.begin(world, Chain((Task(OWN_TASK),)))
        run.board.announce(health.unavailable(Unavailable("the database", cause, advice)))
        record.commit_departure(run)
        record.tell_the_log(run)
    records.set_meta("in_use", True)


def let_go(world: World) -> set[str]:
    """Applies `retention_days`. Returns the tasks that closed too long ago to be worth polling."""
    config, records = world.config, world.records
    before = time.time() - config.retention_days * 86400
    places = records.places()
    for task in records.purge(before):
        (config.folder("ledger") / f"{task}.json").unlink(missing_ok=True)
        if (place := places.pop(task, None)) and place.remote:
            world.remotes.mirror(place.remote).pin(task, None)
    current = (task.place for chain in world.workspace.chains() for task in chain.tasks)
    needed = {
        mirror_name(place.remote): place.remote for place in (*places.values(), *current) if place and place.remote
    }
    for folder in world.remotes.folder.glob("*.git"):
        if folder.name in needed:
            world.remotes.mirror(needed[folder.name]).collect_garbage()
        else:
            shutil.rmtree(folder, ignore_errors=True)
    for file in config.state_dir.glob(f"{NAME}.damaged-*"):
        with suppress(FileNotFoundError):
            if file.stat().st_ctime < before:
                file.unlink()
    return records.closed_before(before)
