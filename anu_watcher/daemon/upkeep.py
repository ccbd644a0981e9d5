"""Looking after the state folder: reporting a lost database, and letting old things go."""

import shutil
import time
from collections import defaultdict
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
    before = time.time() - config.retention_seconds
    for task in records.purge(before):
        (config.folder("ledger") / f"{task}.json").unlink(missing_ok=True)
    places = records.places() | {t.id: t.place for chain in world.workspace.chains() for t in chain.tasks if t.place}
    views = records.views()
    accepted: dict[str, list[str]] = defaultdict(list)
    for task, place in places.items():
        if place.remote:
            accepted[place.remote] += [head] if task in views and (head := views[task]["head_sha"]) else []
    remotes = {mirror_name(remote): remote for remote in accepted}
    for folder in world.remotes.folder.glob("*.git"):
        if remote := remotes.get(folder.name):
            world.remotes.mirror(remote).collect_garbage(accepted[remote])
        else:
            shutil.rmtree(folder, ignore_errors=True)
    for file in config.state_dir.glob(f"{NAME}.damaged-*"):
        with suppress(FileNotFoundError):
            if file.stat().st_ctime < before:
                file.unlink()
    return records.closed_before(before)
