"""1,000 tasks in 20 repositories."""

import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import reaction, scenes
from benchmarks.measure import BIN, Arrivals, command, cpu_seconds, mebibytes, medians, report, timed
from tests.support.sandbox import MICRO, until

IDLE_SECONDS = 60


def run(root):
    one, hundred, thousand = boxes = [scenes.sandbox(root / name) for name in ("one", "hundred", "thousand")]
    try:
        scenes.fleet(hundred, 100)
        tasks = scenes.fleet(thousand, 1000)
        starts = [_starts(box) for box in (hundred, thousand)]
        report("first start, 1,000 tasks, against 100", starts[1][0], starts[0][0], 10)
        report("restart, 1,000 tasks, against 100", starts[1][1], starts[0][1], 10)
        report("tasks judged again by that restart", starts[1][2], limit=0, unit="")

        alone = _push_median(one)
        one.close()
        report("push to marker among 1,000 tasks, against alone", _push_median(thousand), alone, 2)
        _idle(thousand.json("status")["daemon"]["pid"])
        _burst(thousand, [task for task in tasks if int(task.id[5:]) < 100])

        for task in [*scenes.fleet(one, 1), *tasks[::10]]:
            task.review({"body": MICRO, "severity": "critical"})
        one.once()
        until(lambda: len(thousand.markers("CHAIR_REQUIRED")) == 100, 120, pause=1)
        for name in ("status", "inbox"):
            times = medians(*(command([BIN / "anu-watcher", "--config", box.config, name]) for box in (thousand, one)))
            report(f"{name}, 1,000 tasks (100 need the chair), against one", *times, 2)
    finally:
        for box in boxes:
            box.close()


def _starts(box):
    """Seconds for the first start and for a restart, and how many tasks the restart judged."""
    daemon, first = scenes.start_and_judge(box)
    daemon.stop()
    before = box.json("status")
    started = time.perf_counter()
    daemon = box.start()
    until(lambda: box.json("status")["daemon"].get("pid") == daemon.process.pid, pause=0.1)
    restart = time.perf_counter() - started
    time.sleep(3)
    daemon.stop()
    return (
        first,
        restart,
        sum(old != new for old, new in zip(before["tasks"], box.json("status")["tasks"], strict=True)),
    )


def _push_median(box):
    task, bare = reaction.large_task(box)
    scenes.start_and_judge(box)
    return statistics.median(reaction.push_times(task, bare, Arrivals(box.memory / "events"), 30)[0])


def _idle(pid):
    before = cpu_seconds(pid)
    deadline = time.monotonic() + IDLE_SECONDS
    peak = 0
    while time.monotonic() < deadline:
        peak = max(peak, mebibytes(pid))
        time.sleep(0.02)
    share = (cpu_seconds(pid) - before) / IDLE_SECONDS
    report("idle, share of a core, children included", 100 * share, limit=1, unit="%")
    report("idle, peak memory, children included", peak, limit=200, unit="MiB")


def _burst(box, tasks):
    """The pushes are made while the daemon is stopped in its tracks, so that they reach it all at once."""
    baselines = {repo: scenes.BareGit(repo) for repo in {task.repo for task in tasks}}
    pid = str(box.json("status")["daemon"]["pid"])
    arrivals = Arrivals(box.memory / "events")
    subprocess.run(["kill", "-STOP", pid], check=True)
    for task in tasks:
        task.push({"app.py": scenes.MODULE.replace("items[0]", f"items[-1]  # {task.id}")})
    subprocess.run(["kill", "-CONT", pid], check=True)
    ours = timed(lambda: [arrivals.next("HEAD_ADVANCED") for _ in tasks])

    def judge_repository(repo):
        return [baselines[repo].judge(task.branch) for task in tasks if task.repo is repo]

    with ThreadPoolExecutor(2) as pool:
        report(
            "100 pushes at once, against bare git two at a time",
            ours,
            timed(lambda: [*pool.map(judge_repository, baselines)]),
            3,
        )
