"""Lives one seeded history twice, once in peace and once under kills, and compares what came of it."""

import random
import threading
from contextlib import contextmanager

from filelock import FileLock

from tests.support import doomed
from tests.support.sandbox import APP, GRANT, UNSAFE, Sandbox, codes, gemini, put

ACTIONS = ["fix"] * 3 + ["finding"] * 3 + ["resolve", "leak", "cleanup", "too much", "sync", "rewrite", "amend"]
ACTIONS += ["old copy", "callback", "approve", "approve", "dismiss", "authorize", "revoke"]


class Life:
    def __init__(self, root):
        root.mkdir()
        self.box = Sandbox(root)
        self.box.configure(poll_seconds=60)
        self.task = self.box.task(authorizations=[GRANT])
        self.findings, self.edits = [], 0
        self.lock = FileLock(self.task.file.with_name(".lock"))

    def act(self, action, number):
        box, task = self.box, self.task
        if action in ("fix", "too much"):
            task.push({"app.py": APP + f"_step = {number}\n" * (1 if action == "fix" else 200)})
        elif action in ("finding", "resolve"):
            new = {"id": f"n{number}", "body": UNSAFE if number % 4 == 0 else gemini(f"Slip {number}.")}
            self.findings = (
                [*self.findings, new] if action == "finding" else [f | {"resolved": True} for f in self.findings]
            )
            task.review(*self.findings)
        elif action in ("leak", "cleanup"):
            leaked = dict.fromkeys(path.name for path in task.folder.glob("*-evidence.md"))
            task.push({f"{number}-evidence.md": "x"} if action == "leak" else leaked)
        elif action == "sync":
            box.repo.push({"lib.py": f"LIMIT = {number}0\n"})
            task.sync_with_base()
        elif action == "rewrite":
            task.git("commit", "--amend", "--allow-empty", f"--message=Step {number}")
            task.push()
        elif action in ("amend", "old copy"):
            with self.lock:
                current = task.handoff
                older = {key: value for key, value in current.items() if not key.startswith("head_sha")}
                put(task.file, current | {"expected_files": ["app.py", f"{number}.py"]} if action == "amend" else older)
        elif action == "callback":
            task.callback(str(number), finish_task_cwd=str(task.folder if number % 2 else box.root))
        elif action == "merge":
            task.merge()
        elif action == "approve":
            box.cli("approve", task.id, "--head", task.head)
        elif action == "dismiss":
            for marker in [marker for marker in task.status["open"] if marker["kind"] == "CHAIR_REQUIRED"][:1]:
                box.cli("dismiss", task.id, "--marker", marker["id"])
        else:
            box.cli(action, task.id)

    def finish_step(self):
        # A killed daemon's fetch may still hold the mirror for a moment.
        assert any(self.box.cli("run", "--once", status=None).exit_code == 0 for _ in range(5))

    def outcome(self):
        status, handoff = self.task.status, self.task.handoff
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


def compare(root, seed, steps):
    """Returns how many kills fell on a write boundary, and how many at a random moment."""
    chance = random.Random(seed)
    calm, stormy = Life(root / "calm"), Life(root / "stormy")
    kills = [0, 0]
    for number, action in enumerate([None, *chance.choices(ACTIONS, k=steps), "merge"]):
        if action:
            calm.act(action, number)
        calm.finish_step()
        with stormy.dispatcher_editing():
            for attempt in range(3):
                daemon = doomed.start(stormy.box.config, boundary=chance.randint(1, 24 if attempt == 0 else 14))
                if action and attempt == 0:
                    stormy.act(action, number)
                daemon.join(chance.uniform(0, 0.2))
                kills[daemon.is_alive()] += 1
                daemon.kill()
                daemon.join()
        stormy.finish_step()
        assert stormy.outcome() == calm.outcome(), f"seed {seed}, step {number}: {action}"
    return kills
