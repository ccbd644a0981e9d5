"""GitHub's bad days: never a false clean, one alert, and a budget that is kept."""

import time

import pytest

from anu_watcher.forges.github.forge import UNREADABLE
from anu_watcher.model.errors import Postponed, TooLarge, Unavailable
from tests.support.github import TOKEN, Server
from tests.support.github_schema import connection, failing
from tests.support.sandbox import FIXED, GRANT, MICRO, UNSAFE, put, until

pytest_plugins = ["tests.support.github_fixtures"]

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
    assert seen
    assert not any(request.headers["Authorization"] for request in seen)


def test_requests_go_through_a_proxy(box, hub, pr_task):
    box.configure(github={"api_url": "http://127.0.0.1:1"})
    box.env["http_proxy"] = hub.url
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]
    assert hub.requests[-1].headers["Host"] == "127.0.0.1:1"


@pytest.mark.parametrize("source", ["GITHUB_TOKEN", "the credential", "gh"])
def test_the_token_is_found_where_users_keep_it_under_the_shipped_unit(box, pr_task, source):
    def from_there(name):
        return TOKEN if source == name else ""

    put(box.root / "credentials/github-token", f"{from_there('the credential')}\n".encode())
    box.script("gh", f"echo {from_there('gh')}")
    box.env = {
        "GITHUB_TOKEN": from_there("GITHUB_TOKEN"),
        "CREDENTIALS_DIRECTORY": str(box.root / "credentials"),
        "PATH": f"{box.root}:/usr/local/bin:/usr/bin:/bin",
    }
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_push_from_this_host_is_judged_before_the_api_notices(box, pr_task):
    box.configure(poll_seconds=3600)
    pr_task.pr.lagging_head = pr_task.pr.lagging_ref = pr_task.head
    box.start()
    box.settle()
    head = pr_task.push({"app.py": FIXED})
    assert pr_task.await_marker("HEAD_ADVANCED")["head_sha"] == head


@pytest.mark.parametrize("answer", FAILURES.values(), ids=FAILURES)
def test_a_failed_read_is_unavailable_and_never_quotes_the_token(github, answer):
    github.hub.intercept = lambda request: answer
    with pytest.raises(Unavailable) as failure:
        github.pull()
    assert TOKEN not in str(failure.value)


@pytest.mark.parametrize("answer", RATE_LIMITS.values(), ids=RATE_LIMITS)
def test_nothing_more_is_asked_after_a_rate_limit(github, answer):
    github.hub.intercept = lambda request: answer
    for _ in range(2):
        with pytest.raises(Postponed):
            github.swept_mark()
    assert len(github.hub.requests) == 1


def test_a_list_that_comes_back_short_is_incomplete(github, pr):
    pr.overrides["reviewThreads"] = connection([], short_by=1)
    with pytest.raises(Unavailable, match="incomplete"):
        github.pull()


def test_more_threads_than_the_limit_are_refused_at_once(github, pr):
    pr.overrides["reviewThreads"] = connection([], short_by=5001)
    with pytest.raises(TooLarge):
        github.pull()


def give_partial_data(hub, pr):
    pr.overrides["reviewThreads"] = failing("RESOURCE_LIMITS_EXCEEDED", "Too heavy")


def forget_its_id(hub, pr):
    del hub.pulls[pr.id]


def time_out_on_it(hub, pr):
    hub.intercept = lambda request: pr.id in request.body["variables"]["ids"] and (502, b"")


@pytest.mark.parametrize("fault", [give_partial_data, forget_its_id, time_out_on_it])
def test_one_failing_pr_does_not_blind_its_batch(github, pr, fault):
    fault(github.hub, pr)
    marks = github.forge.sweep([pr.target, *github.targets(3)])
    assert [mark == UNREADABLE for mark in marks.values()] == [True, False, False, False]


@pytest.mark.parametrize("answer", [FAILURES["no permission"], RATE_LIMITS["primary"]], ids=["failure", "rate limit"])
def test_a_failure_is_unknown_and_keeps_the_last_verdict(box, hub, open_pr, answer):
    box.configure(poll_seconds=10)
    task = open_pr()
    thread = task.pr.thread(MICRO)
    box.once()
    task.pr.resolve(thread)
    hub.intercept = lambda request: answer
    assert box.once(status=3) == []
    assert task.state == "UNKNOWN"
    assert task.open_kinds() == ["EXPECTED_FILES_MICRO_FIX"]
    assert TOKEN not in box.everything_written()
    hub.intercept = lambda request: None
    assert box.kinds_once() == ["CLEARED", "READY_TO_MERGE"]


def test_idle_prs_share_one_request_a_sweep(box, hub, open_pr):
    for number in range(3):
        open_pr(f"task-{number}")
    box.start()
    until(lambda: [request.operation for request in hub.requests[-10:]] == ["Poll"] * 10)
    assert len(hub.requests[-1].body["variables"]["ids"]) == 3


def test_showing_the_state_asks_github_nothing(box, hub, pr_task):
    hub.requests.clear()
    for command in (["status"], ["inbox"], ["explain", pr_task.id]):
        box.cli(*command)
    assert hub.requests == []


def test_when_others_drain_the_budget_the_daemon_slows_down_and_says_so(box, hub, pr_task):
    hub.limit = 5000
    hub.used = 4980
    box.start()
    until(lambda: (box.json("status")["daemon"].get("github") or {}).get("interval_seconds", 0) > 100)
    assert "of 5,000 points left" in box.cli("status").stdout


def test_a_pr_that_awaits_a_review_is_polled_between_the_sweeps_of_all(box, hub, open_pr):
    box.configure(poll_seconds=3.4)
    open_pr("ready").pr.review()
    waiting = open_pr("waiting")
    box.once()
    box.start()
    until(lambda: hub.requests[-1].body["variables"].get("ids") == [waiting.pr.id])
    waiting.pr.thread(MICRO)
    assert waiting.await_marker("EXPECTED_FILES_MICRO_FIX")
