"""Whatever happens, a task is ready, closed or waiting on somebody, and an agent cannot keep it going for ever."""

import random

import pytest

from tests.support.histories import ACTIONS, Life
from tests.support.sandbox import APP, FIXED, MICRO, statements

ORDERS_A_ROUND = 6  # the order itself, a push sent back, a finish sent back, unpushed work, and cleanups


def is_accounted_for(status):
    if status["state"] in ("READY", "CLOSED"):
        return True
    return bool(status["waits"]) and all(wait["owner"] and wait["deadline"] for wait in status["waits"])


@pytest.mark.parametrize("seed", [1, 2])
def test_a_task_is_always_ready_closed_or_waiting_and_silence_ends_with_the_chair(tmp_path, later, seed):
    life = Life(tmp_path / "life")
    for number, action in enumerate(random.Random(seed).choices(ACTIONS, k=14)):
        life.act(action, number)
        life.finish_step()
        assert is_accounted_for(life.task.status), action
    later(minutes=61)
    life.finish_step()
    assert life.box.json("inbox")["items"]


def bad_answers(task):
    """Each leaves something for the watcher to object to, since the checks fail on every head."""
    return [
        lambda number: task.push({"app.py": FIXED + statements(number % 3 + 1)}),
        lambda number: task.push({"app.py": APP + statements(200 + number)}),
        lambda number: task.push({"app.py": APP, f"{number}-evidence.md": "x"}),
        lambda number: task.push({}),
        lambda number: task.callback(str(number), finish_task_cwd="/"),
        lambda number: task.callback(str(number), git_head=task.commit({"app.py": APP + statements(number + 1)})),
    ]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_agent_that_answers_every_order_badly_runs_out_of_orders(box, pr_task, later, seed):
    chance = random.Random(seed)
    pr_task.pr.checks = "FAILURE"
    pr_task.pr.thread(MICRO)
    box.once()
    answered = 0
    while answered < len(box.envelopes("agent")):
        chance.choice(bad_answers(pr_task))(answered)
        box.once()
        answered += 1
        assert answered <= 3 * ORDERS_A_ROUND
        assert is_accounted_for(pr_task.status)
    later(minutes=61)
    box.once()
    assert box.envelopes("chair")
