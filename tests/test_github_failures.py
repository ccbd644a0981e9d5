"""GitHub's bad days: never a false clean, one alert, and a budget that is kept."""

import time

import pytest

from anu_watcher.forges.github.budget import Budget
from tests.support.github import TOKEN, Server
from tests.support.github_schema import failing
from tests.support.sandbox import FIXED, GRANT, MICRO, UNSAFE, until

SECONDARY = "You have exceeded a secondary rate limit."
FAILURES = {
    "502": (502, b"<html>Bad gateway</html>"),
    "504": (504, b""),
    "not JSON": (200, b"<html>Sign in to the Wi-Fi</html>"),
    "errors in a 200": (200, {"errors": [{"message": "Something went wrong"}]}),
    "no data": (200, {"data": None}),
    "node limit": (200, {"errors": [{"type": "MAX_NODE_LIMIT_EXCEEDED", "message": "Too many"}]}),
    "argument limit": (200, {"errors": [{"type": "ARGUMENT_LIMIT", "message": "Too many"}]}),
    "revoked token": (401, {"message": "Bad credentials"}),
    "no access": (404, {"message": "Not Found"}),
    "no permission": (403, {"message": f"Resource not accessible by {TOKEN}"}),
}
RATE_LIMITS = {
    "primary": (200, {"errors": [{"type": "RATE_LIMITED", "message": "Slow down"}]}),
    "primary, other spelling": (200, {"errors": [{"type": "RATE_LIMIT", "code": "graphql_rate_limit", "message": ""}]}),
    "primary, 403": (403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900}),
    "secondary, 200": (200, {"errors": [{"message": SECONDARY}]}),
    "secondary, 403": (403, {"message": SECONDARY}),
    "secondary, 429": (429, {}, {"retry-after": 30}),
}


@pytest.mark.parametrize("name", [*FAILURES, *RATE_LIMITS])
def test_a_failure_is_unknown_and_keeps_the_last_verdict(box, hub, pr_task, name):
    box.configure(poll_seconds=10)
    thread = pr_task.pr.thread(MICRO)
    box.once()
    pr_task.pr.resolve(thread)
    hub.intercept = lambda request: (FAILURES | RATE_LIMITS)[name]
    hub.requests.clear()
    assert (box.once(status=3), pr_task.state, pr_task.open_kinds()) == ([], "UNKNOWN", ["EXPECTED_FILES_MICRO_FIX"])
    assert name not in RATE_LIMITS or len(hub.requests) <= 2  # those already under way
    assert TOKEN not in box.everything_written()
    hub.intercept = lambda request: None
    assert box.kinds_once() == ["CLEARED", "READY_TO_MERGE"]


@pytest.mark.parametrize("fault", ["partial data", "unknown id", "502"])
def test_one_failing_pr_does_not_blind_its_batch(box, hub, open_pr, fault):
    bad, *good = tasks = [open_pr(f"task-{number}") for number in range(4)]
    box.once()
    for task in tasks:
        task.pr.review()
    if fault == "partial data":
        bad.pr.overrides["reviewThreads"] = failing("RESOURCE_LIMITS_EXCEEDED", "Too heavy")
    elif fault == "unknown id":
        del hub.pulls[bad.pr.id]
    else:
        hub.intercept = lambda request: f'"{bad.pr.id}"' in repr(request.body).replace("'", '"') and (502, b"")
    box.once(status=3)
    assert [task.state for task in (bad, *good)] == ["UNKNOWN", "READY", "READY", "READY"]


def test_an_outage_alerts_once_says_what_to_check_and_heals(box, hub, open_pr):
    tasks = [open_pr(f"task-{number}") for number in range(3)]
    daemon = box.start()
    box.settle()
    hub.token = "rotated"
    until(lambda: box.markers("SOURCE_UNAVAILABLE") and {task.state for task in tasks} == {"UNKNOWN"})
    tasks[2].pr.thread(UNSAFE)
    box.settle()
    hub.token = TOKEN
    until(lambda: [task.state for task in tasks] == ["WATCHING", "WATCHING", "NEEDS_CHAIR"])
    until(lambda: box.markers("CLEARED"))  # a state is stored just before its marker is written
    [alert] = box.markers("SOURCE_UNAVAILABLE")
    assert [entry["event"] for entry in daemon.log].count("unknown") == len(tasks)
    assert "GH_TOKEN" in alert["details"]["check"]
    assert [marker["details"]["clears"] for marker in box.markers("CLEARED")] == [alert["id"]]


def test_a_leak_never_passes_because_the_files_could_not_be_read(box, pr_task):
    pr_task.pr.review()
    pr_task.push({"a-evidence.md": "x"})
    pr_task.amend(remote=str(box.root / "unreachable.git"))
    assert "READY_TO_MERGE" not in box.kinds_once(status=3)
    assert pr_task.state == "UNKNOWN"


def test_the_token_goes_to_no_other_server(box, hub, open_pr):
    seen = []
    other = Server(lambda request: seen.append(request) or (401, b"", {"WWW-Authenticate": "Basic"}))
    task = open_pr(authorizations=[GRANT | {"pushers": ["agent"]}])
    box.once()
    task.push({"app.py": FIXED})
    hub.intercept = lambda request: request.method == "GET" and (301, {}, {"Location": other.url})
    box.once(status=3)
    assert seen == []
    task.amend(remote=f"{other.url}/acme/app.git")
    box.once(status=3)
    other.close()
    assert seen and not any(request.headers["Authorization"] for request in seen)


def test_requests_go_through_a_proxy(box, hub, pr_task):
    box.configure(github={"api_url": "http://127.0.0.1:1"})
    box.env["http_proxy"] = hub.url
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]
    assert hub.requests[-1].headers["Host"] == "127.0.0.1:1"


@pytest.mark.parametrize("source", ["GITHUB_TOKEN", "CREDENTIALS_DIRECTORY", "PATH"])
def test_the_token_is_found_where_users_keep_it(box, pr_task, source, monkeypatch):
    (box.root / "github-token").write_text(TOKEN + "\n")
    box.script("gh", f"echo {TOKEN}")
    path = f"{box.root}:/usr/local/bin:/usr/bin:/bin"
    box.env = {source: {"GITHUB_TOKEN": TOKEN, "CREDENTIALS_DIRECTORY": str(box.root), "PATH": path}[source]}
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_idle_prs_share_one_request_a_sweep_and_status_makes_none(box, hub, open_pr):
    tasks = [open_pr(f"task-{number}") for number in range(5)]
    daemon = box.start()
    box.settle()
    until(lambda: [request.operation for request in hub.requests[-15:]] == ["Poll"] * 15)  # start-up is over
    hub.requests.clear()
    thread = tasks[0].pr.thread(MICRO)
    tasks[0].await_marker("EXPECTED_FILES_MICRO_FIX")
    tasks[0].pr.resolve(thread)
    tasks[0].await_marker("READY_TO_MERGE")
    until(lambda: hub.count("Poll") > 10)
    assert hub.count("Detail") <= 2 * 3 + hub.count("Poll") // 50  # two changes of three at most, and slow re-reads
    assert box.json("status")["daemon"]["github"]["remaining"] < hub.limit
    assert "points left" in box.cli("status").stdout
    daemon.stop()
    hub.requests.clear()
    for command in (["status"], ["inbox"], ["explain", "task-0"]):
        box.cli(*command)
    assert hub.requests == []


def test_a_push_from_this_host_is_judged_before_the_api_notices(box, pr_task):
    box.configure(poll_seconds=3600)
    pr_task.pr.lagging_head = pr_task.pr.lagging_ref = pr_task.head
    box.start()
    box.settle()
    head = pr_task.push({"app.py": FIXED})
    assert pr_task.await_marker("HEAD_ADVANCED")["head_sha"] == head


def test_the_daemon_slows_down_when_others_drain_the_budget(box, hub, pr_task):
    hub.limit, hub.used = 5000, 4980
    box.start()
    assert until(lambda: box.json("status")["daemon"].get("github"))["interval_seconds"] > 100


@pytest.mark.parametrize("others_spend", [0, 30])
def test_an_hour_of_sweeps_stays_within_half_of_the_budget(monkeypatch, others_spend):
    budget, now, used = Budget(), 0, 0
    monkeypatch.setattr(time, "time", lambda: now)
    while now < 3600:
        used += 14 + others_spend
        budget.note(
            {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": str(5000 - used), "x-ratelimit-reset": "3600"}, 14
        )
        now += max(10, budget.interval(14))
    assert 1000 < budget.spent <= 2500 and used <= 5000
