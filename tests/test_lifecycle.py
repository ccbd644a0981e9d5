"""Follow-ups, readiness, closure and silence."""

import shutil

import pytest

from tests.support.sandbox import APP, FIXED, GRANT, MICRO, codes, put, until


def test_the_last_of_a_chain_leads_and_inherits(box, task):
    task.push({"a-evidence.md": "x"})
    box.once()
    task.follow_up("task-1+2", expected_files=["lib.py"])
    last = task.follow_up("task-1+10", expected_files=["README.md"])
    assert box.once() == []
    assert last.handoff["head_sha"] == task.head
    assert last.open_kinds() == ["PR_DIFF_CONTAMINATED"]
    task.push({"app.py": FIXED, "lib.py": "LIMIT = 2\n"})
    task.callback()
    assert [(m["task_id"], m["kind"]) for m in box.once()] == [
        (task.id, "CALLBACK_ACCEPTED"),
        (last.id, "HEAD_ADVANCED"),
    ]
    assert last.status["rounds_left"] == 2
    assert task.status["led_by"] == last.id


def test_when_the_leader_is_removed_its_predecessor_carries_on(box, task):
    last = task.follow_up("task-1+1")
    task.push({"app.py": FIXED})
    box.once()
    last.file.unlink()
    assert box.once() == []
    assert task.handoff["head_sha"] == task.head
    assert task.status["rounds_left"] == 2


def test_a_removed_handoff_stops_the_watch_and_its_return_repeats_nothing(box, task):
    task.review(MICRO)
    box.once()
    handoff = task.handoff
    task.file.unlink()
    assert box.once() == []
    assert box.json("status")["tasks"] == []
    put(task.file, handoff)
    assert box.once() == []
    assert task.state == "FIXING"


def test_ready_needs_a_review_that_advances_carry_forward_and_names_each_ruling(box, task):
    assert task.state == "WATCHING"
    reviewed = task.head
    task.review(MICRO)
    box.once()
    box.cli("approve", task.id, "--head", task.push({"app.py": APP * 20}))
    task.amend(expected_files=["*.py"])
    task.review({"resolved": True})
    box.once()
    [ready] = box.markers("READY_TO_MERGE")
    assert ready["head_sha"] == task.head
    assert ready["details"]["reviewed_head"] == reviewed
    assert task.state == "READY"
    approval, amendment = ready["details"]["rulings"]
    assert "approved the head" in approval
    assert "expected_files" in amendment


def test_a_review_does_not_carry_across_a_rewrite_and_ticking_it_off_is_no_new_one(box, task):
    task.review(MICRO)
    box.once()
    task.git("commit", "--amend", "--message=Reworded")
    box.cli("approve", task.id, "--head", task.push())
    task.review({"resolved": True})
    box.once()
    assert task.status["waiting_for"] == ["a review"]


def test_review_can_be_optional(box, task):
    box.configure(ready={"require_review": False})
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_branch_with_no_commits_of_its_own_is_not_merged(box):
    task = box.task(pushed=False)
    task.git("push", "origin", f"main:refs/heads/{task.branch}")
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    assert box.once() == []
    assert task.state == "WORKING"
    assert "head_sha" not in task.handoff


@pytest.mark.parametrize("how", ["merge commit", "fast-forward", "merge and delete", "delete"])
def test_closure_ends_the_watch_and_the_worktree_checks(box, task, how):
    if "merge" in how:
        task.merge()
    if how == "fast-forward":
        task.git("push", "origin", "HEAD:main")
    if "delete" in how:
        task.git("push", "origin", "--delete", task.branch)
    shutil.rmtree(task.folder)
    [marker] = box.once()
    assert marker["kind"] == "PR_CLOSED"
    assert marker["details"]["merged"] == (how != "delete")
    assert task.state == "CLOSED"
    assert [envelope["to"] for envelope in box.envelopes()] == ["collector"]


def test_a_merge_around_the_rules_is_never_advanced_and_goes_to_the_chair(box, task):
    task.review(MICRO)
    box.once()
    task.push({"app.py": FIXED})
    task.merge()
    assert box.kinds_once() == ["CLEARED", "PR_CLOSED"]
    [told] = box.envelopes("chair")
    assert codes(told["markers"][0]) == {"merged_unaccepted", "merged_over_condition"}
    assert task.authorities == []
    assert task.open_kinds() == []


def test_reopening_resumes_the_watch(box, task):
    task.git("push", "origin", "--delete", task.branch)
    box.once()
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert task.state == "WATCHING"


@pytest.mark.parametrize(("findings", "code"), [([MICRO], "no_answer"), (None, "no_review")])
def test_silence_is_stalled_once_and_cleared_by_an_answer(box, findings, code):
    box.configure(poll_seconds=3600, stall_minutes=0.005, head_advance={"default_rounds": 1})
    task = box.task()
    if findings:
        task.review(*findings)
    box.start()
    assert codes(task.await_marker("STALLED")) == {code}
    task.review({"resolved": True})
    until(lambda: task.state == "READY")
    assert len(task.markers("STALLED")) == 1


def test_a_follow_up_that_replaces_its_parent_still_inherits(box, task):
    accepted = task.head
    task.push({"app.py": APP * 20})
    task.file.unlink()
    last = task.follow_up("task-1+1")
    assert box.kinds_once() == ["HEAD_ADVANCE_UNAUTHORIZED"]
    assert last.handoff["head_sha"] == accepted


def test_a_follow_up_that_stretches_an_authorization_amends_it(box, task):
    task.follow_up("task-1+1", authorizations=[GRANT | {"max_rounds": 99}])
    assert box.kinds_once() == ["HANDOFF_AMENDED"]


def test_a_task_that_joins_a_chain_does_not_undo_its_revocation(box, task):
    other = box.task("task-2")
    box.cli("revoke", task.id)
    for name in "abc":
        other.amend(expected_files=["app.py", name])
        box.once()
    task.follow_up(other.id)
    task.push({"app.py": FIXED})
    assert "HEAD_ADVANCE_UNAUTHORIZED" in box.kinds_once()


def test_a_push_that_is_merged_and_deleted_between_two_polls_is_noticed(box, task):
    task.push({"app.py": FIXED})
    task.merge()
    task.git("push", "origin", "--delete", task.branch)
    assert [(marker["head_sha"], codes(marker)) for marker in box.once()] == [(task.head, {"merged_unaccepted"})]


def test_work_after_a_merge_needs_a_review_of_its_own(box, task):
    task.review()
    box.once()
    task.merge()
    box.once()
    task.push({"app.py": FIXED})
    box.once()
    assert task.status["waiting_for"] == ["a review"]


def test_a_failed_task_is_in_the_inbox_and_not_ready_until_it_finishes_well(box, task):
    task.review()
    task.callback(outcome="failure")
    assert box.kinds_once() == ["CALLBACK_ACCEPTED"]
    assert "the task failed" in box.cli("inbox").stdout
    assert "1 task for you" in box.cli("status").stdout
    task.callback("again")
    assert box.kinds_once() == ["CALLBACK_ACCEPTED", "READY_TO_MERGE"]
