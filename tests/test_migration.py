"""What the first release wrote opens whole."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from anu_watcher.store.database import Database, schema_version
from tests.support import released
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, UNSAFE, Sandbox, codes, gemini, statements

WIDER = gemini("Move this into a shared module.")
NAMES = [
    "ordered",
    "asking",
    "approved",
    "dismissed",
    "refused",
    "revoked",
    "chained",
    "ready",
    "misplaced",
    "closed",
    "pending",
]


class Legacy:
    """A workspace in which the first release has lived through a task of each kind."""

    def __init__(self, root, code):
        self.box = Sandbox(root)
        self.box.script("hook.sh", "test -e mended && cat >> got")
        self.box.configure(hooks=[{"to": "agent", "command": ["./hook.sh"], "attempts": 99}])
        self.tasks = {name: self.box.task(name, authorizations=[GRANT]) for name in NAMES}
        self._old = released.Released(code, self.box.config)
        self._live()
        self.statuses = json.loads(self._old.run("status", "--json"))["tasks"]
        self.timeline = json.loads(self._old.run("explain", "approved", "--json"))["timeline"]
        self._old.close()
        self.markers = self.box.markers()
        self.envelopes = self.box.envelopes()
        self.version_1 = shutil.copy(self.box.state_dir / "state.db", root / "version-1.db")

    def _live(self):
        tasks = self.tasks
        self._old.run("run", "--once")
        reviews = {"ordered": MICRO, "asking": UNSAFE, "approved": WIDER, "dismissed": UNSAFE, "pending": UNSAFE}
        for name, body in reviews.items():
            tasks[name].review(body)
        tasks["refused"].push({"other.py": "X = 1\n"})
        tasks["chained"].follow_up("chained+1").push({"app.py": APP + statements(30)})
        tasks["ready"].review()
        tasks["misplaced"].callback(finish_task_cwd="/")
        tasks["closed"].git("push", "origin", "--delete", tasks["closed"].branch)
        self._old.run("run", "--once")
        self._decide("approve", "approved")
        self._decide("dismiss", "dismissed")
        self._old.run("revoke", "revoked")
        self._decide("approve", "pending", waits=False)

    def _decide(self, verb, name, waits=True):
        self._old.run(verb, name, "--marker", self.tasks[name].markers()[0]["id"], waits=waits)


@pytest.fixture
def legacy(tmp_path):
    if not released.unpack(tmp_path / "code"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the first release is not in this clone's history")
    (tmp_path / "site").mkdir()
    return Legacy(tmp_path.resolve() / "site", tmp_path / "code")


def gist(statuses):
    keys = ("state", "head_sha", "rounds_left", "led_by", "open")
    return {each["task_id"]: [each[key] for key in keys] for each in statuses if each["task_id"] != "pending"}


def test_the_first_releases_state_opens_whole_and_a_kill_during_the_migration_loses_nothing(legacy, subtests):
    """One workspace serves all of these, since it takes seconds to make."""
    box = legacy.box
    tasks = legacy.tasks
    with subtests.test("a kill at each statement leaves the old database, which then migrates the same"):
        assert len(set(dumps_after_kills(legacy.version_1))) == 1

    with subtests.test("status reads it without changing it"):
        assert gist(box.json("status")["tasks"]) == gist(legacy.statuses)
        assert schema_version(box.state_dir / "state.db") == 1

    (box.root / "mended").touch()
    new = box.once()
    with subtests.test("nothing is announced again, and a decision that was still pending takes effect"):
        assert {marker["task_id"] for marker in new} == {"pending"}
        assert [each["task_id"] for each in box.envelopes() if each not in legacy.envelopes] == ["pending"]
    with subtests.test("each task stands as it did"):
        assert gist(box.json("status")["tasks"]) == gist(legacy.statuses)
    with subtests.test("the timeline is whole"):
        assert box.json("explain", "approved")["timeline"] == legacy.timeline
    with subtests.test("undelivered orders arrive"):
        arrived = map(json.loads, (box.root / "got").read_text().splitlines())
        assert sorted(each["task_id"] for each in arrived) == ["approved", "ordered", "pending"]

    tasks["approved"].push({"app.py": FIXED, "shared.py": statements(100)})
    tasks["revoked"].push({"app.py": FIXED})
    tasks["chained"].push({"app.py": APP + statements(41)})
    verdicts = {marker["task_id"]: codes(marker) for marker in box.once()}
    with subtests.test("an approval, a revocation and a round's budget still hold"):
        assert verdicts["approved"] == {"EXCEPTIONAL_OWNER_TRIGGER"}
        assert verdicts["revoked"] == {"no_authorization"}
        assert verdicts["chained+1"] == {"scope"}


def dumps_after_kills(original):
    """Yields the migrated database as text: after a kill at every third statement, and last after none."""
    copy = original.with_name("copy.db")
    for statement in range(1, 1000, 3):
        for leftover in copy.parent.glob("copy.db*"):
            leftover.unlink()
        shutil.copy(original, copy)
        was_killed = migrate_until(copy, statement)
        Database(copy).close()
        with closing(sqlite3.connect(copy)) as database:
            yield "\n".join(database.iterdump())
        if not was_killed:
            assert statement > 20
            return


def migrate_until(path, fatal_statement):
    child = os.fork()
    if child:
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    statements_left = iter(range(fatal_statement, 0, -1))
    run = Database.rows

    def doomed(database, *args):
        if next(statements_left) == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(database, *args)

    Database.rows = doomed
    try:
        Database(path)
    finally:
        os._exit(0)
