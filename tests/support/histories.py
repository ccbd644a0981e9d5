"""Lives one seeded history twice, and compares what came of it.

One life is calm. In the other, each action lands in the middle of a pass, steps raise, and the daemon is killed.
"""

import random
import threading
from collections import Counter
from contextlib import contextmanager

from filelock import FileLock

from tests.support import doomed, steps
from tests.support.sandbox import APP, GRANT, UNSAFE, Sandbox, codes, gemini, put, statements

ACTIONS = ["fix", "fix", "fix", "finding", "finding", "finding", "resolve", "leak", "cleanup", "too_much", "sync"]
ACTIONS += ["rewrite", "amend", "old_copy", "callback", "unpushed", "conflict", "ask"]
ACTIONS += ["approve", "approve", "dismiss", "reject", "authorize", "revoke"]


class Life:
    def __init__(self, root):
        root.mkdir()
        self.box = Sandbox(root)
        self.box.configure(poll_seconds=60)
        self.task = self.box.task(authorizations=[GRANT])
        self.findings = []
        self.edits = 0
        self.lock = FileLock(self.task.file.with_name(".lock"))

    def act(self, action, number):
        getattr(self, f"_{action}")(number)

    def _fix(self, number):
        self.task.push({"app.py": f"{APP}_step = {number}\n"})

    def _too_much(self, number):
        self.task.push({"app.py": APP + statements(200 + number)})

    def _finding(self, number):
        self.findings.append({"id": f"n{number}", "body": UNSAFE if number % 4 == 0 else gemini(f"Slip {number}.")})
        self.task.review(*self.findings)

    def _resolve(self, number):
        self.findings = [finding | {"resolved": True} for finding in self.findings]
        self.task.review(*self.findings)

    def _leak(self, number):
        self.task.push({f"{number}-evidence.md": "x"})

    def _cleanup(self, number):
        self.task.push(dict.fromkeys(path.name for path in self.task.folder.glob("*-evidence.md")))

    def _sync(self, number):
        self.box.repo.push({"lib.py": f"LIMIT = {number}0\n"})
        self.task.sync_with_base("--strategy-option=ours")

    def _conflict(self, number):
        self.box.repo.push({"app.py": f"_theirs = {number}\n"})

    def _rewrite(self, number):
        self.task.git("commit", "--amend", "--allow-empty", f"--message=Step {number}")
        self.task.push()

    def _amend(self, number):
        with self.lock:
            self.task.amend(expected_files=["app.py", f"{number}.py"])

    def _old_copy(self, number):
        with self.lock:
            put(self.task.file, {key: value for key, value in self.task.handoff.items() if "head_sha" not in key})

    def _callback(self, number):
        self.task.callback(str(number), finish_task_cwd=str(self.task.folder if number % 2 else self.box.root))

    def _unpushed(self, number):
        self.task.callback(str(number), git_head=self.task.commit({"app.py": f"{APP}_local = {number}\n"}))

    def _ask(self, number):
        self.box.cli("ask", self.task.id, "--why", f"Room for step {number}.")

    def _merge(self, number):
        self.task.merge("--strategy-option=theirs")

    def _approve(self, number):
        self.box.cli("approve", self.task.id, "--head", self.task.head)

    def _dismiss(self, number):
        self._decide_on_first("dismiss", "CHAIR_REQUIRED")

    def _reject(self, number):
        self._decide_on_first("reject", "HEAD_ADVANCE_UNAUTHORIZED")

    def _decide_on_first(self, verb, kind):
        markers = [marker for marker in self.task.status["open"] if marker["kind"] == kind]
        if markers:
            self.box.cli(verb, self.task.id, "--marker", markers[0]["id"])

    def _authorize(self, number):
        self.box.cli("authorize", self.task.id)

    def _revoke(self, number):
        self.box.cli("revoke", self.task.id)

    def finish_step(self):
        # A killed daemon's fetch may still hold the mirror for a moment.
        assert any(self.box.cli("run", "--once", status=None).exit_code == 0 for _ in range(5))

    def outcome(self):
        status = self.task.status
        handoff = self.task.handoff
        return {
            "markers": [(marker["kind"], marker["head_sha"], sorted(codes(marker))) for marker in self.box.markers()],
            "envelopes": [(e["to"], [marker["kind"] for marker in e["markers"]]) for e in self.box.envelopes()],
            "history": [
                (entry["from"], entry["to"], entry["authority"]) for entry in handoff.get("head_sha_history", [])
            ],
            "standing": (handoff.get("head_sha"), status["state"], status["rounds_left"], self.task.open_kinds()),
        }

    @contextmanager
    def dispatcher_editing(self):
        def edit():
            while not done.wait(0.03):
                with self.lock:
                    handoff = self.task.handoff
                    put(self.task.file, handoff | {"edits": handoff.get("edits", 0) + 1})
                self.edits += 1

        done = threading.Event()
        (thread := threading.Thread(target=edit)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        assert self.task.handoff.get("edits", 0) == self.edits, "an edit of the dispatcher's was lost"


def compare(root, seed, actions):
    """Returns how many kills fell on a write boundary, and how many at a random moment."""
    chance = random.Random(seed)
    calm = Life(root / "calm")
    stormy = Life(root / "stormy")
    kills = Counter()
    for number, action in enumerate([None, *actions, "merge"]):
        if action:
            calm.act(action, number)
        calm.finish_step()
        with stormy.dispatcher_editing():
            if action:
                kills[_end(_race(stormy, action, number, chance), chance)] += 1
            for _ in range(2):
                daemon = doomed.start(stormy.box.config, chance.randint(1, 14), _failing_step(chance))
                kills[_end(daemon, chance)] += 1
        stormy.finish_step()
        assert stormy.outcome() == calm.outcome(), f"seed {seed}, step {number}: {action}"
    return kills["at a write"], kills["at random"]


def _race(life, action, number, chance):
    """Acts while the daemon is at some step of a pass, which the dispatcher's edits have caused."""
    step = chance.choice(list(steps.BETWEEN_COMMITS))
    with doomed.paused(life.box.config, step, chance.randint(1, 24), _failing_step(chance)) as daemon:
        with steps.without_waiting():
            life.act(action, number)
        return daemon


def _failing_step(chance):
    return chance.choice(list(steps.STEPS)) if chance.random() < 0.5 else None


def _end(daemon, chance):
    has_ended = daemon.ends_within(chance.uniform(0, 0.2))
    daemon.kill()
    return "at a write" if has_ended else "at random"
