"""Recording a decision, and seeing it judged: by the daemon if it runs, and otherwise here."""

import getpass
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from anu_watcher.cli.state import LocalState
from anu_watcher.cli.terminal import say, say_json
from anu_watcher.model.config import Config
from anu_watcher.model.memory import Action, Decision
from anu_watcher.model.text import timestamp
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, Database
from anu_watcher.store.records import Records

_PATIENCE = 30


def who() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("SUDO_USER") or getpass.getuser()
    return f"uid {os.getuid()}"


def decision_by_me(task: str, action: Action, summary: str, subject: str = "", parts: Sequence[str] = ()) -> Decision:
    return Decision(task, action, who(), timestamp(time.time()), summary, subject, tuple(parts))


def record(config: Config, *decisions: Decision, alongside: Callable[[], None] = lambda: None) -> None:
    """One transaction, so that the daemon never meets a changed handoff without the decision that explains it."""
    records = Records(Database(config.state_dir / NAME))
    with records.database.transaction():
        for decision in decisions:
            records.decide(decision)
        alongside()
    records.database.close()


def decide(config: Config, decision: Decision, as_json: bool) -> None:
    record(config, decision)
    settle(config, [decision], as_json)


def settle(config: Config, decisions: Sequence[Decision], as_json: bool) -> bool:
    """Waits for the pass, or makes it. Returns whether every task could be judged."""
    tasks, deadline = {decision.task_id for decision in decisions}, time.monotonic() + _PATIENCE + len(decisions) / 10
    with LocalState(config) as state:
        lock.poke_file(config.state_dir).touch()
        while (pending := tasks & state.records.tasks_with_decisions()) and time.monotonic() < deadline:
            with lock.judging(config.state_dir, wait=0.02) as held:
                if held:
                    _judge_here(config, tasks)
                    deadline = 0
    with LocalState(config) as state:
        views = {each.view["task_id"]: each.view for each in state.tasks()}
    results = [{**vars(d), "state": views[d.task_id]["state"] if d.task_id in views else None} for d in decisions]
    if as_json:
        say_json({"decisions": results})
    for result in () if as_json else results:
        outcome = (
            "Recorded; the daemon has yet to get to it" if result["task_id"] in pending else f"It is {result['state']}"
        )
        say(f"{result['task_id']}: {result['summary']}. {outcome}.")
    return not pending and not any(views[task]["unknown"] for task in tasks & views.keys())


def _judge_here(config: Config, tasks: set[str]) -> None:
    from anu_watcher.daemon import once, running
    from anu_watcher.forges.github.token import Tokens
    from anu_watcher.system import log

    log.start(config.state_dir, progress_only=True)
    with running.new_engine(config, Tokens()) as engine:
        once.judge(engine, tasks)
