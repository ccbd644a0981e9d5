"""Rule 4's table. It needs no repository."""

from dataclasses import replace

import pytest

from anu_watcher.model.callback import Callback, Received
from anu_watcher.rules.location.decide import decide
from anu_watcher.rules.location.facts import Checkout, LocationFacts
from anu_watcher.rules.location.state import LastCallback, newest

PATHS = {"target_worktree": "/w", "finish_task_cwd": "/w", "goal_assertion_cwd": "/w", "report_path": "/m/r.md"}
RIGHT = LocationFacts("/w", "b", volatile_roots=("/tmp",), paths=PATHS, finished_in=Checkout("/w", True, True, "b"))
ELSEWHERE = replace(RIGHT, paths=PATHS | {"finish_task_cwd": "/"})
FINISH = Received(Callback(task_id="t", git_branch="b"), missing=(), id="first", written_at=5)
FAILURE = replace(FINISH, callback=Callback(task_id="t", outcome="failure"))


@pytest.mark.parametrize(
    ("code", "facts"),
    [
        ("finish_task_cwd", ELSEWHERE),
        ("goal_assertion_cwd", replace(RIGHT, paths=PATHS | {"goal_assertion_cwd": "/w/sub"})),
        ("target_worktree", replace(RIGHT, worktree="/other")),
        ("worktree_missing", replace(RIGHT, finished_in=Checkout("/w"))),
        ("not_worktree_top", replace(RIGHT, finished_in=Checkout("/w", exists=True))),
        ("wrong_branch", replace(RIGHT, worktree_now=Checkout("/w", True, True, "main"))),
        ("git_head", replace(RIGHT, head_on_branch=False)),
        ("volatile", replace(RIGHT, paths=PATHS | {"report_path": "/tmp/r.md"})),
        ("missing", replace(RIGHT, absent=frozenset(["report_path"]))),
        ("in_worktree", replace(RIGHT, uncommitted=frozenset(["report_path"]))),
    ],
)
def test_each_fault_is_an_objection(code, facts):
    [objection] = decide(facts, LastCallback(FINISH)).objections
    assert [reason.code for reason in objection.reasons] == [code]


def test_a_callback_with_no_fault_is_accepted_once():
    first = decide(RIGHT, LastCallback(FINISH))
    assert first.acceptance.kind == "CALLBACK_ACCEPTED"
    assert decide(RIGHT, first.last).acceptance is None


def test_where_an_accepted_task_finished_is_not_judged_again():
    assert decide(ELSEWHERE, LastCallback(FINISH, accepted=True)).objections == []


@pytest.mark.parametrize(
    ("last", "is_authorized", "to"),
    [
        (LastCallback(FINISH), False, ("collector",)),
        (LastCallback(FINISH), True, ("collector", "agent")),
        (LastCallback(FINISH, sent_back="an earlier one"), True, ("collector", "chair")),
        (LastCallback(FAILURE), False, ("collector", "chair")),
        (LastCallback(FAILURE), True, ("collector", "chair")),
    ],
    ids=["no authorization", "first try", "second try", "failed", "failed under an authorization"],
)
def test_who_hears_of_a_finish_in_the_wrong_folder(last, is_authorized, to):
    assert decide(ELSEWHERE, last, is_authorized).objections[0].to == to


@pytest.mark.parametrize(("written_at", "counts"), [(6, "second"), (4, "first")])
def test_the_newest_callback_counts(written_at, counts):
    dropped = replace(FINISH, id="second", written_at=written_at)
    assert newest(dropped, LastCallback(FINISH), now=10).received.id == counts
