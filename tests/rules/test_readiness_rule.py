"""Readiness's table: the proofs, the waits and the repairs. It needs no repository."""

from dataclasses import replace

import pytest

from anu_watcher.model.config import ReadySettings
from anu_watcher.model.finding import Finding
from anu_watcher.model.findings_file import FindingEntry, FindingsFile
from anu_watcher.model.handoff import Authorization
from anu_watcher.model.pull import Checks, FailedCheck, Notice, Pull
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.authorization.rounds import Allowance, Rounds
from anu_watcher.rules.head.state import Authority, Step
from anu_watcher.rules.readiness import repairs, reviews, waits
from anu_watcher.rules.readiness.facts import Coverage, ReadinessFacts
from anu_watcher.rules.readiness.proofs import Evidence, idle_follow_up, prove
from anu_watcher.rules.readiness.state import FileReview
from anu_watcher.rules.readiness.waits import Wait

HEAD = "a" * 40
PULL = Pull("open", HEAD, base_branch="main", checks=Checks(passed=1))
FACTS = ReadinessFacts(coverage=(Coverage("bot", HEAD),))
READY = Evidence(PULL, HEAD, FACTS)
AFTER_A_FIX = replace(READY, facts=ReadinessFacts(coverage=(Coverage("bot", "c" * 40, fixes_after=1),)))
THREAD = Finding("t", "t", "thread", "ann", "a.py", "")
RED = replace(PULL, checks=Checks(passed=1, failed=(FailedCheck("tests"),)))


def with_pull(evidence=READY, **fields):
    return replace(evidence, pull=replace(PULL, **fields))


def with_facts(**fields):
    return replace(READY, facts=replace(FACTS, **fields))


def unmet(evidence):
    return {proof.name for proof in prove(evidence) if proof.waits}


LACKS = {
    "a draft": ("accepted", with_pull(draft=True)),
    "not pinned": ("accepted", replace(READY, accepted=None)),
    "another head": ("accepted", replace(READY, accepted="b" * 40)),
    "no review": ("reviewed", with_facts(coverage=())),
    "a reviewer of each push": ("reviewed", with_pull(AFTER_A_FIX, awaited_reviewers=("bot",))),
    "a reviewer that we ask": ("reviewed", with_pull(AFTER_A_FIX, askable_reviewers=("bot",))),
    "a second reviewer at work": ("reviewed", with_pull(awaited_reviewers=("other",))),
    "findings still to be listed": ("reviewed", replace(READY, review_is_arriving=True)),
    "a person's thread": ("fixed", with_pull(other_threads=[THREAD])),
    "a second opinion": ("fixed", replace(READY, opinion_is_due=True)),
    "findings unread": ("fixed", replace(READY, unknown=[Topic.FINDINGS])),
    "a failed task": ("delivered", replace(READY, has_failed=True)),
    "an idle follow-up": ("delivered", replace(READY, idle_follow_up="t+1")),
    "an empty diff": ("delivered", with_facts(diff_is_empty=True)),
    "a conflict": ("mergeable", with_facts(conflicts=("a.py",))),
    "changes requested": ("mergeable", with_pull(change_requesters=("ann",))),
    "an unmerged parent": ("mergeable", with_facts(unmerged_parent="#3")),
    "red checks": ("checks", replace(READY, pull=RED)),
    "pending checks": ("checks", with_pull(checks=Checks(passed=1, pending=("build",)))),
    "no checks": ("checks", with_pull(checks=Checks())),
    "unreadable checks": ("checks", with_pull(checks=Checks(passed=1, readable=False))),
    "artifacts unread": ("within the task", replace(READY, unknown=[Topic.HYGIENE])),
}


@pytest.mark.parametrize("name", LACKS)
def test_each_lack_fails_its_proof(name):
    proof, evidence = LACKS[name]
    assert unmet(evidence) == {proof}


SUFFICES = {
    "everything": READY,
    "an ancestor's review": AFTER_A_FIX,
    "a reviewer of each push, and no fix since": with_pull(awaited_reviewers=("bot",)),
    "a forge with no checks": with_pull(checks=None),
    "checks not required": replace(READY, pull=RED, settings=ReadySettings(require_checks=False)),
    "a review not required": replace(with_facts(coverage=()), settings=ReadySettings(require_review=False)),
}


@pytest.mark.parametrize("name", SUFFICES)
def test_what_suffices(name):
    assert unmet(SUFFICES[name]) == set()


QUOTA = Notice("bot", "quota")
SHUTDOWN = Notice("bot", "ended", is_shutdown=True)


@pytest.mark.parametrize(
    ("pull", "facts", "told_at_once"),
    [
        (replace(PULL, notices=(QUOTA,)), ReadinessFacts(), True),
        (replace(PULL, notices=(SHUTDOWN,)), ReadinessFacts(), True),
        (replace(PULL, notices=(QUOTA,), awaited_reviewers=("other",)), ReadinessFacts(), False),
        (replace(PULL, notices=(SHUTDOWN,)), ReadinessFacts(known_reviewers=frozenset(["other"])), False),
        (replace(PULL, notices=(QUOTA,), awaited_reviewers=("bot",)), AFTER_A_FIX.facts, True),
    ],
)
def test_a_notice_reaches_the_chair_at_once_unless_another_reviewer_is_expected(pull, facts, told_at_once):
    assert bool(reviews.refusals(pull, facts)) == told_at_once


RESOLVED = FindingEntry(id="f1", path="app.py", body="Off by one.", resolved=True)


@pytest.mark.parametrize(
    ("file", "old", "head"),
    [
        (FindingsFile((), "named", 1, "v2"), FileReview(), "named"),
        (FindingsFile((), None, 25, "v2"), FileReview(), "second"),
        (FindingsFile((), None, 15, "v2"), FileReview(), "first"),
        (FindingsFile((), None, 5, "v2"), FileReview(), ""),
        (FindingsFile((), None, 25, "v2"), FileReview("v1", 0, 25, "first"), "first"),
        (FindingsFile((RESOLVED,), None, 26, "v2"), FileReview("v1", 0, 25, "first"), "first"),
        (FindingsFile((), None, 26, "v2"), FileReview("v1", 1, 25, "first"), "second"),
    ],
    ids=["named", "after both", "between", "before any", "its mode changed", "ticked off", "clean after that"],
)
def test_which_head_a_findings_file_covers(file, old, head):
    assert reviews.review_in_file(file, old, False, {"first": 10, "second": 20}).head == head


REVIEW = Wait("review", "the reviewer", "a review")
ORDER = waits.for_agent("an answer", "no_answer", "")


@pytest.mark.parametrize(
    ("awaited", "now", "late"),
    [
        ([REVIEW], 59, []),
        ([REVIEW], 60, ["review"]),
        ([REVIEW, ORDER], 60, ["agent"]),
        ([REVIEW, waits.for_chair()], 60, []),
        ([replace(ORDER, active_at=30)], 60, []),
        ([replace(ORDER, hopeless=("it exited",))], 1, ["agent"]),
    ],
)
def test_who_is_late(awaited, now, late):
    silence = waits.decide(awaited, {"review": 0, "agent": 0}, (), minutes=1, now=now)
    assert [verdict.subject for verdict in silence.verdicts] == late


def ordered(earlier=None, pull=RED, grants=None):
    grants = [Authorization(id="g", max_rounds=2)] if grants is None else grants
    allowance = Allowance(grants, 0, 40, earlier.rounds if earlier else Rounds(), now=0)
    return repairs.order(
        repairs.needed(pull, HEAD, (), ReadySettings()), earlier.repairs if earlier else {}, allowance, ()
    )


def test_a_repair_uses_one_round_however_long_it_stays_open():
    assert ordered(ordered()).rounds.used == {"g": 1}


def test_a_check_that_fails_again_on_the_same_head_uses_another_round():
    assert ordered(ordered(ordered(), PULL)).rounds.used == {"g": 2}


def test_with_no_authorization_a_repair_goes_to_the_chair():
    assert [verdict.to for verdict in ordered(grants=[]).verdicts] == [("chair",)]


@pytest.mark.parametrize(
    ("leader", "authority", "idle"),
    [
        ("t", Authority.PINNED, None),
        ("t+1", Authority.BASE_SYNC, "t+1"),
        ("t+1", Authority.EXCEPTIONAL_OWNER_TRIGGER, None),
    ],
)
def test_a_follow_up_is_idle_until_it_pushes_work_of_its_own(leader, authority, idle):
    assert idle_follow_up(leader, {"t", leader}, [Step(leader, None, HEAD, "", authority)], None) == idle


@pytest.mark.parametrize(("has_failed", "opinion_is_due"), [(True, False), (False, True)])
def test_the_agent_is_not_late_while_somebody_else_has_its_work(has_failed, opinion_is_due):
    assert waits.unblocked([ORDER, REVIEW], [], has_failed, opinion_is_due) == [REVIEW]
