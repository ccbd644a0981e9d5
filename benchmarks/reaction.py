"""From a push or a callback to the marker on disk."""

import random
import shutil
import statistics
import subprocess
import time

from benchmarks import scenes
from benchmarks.measure import Arrivals, report
from tests.support.sandbox import GRANT, put, until

PUSHES = 100
POLLER_SECONDS = 10


def push_times(task, bare, arrivals, pushes=PUSHES):
    """The clock starts when `git push` returns."""
    ours, gits = [], []
    for number in range(pushes):
        task.commit({"app.py": scenes.MODULE.replace("items[0]", f"items[{time.time_ns()} % {number + 1}]")})
        task.git("push", "--quiet", "origin", task.branch)
        pushed = time.perf_counter()
        ours.append(arrivals.next("HEAD_ADVANCED") - pushed)
        time.sleep(0.05)
        gits.append(bare.judge(task.branch))
    return ours, gits


def large_task(box):
    repo = scenes.large_repo(box.root)
    return box.task("large-1", {"app.py": scenes.MODULE}, repo, authorizations=[GRANT]), scenes.BareGit(repo)


def run(root):
    box = scenes.sandbox(root)
    task, bare = large_task(box)
    scenes.start_and_judge(box)
    arrivals = Arrivals(box.memory / "events")
    ours, gits = push_times(task, bare, arrivals)
    median, baseline = statistics.median(ours), statistics.median(gits)
    report("push to marker, median, against bare git", median, baseline, 3)
    report("push to marker, p99, against bare git's median", statistics.quantiles(ours, n=100)[98], baseline, 15)
    waits = [random.Random(number).uniform(0, POLLER_SECONDS) + each for number, each in enumerate(gits)]
    report("push to marker, median, against a modelled 10 s poller", median, statistics.median(waits))

    def callback(number):
        time.sleep(0.2)
        task.callback(str(number), git_head=head)
        return -time.perf_counter() + arrivals.next("CALLBACK_ACCEPTED")

    head = task.head
    verdict = statistics.median(map(callback, range(30)))
    box.close()
    if shutil.which("watchman"):
        report("callback to verdict, against watchman starting a command", verdict, watchman(root / "watchman"), 1)
    else:
        report("callback to verdict (install watchman for its baseline)", verdict)


def watchman(root):
    for name in ("in", "out"):
        (root / name).mkdir(parents=True)
    program = [
        "watchman",
        f"--sockname={root}/socket",
        f"--statefile={root}/state",
        f"--logfile={root}/log",
        f"--pidfile={root}/pid",
    ]
    server, arrivals, times = subprocess.Popen([*program, "--foreground"]), Arrivals(root / "out"), []
    try:
        until((root / "socket").exists)
        trigger = ["--", "trigger", root / "in", "start", "*.json", "--", "sh", "-c", f": > {root}/out/$$"]
        for words in (["watch", root / "in"], trigger):
            subprocess.run([*program, "--no-spawn", *words], check=True, capture_output=True)
        for number in range(30):
            time.sleep(0.2)
            put(root / "in" / f"{number}.json", {})
            times.append(-time.perf_counter() + arrivals.next())
    finally:
        server.terminate()
    return statistics.median(times)
