"""Whether cost grows faster than the job: long chains, long-lived PRs and large ones."""

import sqlite3
import statistics
import time
from contextlib import closing

from benchmarks import scenes
from benchmarks.measure import Arrivals, report, timed
from tests.support.sandbox import GRANT, Task, gemini, until

FINDINGS = 20


def run(root):
    _chains(root)

    times = _pushes(scenes.sandbox(root / "pushes"), 1000)
    report("1,000 pushes to one PR, in all, against 100", sum(times), sum(times[:100]), 12, "s")
    report("the thousandth push, against the tenth", statistics.median(times[-11:]), statistics.median(times[4:15]), 2)

    small, large = (_unchanged_pass(scenes.sandbox(root / f"pr-{size}"), size) for size in (7, 70))
    report("an unchanged pass on a PR of 70 MB, against 7 MB", large, small, 2)


def _push(task, arrivals, number):
    """Seconds from the push until the pass has ended: its marker, and whatever the watcher does after that."""
    (task.folder / "app.py").write_text(scenes.MODULE.replace("items[0]", f"items[{number} % 7]"))
    # A minute apart, as real ones are. Git stops a walk through history by the dates, and the sandbox's are all alike.
    task.git("commit", "--quiet", "--all", "--message=Fix", GIT_COMMITTER_DATE=f"{1_800_000_000 + 60 * number} +0000")
    head = task.head
    task.git("push", "--quiet", "origin", task.branch)
    pushed = time.perf_counter()
    arrivals.next("HEAD_ADVANCED")
    _await_view(task, "$.pr_head_sha", head)
    return time.perf_counter() - pushed


def _await_view(task, path, value):
    sql = "SELECT 1 FROM tasks WHERE task_id = ? AND json_extract(view, ?) = ?"
    with closing(sqlite3.connect(task.box.state_dir / "state.db")) as database:
        until(lambda: database.execute(sql, (task.id, path, value)).fetchall(), 300, pause=0.002)


def _chains(root):
    """One long chain takes turns with ten short ones, so that the machine's moods fall on both alike."""
    long = _Chain(root / "long")
    shorts = []
    for number in range(10):
        shorts.append(short := _Chain(root / f"short-{number}"))
        for _ in range(10):
            short.follow_up()
            long.follow_up()
        short.box.close()
    long.box.close()
    late_pushes = [seconds for short in shorts for seconds in short.pushes[-5:]]
    in_all = statistics.mean(short.in_all for short in shorts)
    report("100 follow-ups against 10: a push", statistics.median(long.pushes[-5:]), statistics.median(late_pushes), 2)
    report("100 follow-ups against 10: all its passes", long.in_all, in_all, 12, "s")
    report("100 follow-ups against 10: the database", long.mebibytes(), shorts[0].mebibytes(), 12, "MiB")


class _Chain:
    def __init__(self, root):
        self.box = scenes.sandbox(root)
        self.first = self.box.task(files={"app.py": scenes.MODULE}, authorizations=[GRANT | {"max_rounds": 1000}])
        scenes.start_and_judge(self.box)
        self.arrivals = Arrivals(self.box.memory / "events")
        self.pushes = []
        self.in_all = 0

    def follow_up(self):
        """It gets its findings, pushes a fix, has them resolved, and finishes."""
        first = self.first
        number = len(self.pushes) + 1
        task = Task(self.box, first.repo, f"{first.id}+{number}", first.folder, first.branch).hand_off()
        findings = [{"body": gemini(f"Edge case {number}.{each} is not handled.")} for each in range(FINDINGS)]
        task.review(*findings)
        self.in_all += timed(lambda: _await_view(task, "$.state", "FIXING"))
        self.pushes.append(_push(task, self.arrivals, number))
        task.review(*(finding | {"resolved": True} for finding in findings))
        task.callback()
        self.in_all += self.pushes[-1] + timed(lambda: _await_view(task, "$.state", "READY"))

    def mebibytes(self):
        file = self.box.state_dir / "state.db"
        with closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return file.stat().st_size / 2**20


def _pushes(box, count):
    task = box.task(files={"app.py": scenes.MODULE}, authorizations=[GRANT])
    scenes.start_and_judge(box)
    arrivals = Arrivals(box.memory / "events")
    times = [_push(task, arrivals, number) for number in range(1, count + 1)]
    box.close()
    return times


def _unchanged_pass(box, megabytes):
    files = {f"data/{number}.txt": f"row {number:5}\n" * 100_000 for number in range(megabytes)}
    task = box.task(files=files, expected_files=["data/"])
    scenes.start_and_judge(box)
    seconds = statistics.median(timed(lambda: box.cli("recheck", task.id)) for _ in range(9))
    box.close()
    return seconds
