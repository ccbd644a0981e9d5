"""`launch` and `ask`: beside the program's bare start, and on large inputs beside small."""

import itertools
import json

from benchmarks import scenes
from benchmarks.measure import mebibytes, medians, report
from tests.support.agents import Launcher, envelope_for, parent_of
from tests.support.sandbox import put

_numbers = itertools.count(10_000)


def run(root):
    small = Launcher(scenes.sandbox(root / "small"))
    large = Launcher(scenes.sandbox(root / "large"))
    _fill(small, tasks=1)
    _fill(large, tasks=1000)

    def bare_start():
        small.box.spawn("ask", "--help", check=True)

    try:
        report("launch, beside a command's --help", *medians(_launch(small), bare_start))
        report("ask, beside a command's --help", *medians(_ask(small), bare_start))
        report("launch, 1,000 kept runs beside 1", *medians(_launch(large), _launch(small)))
        report("ask, 1,000 tasks beside 1", *medians(_ask(large), _ask(small)))
        report("launch, 1,000 findings beside 100", *medians(_launch(small, 1000), _launch(small, 100), runs=5), 12)
        runner = parent_of(small.await_start())
        report("memory kept for a running agent", mebibytes(parent_of(runner)), unit="MiB")
    finally:
        for launcher in (small, large):
            launcher.release()
            launcher.await_rest()


def _fill(launcher, tasks):
    for number in range(tasks):
        task = f"task-{number}"
        handoff = {"task_id": task, "target_worktree": "worktree", "branch": task, "expected_files": ["app.py"]}
        put(launcher.box.memory / "handoffs" / f"{task}.json", handoff)
        put(launcher.runs / f"{task}.old.log", b"")


def _launch(launcher, findings=1):
    def launch():
        envelope = envelope_for(launcher.worktree, next(_numbers))
        envelope["markers"][0]["details"]["quoted_reviewer_text"] = "An empty list raises `IndexError` here.\n" * 25
        envelope["markers"] *= findings
        launcher.box.spawn("launch", "--", launcher.agent, input=json.dumps(envelope), check=True)

    return launch


def _ask(launcher):
    return lambda: launcher.box.spawn("ask", "task-0", "--why", "May I?", check=True)
