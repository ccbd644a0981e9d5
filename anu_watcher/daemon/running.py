"""The process around the service: its lock, its signals, and reloading."""

import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory

from anu_watcher.daemon import once
from anu_watcher.daemon.engine import Engine
from anu_watcher.daemon.systemd import Systemd
from anu_watcher.forges.github.token import Tokens
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError
from anu_watcher.outputs.folders import make_folders
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, Database
from anu_watcher.system import log

_M_ARENA_MAX = -8  # as in malloc.h


@contextmanager
def sole_judge(config: Config) -> Iterator[None]:
    with lock.judging(config.state_dir, wait=2) as held:
        if not held:
            raise InputError("another anu-watcher is already running on it; see `anu-watcher status`", config.state_dir)
        yield


def new_engine(config: Config, tokens: Tokens) -> Engine:
    """An engine on the real state, which only the holder of the lock may make."""
    make_folders(config)  # one that is another account's to make is watched for
    return Engine(config, Database.open_or_replace(config.state_dir / NAME), tokens.under(config.github))


@contextmanager
def rehearsal(config: Config) -> Iterator[Engine]:
    """An engine on a copy of the database and mirrors of its own, which changes nothing."""
    with closing(Database.if_any(config.state_dir / NAME)) as original:
        copy = original.copy_in_memory()
    tokens = Tokens().under(config.github)
    with (
        TemporaryDirectory(prefix="anu-watcher-") as scratch,
        Engine(replace(config, state_dir=Path(scratch)), copy, tokens, dry_run=True) as engine,
    ):
        yield engine


def once_through(config: Config) -> bool:
    with new_engine(config, Tokens()) as engine:
        return once.judge_all(engine)


def serve(config: Config, reread: Callable[[], Config]) -> None:
    """Runs the daemon until SIGTERM or SIGINT. SIGHUP reloads the config."""
    from anu_watcher.daemon.service import Service

    _share_one_heap()
    signals: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.put(received))
    tokens = Tokens()
    systemd = Systemd()
    service = Service(new_engine(config, tokens))
    service.start()
    gc.freeze()  # what start-up loaded never dies, and a parsed file would make the collector walk it again and again
    log.log("started", message=f"drop a handoff into {config.folder('handoffs')}, or run `anu-watcher track`")
    systemd.tell("READY=1")
    while _next_signal(signals, systemd, service.is_healthy) == signal.SIGHUP:
        systemd.tell("RELOADING=1")
        if new := _usable(reread, config, tokens):
            config = new
            service.stop()
            service = Service(new_engine(config, tokens))
            service.start()
            log.log("reloaded")
        systemd.tell("READY=1")
    systemd.tell("STOPPING=1")
    service.stop()
    log.log("stopped")


def _share_one_heap() -> None:
    """glibc would give threads heaps of their own, each of which keeps what it has freed. Python runs one at a time."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def _next_signal(signals: SimpleQueue[int], systemd: Systemd, is_healthy: Callable[[], bool]) -> int:
    """Waits for one, and meanwhile feeds systemd's watchdog."""
    while True:
        try:
            return signals.get(timeout=systemd.beat_seconds)
        except Empty:
            if is_healthy():
                systemd.tell("WATCHDOG=1")


def _usable(reread: Callable[[], Config], current: Config, tokens: Tokens) -> Config | None:
    """The config as it is now, or None if no engine could be made from it."""
    try:
        new = reread()
        if new.state_dir != current.state_dir:
            raise InputError("changing it takes a restart", field="state_dir")
        Engine(new, Database(None), tokens)
    except InputError as error:
        log.log("reload_refused", "error", message=f"the last good config stays: {error}")
        return None
    return new
