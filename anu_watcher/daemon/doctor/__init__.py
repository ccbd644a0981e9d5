"""Whether the daemon could do its job here. It tries each thing for real, and changes nothing."""

from collections.abc import Iterator

from anu_watcher.daemon import running
from anu_watcher.daemon.doctor import machine, remotes, tasks
from anu_watcher.daemon.doctor.result import Result, problem
from anu_watcher.daemon.engine import Engine
from anu_watcher.gather.target import target_of
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError


def diagnose(config: Config) -> Iterator[Result]:
    yield machine.git()
    yield from machine.folders(config)
    yield from machine.receivers(config)
    yield machine.daemon(config)
    try:
        with running.rehearsal(config) as engine:
            yield from _rehearse(config, engine)
    except (InputError, OSError) as error:
        yield problem(str(error), "Mend that, and run `anu-watcher doctor` again for the remaining checks.")


def _rehearse(config: Config, engine: Engine) -> Iterator[Result]:
    world = engine.world
    world.workspace.scan_until_settled()
    chains = world.workspace.chains()
    ended = {task for task, view in world.records.views().items() if view["ending"]}
    live = [chain for chain in chains if chain.leader.id not in ended]
    targets = [target for chain in live if (target := target_of(chain, config, None))]
    known_tasks = {task for chain in chains for task in chain.ids}.union(world.records.places())

    yield machine.inotify(len(chains))
    yield from tasks.handoffs(chains, live)
    yield from tasks.push_guards(live)
    yield from tasks.ignored_files(config, known_tasks)
    yield from remotes.mirrors(world.remotes, targets)
    yield from remotes.github(engine.api, world.remotes, [target for target in targets if target.repo])
    # By now the tokens are out of the environment, as they are in the daemon's.
    yield from machine.second_opinion(config)
