"""Whether the daemon stays the same size over 100,000 file events."""

import os
import time

from benchmarks import scenes
from benchmarks.measure import family, mebibytes, report

EVENTS = 100_000


def run(root):
    box = scenes.sandbox(root)
    tasks = scenes.fleet(box, 20)
    pid = scenes.start_and_judge(box)[0].process.pid

    def stir(events):
        for number in range(events):
            task = tasks[number % len(tasks)]
            task.file.touch()
            if number % 101 == 0:
                task.callback(git_head=task.push({"app.py": f"{scenes.MODULE}# {events} {number}\n"}))
            time.sleep(0.001)
        box.settle()
        time.sleep(1)
        threads, descriptors = (len(os.listdir(f"/proc/{pid}/{name}")) for name in ("task", "fd"))
        return {"MiB": mebibytes(pid), "threads": threads, "descriptors": descriptors, "processes": len(family(pid))}

    try:
        warm, after = stir(EVENTS // 5), stir(EVENTS)
    finally:
        box.close()
    for unit in warm:
        report(f"{unit} after {EVENTS:,} more events, against before", after[unit], warm[unit], 1.1, unit="")
