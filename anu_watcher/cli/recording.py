"""Recording a decision, and seeing it judged: by the daemon if it runs, and otherwise here."""

import getpass
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from anu_watcher.cli.settings import required_config
from anu_watcher.cli.state import LocalState
from anu_watcher.cli.terminal import say, say_json
from anu_watcher.model.config import Folders
from anu_watcher.model.decision import Decision
from anu_watcher.model.errors import InputError
from anu_watcher.model.status import Condition
from anu_watcher.model.text import timestamp
from anu_watcher.rules.authorization.verbs import Meaning
from anu_watcher.store import lock
from anu_watcher.store.database import NAME, SCHEMA_VERSION, Database, schema_version
from anu_watcher.store.records import Records

_PATIENCE = 30
_PAUSE = 0.01
_PAUSE_A_TASK = 0.0005  # less than any pass takes; looking more often would only slow the daemon


def who() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("SUDO_USER") or getpass.getuser()
    return f"uid {os.getuid()}"


def decision_by_me(task: str, meaning: Meaning, evidence: Condition | None = None) -> Decision:
    return Decision(task, meaning.action, who(), timestamp(time.time()), meaning.summary, meaning.subject, evidence)


def record(folders: Folders, decisions: Sequence[Decision], alongside: Callable[[], None] = lambda: None) -> None:
    """One transaction, so that the daemon never meets a changed handoff without the decision that explains it."""
    file = folders.state_dir / NAME
    if os.path.exists(file) and 0 < schema_version(file) < SCHEMA_VERSION and lock.is_held(folders.state_dir):
        raise InputError("an older anu-watcher is still running on it; restart the daemon first", folders.state_dir)
    with closing(Database(file)) as database, database.transaction():
        for decision in decisions:
            Records(database).decide(decision)
        alongside()


def decide(folders: Folders, decisions: Sequence[Decision], as_json: bool) -> bool:
    record(folders, decisions)
    return settle(folders, decisions, as_json)


def settle(folders: Folders, decisions: Sequence[Decision], as_json: bool) -> bool:
    """Waits for the pass, or makes it, and says how each task stands. Returns whether all could be judged."""
    tasks = {decision.task_id for decision in decisions}
    pending = _await_pass(folders, tasks)
    with LocalState(folders) as state:
        views = state.records.views(sorted(tasks))
    states = {task: view["state"] for task, view in views.items()}
    if as_json:
        say_json({"decisions": [{**vars(each), "state": states.get(each.task_id)} for each in decisions]})
    else:
        for decision in decisions:
            task = decision.task_id
            outcome = "Recorded; the daemon has yet to get to it" if task in pending else f"It is {states.get(task)}"
            say(f"{task}: {decision.summary}. {outcome}.")
    return not pending and not any(view["unknown"] for view in views.values())


def _await_pass(folders: Folders, tasks: set[str]) -> set[str]:
    """Returns the tasks that are still waiting for one."""
    deadline = time.monotonic() + _PATIENCE + len(tasks) / 10
    lock.poke_file(folders.state_dir).touch()
    with LocalState(folders) as state:
        while time.monotonic() < deadline:
            if not lock.is_held(folders.state_dir) and _judge_here(folders, tasks):
                break
            waiting = tasks & state.records.tasks_with_decisions()
            if not waiting:
                break
            time.sleep(_PAUSE + len(waiting) * _PAUSE_A_TASK)
        return tasks & state.records.tasks_with_decisions()


def _judge_here(folders: Folders, tasks: set[str]) -> bool:
    """False if another process has begun to judge meanwhile."""
    from anu_watcher.daemon import once, running
    from anu_watcher.forges.github.token import Tokens
    from anu_watcher.system import log

    with lock.judging(folders.state_dir, wait=_PAUSE) as held:
        if held:
            log.start(folders.state_dir, progress_only=True)
            with running.new_engine(required_config(), Tokens()) as engine:
                once.judge(engine, tasks)
        return held
