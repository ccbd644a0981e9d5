"""What 1,000 open PRs cost in an hour on the stand-in, by GitHub's point formula.

The real sweeper and engine run against a clock that jumps from one sweep to the next.
"""

import os
import time
from unittest.mock import patch

from anu_watcher.daemon import once, running
from anu_watcher.daemon.sweeps import Sweeper
from anu_watcher.forges.github.token import Tokens
from anu_watcher.sources.settings import load_config
from benchmarks import scenes
from benchmarks.measure import report
from tests.support.github import TOKEN, GitHub
from tests.support.sandbox import MICRO

PRS, BUDGET = 1000, 5000


def run(root):
    box, hub = scenes.sandbox(root), GitHub()
    box.configure(github={"api_url": hub.url}, stall_minutes=600)
    tasks = scenes.fleet(box, PRS)
    for task in tasks:
        task.amend(repo=(name := f"acme/{task.repo.folder.name}"))
        task.pr = hub.open(hub.host(name, task.repo.remote), task.branch)
        task.pr.resolve(task.pr.thread(MICRO))
    os.environ["GH_TOKEN"] = TOKEN
    engine = running.new_engine(load_config(box.config), Tokens())
    once.start(engine)
    sweeper, skipped, wall, steady = Sweeper(engine), 0, time.time, time.monotonic

    def sweep():
        sweeper.sweep()
        engine.queue.join()

    def new_hour(used):
        hub.limit, hub.used, hub.points, hub.reset_at = BUDGET, used, 0, int(time.time()) + 3600
        hub.requests.clear()

    def an_hour(used):
        nonlocal skipped
        new_hour(used)
        while time.time() < hub.reset_at:
            sweep()
            skipped += 10
        return hub.count("Poll") / (PRS / 100)

    with patch("time.time", lambda: wall() + skipped), patch("time.monotonic", lambda: steady() + skipped):
        sweep()
        report("first start, points", hub.points, unit="")
        skipped += 3600
        sweeps = an_hour(0)
        report(
            "requests a sweep for an idle PR, re-reads included", len(hub.requests) / sweeps / PRS, limit=0.02, unit=""
        )
        report("points in an idle hour, against the budget", hub.points, BUDGET, 0.5, unit="")
        report("seconds between sweeps", 3600 / sweeps, unit="s")
        report("seconds between sweeps when others have spent 80%", 3600 / an_hour(4000), unit="s")

        new_hour(0)
        skipped += 3600
        for task in tasks[:50]:
            task.push({"app.py": scenes.MODULE})
            engine.request(task.id)  # as its file event would
            engine.queue.join()
            task.pr.thread(MICRO)
        sweep()
        report(
            "more requests for a PR with a push and a new finding",
            (len(hub.requests) - hub.count("Poll")) / 50,
            limit=3,
            unit="",
        )
    engine.stop()
    hub.close()
    assert not hub.mistakes, hub.mistakes[0]
