"""What a sweep notices, and what it costs."""

import time
from dataclasses import replace

import pytest

from anu_watcher.forges.github.batches import Batches
from anu_watcher.forges.github.budget import Budget
from anu_watcher.model.errors import Unavailable
from tests.support import github_bots as bots
from tests.support.github_objects import CODERABBIT, COPILOT, person
from tests.support.github_schema import failing

pytest_plugins = ["tests.support.github_fixtures"]

CHANGES = {
    "a check ends beside a failed one": lambda pr: pr.running.update(status="COMPLETED", conclusion="SUCCESS"),
    "a failed check is run again": lambda pr: pr.check_run("lint", "SUCCESS"),
    "a status changes": lambda pr: pr.status("deploy", "SUCCESS"),
    "a thread is resolved": lambda pr: pr.resolve(pr.threads[0]),
    "a reply": lambda pr: pr.reply(pr.threads[0], "Done.", person("agent")),
    "a walkthrough is edited": lambda pr: pr.edit(pr.comments[0], bots.coderabbit_walkthrough(pr.head), CODERABBIT),
    "a walkthrough is deleted and another comment is added": lambda pr: pr.comments.append(
        pr.comments.pop(0) | {"id": "x"}
    ),
    "the parent merges": lambda pr: pr.parent.close("MERGED"),
    "a review is requested": lambda pr: pr.requested.append(COPILOT),
    "it enters the merge queue": lambda pr: setattr(pr, "queue_commit", "b" * 40),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_sweeps_mark_is_the_last_reads_until_something_changes(github, pr, change):
    pr.base = github.branch("lower")
    pr.parent = github.open("lower")
    pr.comment(bots.coderabbit_walkthrough(section="review in progress"), CODERABBIT)
    pr.thread("Why?", author=person("ada"))
    pr.check_run("lint", "FAILURE")
    pr.status("deploy", "PENDING")
    pr.running = pr.check_run("tests", None)
    mark = github.observe().mark
    assert github.swept_mark() == mark
    change(pr)
    assert github.swept_mark() != mark


def move_base(github):
    """Returns the new tip, and what a pass sees after the sweep that follows."""
    tip = github.repo.push({})
    started = time.monotonic()
    mark = github.swept_mark()
    observation = github.observe(since=started)
    assert observation.mark == mark
    return tip, observation


def test_a_moved_base_is_seen_without_a_full_read(github):
    before = github.observe()
    tip, after = move_base(github)
    assert after.mark != before.mark
    assert after.pull.base == tip
    assert github.hub.count("Detail") == 1


def test_a_moved_base_hides_no_other_change(github, pr):
    github.observe()
    pr.thread(bots.gemini_finding())
    _, after = move_base(github)
    assert len(after.pull.findings) == 1


def test_a_pass_after_a_moved_base_reads_in_full_again(github):
    github.observe()
    move_base(github)
    github.observe()
    assert github.hub.count("Detail") == 2


def test_after_a_restart_prs_whose_base_moved_take_turns(github):
    targets = github.targets(60)
    before = github.forge.sweep(targets)
    github.repo.push({})
    github.repository.pulls[-1].thread("Why?", author=person("ada"))
    after = github.forge.sweep([replace(target, last_mark=before[target.task_id]) for target in targets])
    assert [after[task] != before[task] for task in before] == [True] * 50 + [False] * 9 + [True]


def test_a_ready_pr_whose_base_moved_does_not_wait_its_turn(github):
    targets = github.targets(60)
    before = github.forge.sweep(targets)
    github.repo.push({})
    after = github.forge.sweep([replace(each, last_mark=before[each.task_id], is_ready=True) for each in targets])
    assert all(after[task] != before[task] for task in before)


def test_a_request_polls_as_many_prs_as_one_point_pays_for(github):
    targets = github.targets(148)
    points = github.hub.points
    github.forge.sweep(targets)
    assert github.hub.count("Poll") == 2
    assert github.hub.points - points == 2


def as_ready(github, targets):
    marks = github.forge.sweep(targets)
    return [replace(target, is_ready=True, last_mark=marks[target.task_id]) for target in targets]


@pytest.mark.parametrize(("ready", "others"), [(100, 0), (51, 49)])
def test_one_point_polls_a_hundred_prs_if_enough_of_them_are_ready(github, ready, others):
    targets = as_ready(github, github.targets(ready)) + github.targets(others)
    points = github.hub.points
    github.forge.sweep(targets)
    assert github.hub.points - points == 1


def test_a_ready_pr_keeps_its_mark_although_its_checks_are_not_counted(github, pr):
    [target] = as_ready(github, [pr.target])
    assert github.forge.sweep([target])[target.task_id] == github.observe().mark


@pytest.mark.parametrize("conclusion", ["FAILURE", "CANCELLED", None])
@pytest.mark.parametrize("superseded", [[], ["CANCELLED", "SUCCESS"]], ids=["green", "green only by its latest runs"])
def test_a_run_that_does_not_pass_changes_a_ready_prs_mark(github, pr, superseded, conclusion):
    for earlier in superseded:
        pr.check_run("lint", earlier)
    [target] = as_ready(github, [pr.target])
    pr.check_run("tests", conclusion)
    assert github.forge.sweep([target])[target.task_id] != target.last_mark


def test_a_pr_that_is_not_ready_sees_one_more_passing_check(github, pr):
    target = replace(pr.target, last_mark=github.swept_mark())
    pr.check_run("required", "SUCCESS")
    assert github.forge.sweep([target])[target.task_id] != target.last_mark


def test_a_token_that_reads_only_the_summary_of_checks_gets_a_steady_mark(github, pr):
    denied = failing("FORBIDDEN", "Resource not accessible by personal access token")
    pr.overrides["statusCheckRollup"] = {"state": "SUCCESS", "commit": {"oid": pr.head}, "contexts": denied}
    [target] = as_ready(github, [pr.target])
    assert github.forge.sweep([target])[target.task_id] == github.observe().mark


def test_a_failed_sweep_of_one_pr_is_no_outage_for_another(github, pr):
    started = time.monotonic()
    github.hub.largest_batch = 0
    with pytest.raises(Unavailable):
        github.forge.sweep(github.targets(1))
    assert github.observe(pr, started).pull.state == "open"


class Server:
    """Serves batches up to a size, on a clock that the test moves."""

    def __init__(self, monkeypatch, largest):
        self.largest = largest
        self.now = 0
        self.sizes = []
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        self.batches = Batches(self.serve, 80)

    def serve(self, items):
        self.sizes.append(len(items))
        if len(items) > self.largest or "bad" in items:
            raise Unavailable("GitHub", "HTTP 502")
        return dict.fromkeys(items, "mark")

    def sweep(self, times=1, items=range(1000)):
        for _ in range(times):
            self.now += 30
            results = self.batches.read(items)
        return results

    @property
    def timeouts(self):
        return sum(size > self.largest for size in self.sizes)


def test_the_size_that_github_can_serve_is_learnt_within_one_sweep(monkeypatch):
    server = Server(monkeypatch, largest=25)
    assert set(server.sweep().values()) == {"mark"}
    assert server.timeouts == 2


def test_a_size_that_keeps_failing_is_seldom_tried_again(monkeypatch):
    server = Server(monkeypatch, largest=25)
    server.sweep(times=2880, items=range(100))  # a day
    assert server.timeouts <= 12


def test_the_size_recovers_after_a_bad_moment(monkeypatch):
    server = Server(monkeypatch, largest=25)
    server.sweep()
    server.largest = 80
    server.sweep(times=20)
    assert server.batches.requests_for(range(80)) == 1


def test_one_bad_item_does_not_shrink_the_batches(monkeypatch):
    server = Server(monkeypatch, largest=80)
    server.sweep(items=["bad", *range(100)])
    assert server.batches.requests_for(range(80)) == 1


def fresh_budget(limit=5000):
    return Budget(limit=limit, remaining=limit, reset_at=time.time() + 3600)


@pytest.mark.parametrize("cost_of_waiting", [0, 1, 5, 14])
def test_both_kinds_of_sweep_together_stay_within_half_of_the_budget(cost_of_waiting):
    pace = fresh_budget().pace(17, cost_of_waiting, poll_seconds=10)
    points = 17 * 3600 / pace.all_seconds
    if pace.waiting_seconds < pace.all_seconds:
        points += cost_of_waiting * 3600 / pace.waiting_seconds
    assert 2000 < points <= 2500


@pytest.mark.parametrize("budget", [fresh_budget(), Budget()], ids=["github.com", "no limit"])
def test_waiting_prs_are_polled_every_three_seconds(budget):
    assert budget.pace(17, 1, poll_seconds=10).waiting_seconds == pytest.approx(3)


@pytest.mark.parametrize("others_spend", [0, 30])
def test_an_hour_of_sweeps_leaves_others_their_share(monkeypatch, others_spend):
    budget = Budget()
    now = 0
    used = 0
    monkeypatch.setattr(time, "time", lambda: now)
    while now < 3600:
        used += 14 + others_spend
        headers = {"limit": 5000, "remaining": 5000 - used, "reset": 3600}
        budget.note({f"x-ratelimit-{name}": str(value) for name, value in headers.items()}, 14)
        now += budget.pace(14, 0, poll_seconds=10).all_seconds
    assert 1000 < budget.spent <= 2500
    assert used <= 5000
