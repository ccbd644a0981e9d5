"""What 1,000 open PRs cost on the stand-in, by GitHub's point formula, and how soon a finding is noticed.

The real sweeper and engine run against a clock that skips idle time. The time that they take still counts.
"""

import os
import random
import statistics
import time
from functools import partial
from unittest.mock import patch

from anu_watcher.daemon import once, running
from anu_watcher.daemon.engine import Host
from anu_watcher.daemon.sweeps import Sweeper
from anu_watcher.forges.github.token import Tokens
from anu_watcher.sources.settings import load_config
from benchmarks import scenes
from benchmarks.measure import report
from tests.support.github import TOKEN, GitHub
from tests.support.sandbox import MICRO

PRS = 1000
WAITING = 50
FINDINGS = 60
BUDGET = 5000
POLL_SECONDS = 10
HOUR = 3600


class Simulation(Host):
    """Times what the service would: a tick every POLL_SECONDS, and whatever the engine asks for."""

    def __init__(self, engine, hub):
        self.engine = engine
        self.hub = hub
        self.sweeper = Sweeper(engine)
        self.skipped = 0
        self.timers = {}
        self.judged_at = {}
        engine.host = self

    def later(self, key, seconds, job):
        self.timers[key] = (time.monotonic() + seconds, job)

    def after_pass(self, task):
        self.judged_at[task] = time.monotonic()

    def tick(self):
        self.later("tick", POLL_SECONDS, self.tick)
        self.sweeper.sweep()

    def step(self):
        key, (due, job) = min(self.timers.items(), key=lambda timer: timer[1][0])
        del self.timers[key]
        self.skipped += max(0, due - time.monotonic())
        job()
        self.engine.queue.join()

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.step()

    def start_hour(self, used=0):
        self.skipped += max(0, self.hub.reset_at - time.time())
        self.hub.limit = BUDGET
        self.hub.used = used
        self.hub.points = 0
        self.hub.reset_at = int(time.time()) + HOUR
        self.hub.requests.clear()

    def sweeps_of(self, task):
        return sum(task.pr.id in request.body["variables"].get("ids", ()) for request in self.hub.requests)


def run(root):
    box = scenes.sandbox(root)
    hub = GitHub()
    box.configure(github={"api_url": hub.url}, stall_minutes=6000)
    tasks = scenes.fleet(box, PRS)
    for task in tasks:
        name = f"acme/{task.repo.folder.name}"
        task.amend(repo=name)
        task.pr = hub.open(hub.host(name, task.repo.remote), task.branch)
        task.pr.resolve(task.pr.thread(MICRO))
    os.environ["GH_TOKEN"] = TOKEN

    wall = time.time
    steady = time.monotonic
    with running.new_engine(load_config(box.config), Tokens()) as engine:
        once.start(engine)
        simulation = Simulation(engine, hub)
        with (
            patch("time.time", lambda: wall() + simulation.skipped),
            patch("time.monotonic", lambda: steady() + simulation.skipped),
        ):
            simulation.tick()
            engine.queue.join()
            report("first start, points", hub.points, unit="")
            idle_hours(simulation, tasks)
            busy_hour(simulation, tasks)
            changes(simulation, tasks)
    hub.close()
    assert not hub.mistakes, hub.mistakes[0]


def idle_hours(simulation, tasks):
    hub = simulation.hub
    simulation.start_hour()
    simulation.run_for(HOUR)
    sweeps = simulation.sweeps_of(tasks[0])
    report("requests a sweep for an idle PR, re-reads included", len(hub.requests) / sweeps / PRS, limit=0.02, unit="")
    report("points in an idle hour, against the budget", hub.points, BUDGET, 0.5, unit="")
    report("seconds between sweeps", HOUR / sweeps, unit="s")

    simulation.start_hour(used=BUDGET * 4 // 5)
    simulation.run_for(HOUR)
    report("seconds between sweeps when others have spent 80%", HOUR / simulation.sweeps_of(tasks[0]), unit="s")


def busy_hour(simulation, tasks):
    """Some PRs await their checks all hour, and a bot posts findings on them at random moments."""
    waiting = tasks[:WAITING]
    for task in waiting:
        task.pr.checks = "PENDING"
    simulation.run_for(300)
    simulation.start_hour()
    chance = random.Random(1)
    delays = [finding_to_marker(simulation, waiting[number % WAITING], chance) for number in range(FINDINGS)]
    simulation.run_for(simulation.hub.reset_at - time.time())
    assert len(tasks[0].box.markers("EXPECTED_FILES_MICRO_FIX")) == FINDINGS

    report(f"a finding to its marker, with {WAITING} PRs waiting", statistics.mean(delays), limit=2.5, unit="s")
    report("the same, against the wait of a 10-second poller", statistics.mean(delays), POLL_SECONDS / 2, 0.5, "s")
    report("the slowest of them", max(delays), unit="s")
    report("points in that hour, against the budget", simulation.hub.points, BUDGET, 0.5, unit="")
    report("seconds between sweeps of the quiet PRs", HOUR / simulation.sweeps_of(tasks[-1]), unit="s")
    for task in waiting:
        task.pr.checks = "SUCCESS"
    simulation.run_for(60)


def finding_to_marker(simulation, task, chance):
    """The agent resolves the thread at once, so that its PR waits again."""
    pause = chance.uniform(0.5, 1.2) * HOUR / FINDINGS
    posted_at = time.monotonic() + pause
    simulation.later("finding", pause, partial(task.pr.thread, MICRO))
    while "finding" in simulation.timers:
        simulation.step()
    simulation.judged_at.pop(task.id, None)
    while task.id not in simulation.judged_at:
        simulation.step()
    delay = simulation.judged_at[task.id] - posted_at
    task.pr.resolve(task.pr.threads[-1])
    simulation.engine.request(task.id)
    simulation.engine.queue.join()
    return delay


def changes(simulation, tasks):
    hub = simulation.hub
    repos = {task.repo for task in tasks}
    simulation.start_hour()
    for repo in repos:
        repo.push({"lib.py": "LIMIT = 2\n"})
    simulation.judged_at.clear()
    while len(simulation.judged_at) < PRS:
        simulation.step()
    report("full reads when the base moves under every PR", hub.count("Detail"), unit="")

    hub.requests.clear()
    for task in tasks[:WAITING]:
        task.push({"app.py": scenes.MODULE})
        simulation.engine.request(task.id)  # as its file event would
        simulation.engine.queue.join()
        task.pr.thread(MICRO)
    while not simulation.sweeps_of(tasks[-1]):
        simulation.step()
    more = (len(hub.requests) - hub.count("Poll")) / WAITING
    report("more requests for a PR with a push and a new finding", more, limit=3, unit="")
