"""Timing, and reporting each figure beside its baseline."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from queue import SimpleQueue

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

BIN = Path(sys.executable).parent
# By default, a rename whose halves are read apart now and then keeps us from hearing of a marker for 0.4 s.
InotifyMoveEventGrouper.delay = 0.001


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command(words, cwd=None, status=0):
    def run():
        done = subprocess.run([*map(str, words)], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == status, (words, done.stdout[-500:], done.stderr[-500:])

    return run


def medians(*actions, runs=15):
    """In turns, so that the machine's moods fall on all alike. The first turn only warms up."""
    turns = [[timed(action) for action in actions] for _ in range(runs + 1)][1:]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def report(name, value, baseline=None, limit=None, unit="ms"):
    """`limit` applies to the ratio when there is a baseline, and otherwise to the value."""
    scale, figure = 1000 if unit == "ms" else 1, value / baseline if baseline else value
    line = f"  {name:58} {value * scale:9.5g} {unit}"
    line += f"  {figure:.3g}x of {baseline * scale:.4g} {unit}" if baseline else ""
    print(
        line + (f"  (at most {limit}: {'met' if figure <= limit else 'MISSED'})" if limit is not None else ""),
        flush=True,
    )


class Arrivals(events.FileSystemEventHandler):
    """When files appear in a folder, without polling it."""

    def __init__(self, folder):
        self._arrived, self._observer = SimpleQueue(), Observer()
        self._observer.schedule(self, str(folder), event_filter=[events.FileCreatedEvent, events.FileMovedEvent])
        self._observer.start()

    def dispatch(self, event):
        if not (name := os.path.basename(event.dest_path or event.src_path)).startswith("."):
            self._arrived.put((name, time.perf_counter()))

    def next(self, word=""):
        while True:
            name, moment = self._arrived.get(timeout=120)
            if word in name:
                return moment


def cpu_seconds(pid):
    """With its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def family(pid):
    try:
        children = [
            int(c) for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()
        ]
    except OSError:
        return [pid]
    return [pid, *(member for child in children for member in family(child))]


def mebibytes(pid):
    """Proportional set size, with its children's."""

    def own(member):
        try:
            return int(Path(f"/proc/{member}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        except (OSError, IndexError):
            return 0

    return sum(map(own, family(pid)))
