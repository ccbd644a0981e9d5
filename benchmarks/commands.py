"""Every other command, on 1,000 tasks against one."""

import itertools
import statistics

from benchmarks import scenes
from benchmarks.measure import BIN, command, medians, report, timed
from tests.support.sandbox import GRANT


def run(root):
    boxes = [scenes.sandbox(root / name) for name in ("thousand", "one")]
    numbers = itertools.count()
    try:
        tasks = [scenes.fleet(box, size)[0] for box, size in zip(boxes, (1000, 1), strict=True)]

        def both(name, words, runs=5):
            def one(task):
                return lambda: command([BIN / "anu-watcher", "--config", task.box.config, *words(task)], task.folder)()

            report(name, *medians(*map(one, tasks), runs=runs))

        for name in ("run --once", "run --dry-run", "doctor", "authorize task-0"):
            both(f"{name} (daemon down)", lambda _, name=name: name.split(), runs=1)
        for box in boxes:
            box.start()
        names = ["--help", "preflight", "explain task-0", "logs", "wait task-0 --until WATCHING", "schema handoff"]
        names += ["status task-0", "digest", "check --task task-0", "ask task-0 --why room"]
        names += ["authorize task-0", "revoke task-0", "recheck task-0", "envelope write --task task-0"]
        for name in names:
            both(name, lambda _, name=name: name.split())
        both("envelope check", lambda task: ["envelope", "check", task.callback()])
        both("track", lambda _: ["track", "--task", f"task-0+{next(numbers)}", "--expected", "app.py"])
        both("recheck (every task)", lambda _: ["recheck"], runs=1)
        turns = {box: itertools.cycle([[], ["--undo"]]) for box in boxes}
        both("untrack, and its undoing", lambda task: ["untrack", "task-0", *next(turns[task.box])])
    finally:
        for box in boxes:
            box.close()
    _check(scenes.sandbox(root / "check"))
    few, many = (_adopt(scenes.sandbox(root / f"adopt-{size}"), size) for size in (30, 300))
    report("track --all, 300 worktrees, against 30", many, few, 12)
    report("demo", timed(command([BIN / "anu-watcher", "demo"])), limit=15, unit="s")


def _check(box):
    """Both judge the same usual fix: `check` before it is pushed, and `run --once` after."""
    task = box.task(files={"app.py": scenes.MODULE}, authorizations=[GRANT])
    box.once()
    program = [BIN / "anu-watcher", "--config", box.config]
    checks = []
    runs = []
    for number in range(1, 10):
        task.commit({"app.py": scenes.MODULE.replace("items[0]", f"items[{number}]")})
        checks.append(timed(command([*program, "check"], task.folder)))
        task.git("push", "--quiet", "origin", task.branch)
        runs.append(timed(command([*program, "run", "--once"])))
    report("check of a usual fix, against run --once", statistics.median(checks), statistics.median(runs), 1)
    box.close()


def _adopt(box, size):
    for number in range(size):
        box.task(f"task-{number}").file.unlink()
    program = [BIN / "anu-watcher", "--config", box.config]
    seconds = timed(command([*program, "track", "--all", box.repo.folder, "--yes"]))
    assert len(list(box.memory.glob("handoffs/*.json"))) == size
    box.close()
    return seconds
