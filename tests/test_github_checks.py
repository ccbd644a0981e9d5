"""What the forge makes of checks, and of a pull request that is stacked on another."""

import pytest

from anu_watcher.model.pull import Checks, FailedCheck
from tests.support.github_objects import CODERABBIT, WORKFLOW
from tests.support.github_schema import failing

pytest_plugins = ["tests.support.github_fixtures"]

DENIED = failing("FORBIDDEN", "Resource not accessible by integration")


@pytest.fixture(autouse=True)
def _no_default_status(pr):
    pr.checks = None


@pytest.mark.parametrize(
    ("conclusions", "checks"),
    [
        (["CANCELLED", "SUCCESS"], Checks(passed=1)),
        (["FAILURE", "SUCCESS"], Checks(passed=1)),
        (["SUCCESS", None], Checks(pending=("tests",))),
        (["SUCCESS", "CANCELLED"], Checks(pending=("tests (cancelled)",))),
        (["SUCCESS", "TIMED_OUT"], Checks(failed=(FailedCheck("tests", "https://ci.example/tests"),))),
    ],
)
def test_the_latest_run_of_a_check_counts(github, pr, conclusions, checks):
    for conclusion in conclusions:
        pr.check_run("tests", conclusion)
    assert github.pull().checks == checks


def test_a_queued_run_supersedes_a_finished_one(github, pr):
    pr.check_run("tests", None, status="QUEUED", startedAt=None)
    pr.check_run("tests", "SUCCESS")
    assert github.pull().checks == Checks(pending=("tests",))


def test_a_job_of_another_workflow_hides_no_failure(github, pr):
    pr.check_run("build", "FAILURE", workflow="Server")
    pr.check_run("build", "SUCCESS", workflow="Docs")
    assert len(github.pull().checks.failed) == 1


@pytest.mark.parametrize(("started_at", "failures"), [("09:00:30", 1), ("09:01:00", 0)], ids=["beside it", "after it"])
def test_a_passing_job_of_the_same_name_hides_no_failure_unless_it_ran_later(github, pr, started_at, failures):
    pr.check_run("tests", "FAILURE", startedAt="2027-01-02T09:00:00Z", completedAt="2027-01-02T09:01:00Z")
    pr.check_run("tests", "SUCCESS", startedAt=f"2027-01-02T{started_at}Z")
    assert len(github.pull().checks.failed) == failures


def test_a_token_that_cannot_read_workflows_still_reads_checks(github, pr):
    pr.check_run("tests", "SUCCESS")["checkSuite"]["workflowRun"] = DENIED
    assert github.pull().checks == Checks(passed=1)


def test_a_token_that_cannot_read_checks_says_so(github, pr):
    pr.overrides["statusCheckRollup"] = DENIED
    assert not github.pull().checks.readable


def test_a_failure_on_a_later_page_is_seen(github, pr):
    pr.check_run("first", "FAILURE")
    for number in range(110):
        pr.check_run(f"shard {number}", "SUCCESS")
    assert [check.name for check in github.pull().checks.failed] == ["first"]


@pytest.mark.parametrize(
    "post",
    [
        lambda pr: pr.status("CodeRabbit", "SUCCESS", CODERABBIT),
        lambda pr: pr.check_run("Claude Code Review", "NEUTRAL", app="claude"),
        lambda pr: pr.check_run("copilot-pull-request-reviewer", "FAILURE"),
        lambda pr: pr.status("Anu-Watcher", "SUCCESS"),
    ],
    ids=["a trusted bot", "an unlisted bot", "copilot out of quota", "our own"],
)
def test_a_review_bots_status_and_our_own_are_not_ci(github, pr, post):
    post(pr)
    assert github.pull().checks == Checks()


def test_trusting_workflows_as_reviewers_leaves_their_checks_ci(github, pr):
    github.configure({"login": WORKFLOW["login"], "id": WORKFLOW["databaseId"]})
    pr.check_run("tests", "SUCCESS")
    assert github.pull().checks == Checks(passed=1)


@pytest.mark.parametrize("where", ["required_checks", "ruleset_checks"])
def test_a_required_check_that_has_not_started_is_pending(github, pr, where):
    setattr(pr.repository, where, ["lint", "build", "anu-watcher"])
    pr.check_run("lint", "SUCCESS")
    assert github.pull().checks == Checks(passed=1, pending=("build",))


@pytest.mark.parametrize(("state", "pending"), [("PENDING", ("CodeRabbit",)), ("SUCCESS", ())])
def test_a_review_bots_status_that_is_required_must_pass(github, pr, state, pending):
    pr.repository.required_checks = ["CodeRabbit"]
    pr.status("CodeRabbit", state, CODERABBIT)
    assert github.pull().checks == Checks(pending=pending)


@pytest.mark.parametrize(
    ("post", "output"),
    [
        (lambda pr: pr.check_run("x", "FAILURE", annotations=[("app.py", 6, "No.")], summary="Red."), "app.py:6: No."),
        (lambda pr: pr.check_run("x", "FAILURE", summary="Red."), "Red."),
        (lambda pr: pr.status("x", "ERROR", description="It broke."), "It broke."),
    ],
)
def test_a_failed_check_has_its_link_and_output(github, pr, post, output):
    post(pr)
    assert github.pull().checks.failed == (FailedCheck("x", "https://ci.example/x", output),)


def test_the_title_and_the_compare_link_are_given(github):
    pull = github.pull()
    assert pull.title == "Add totals"
    assert pull.compare_url == "https://github.example/acme/app/compare/"


@pytest.mark.parametrize(
    ("state", "parent"), [("OPEN", "#2"), ("CLOSED", "#2 (closed without merging)"), ("MERGED", None)]
)
def test_a_stacked_prs_parent_is_named_until_it_merges(github, pr, state, parent):
    pr.base = github.branch("lower")
    github.open("lower").close(state)
    assert github.pull().unmerged_parent == parent


@pytest.mark.parametrize("base", ["main", "develop", "release/2.0", "protected"])
def test_a_release_pr_from_a_long_lived_branch_is_no_parent(github, pr, base):
    pr.repository.protected = ["protected"]
    pr.base = github.branch(base)
    github.open(base, base="lower")
    assert github.pull().unmerged_parent is None


def test_a_forks_branch_of_the_same_name_is_no_parent(github, pr):
    pr.base = github.branch("lower")
    github.hub.open(pr.repository, "lower", fork=github.hub.host("stranger/app", github.repo.remote))
    assert github.pull().unmerged_parent is None
