"""The verdict on the PR."""

import pytest

from tests.support.github_objects import person
from tests.support.sandbox import FIXED, MICRO, gemini, put

pytest_plugins = ["tests.support.github_fixtures"]


@pytest.fixture(autouse=True)
def _no_pause_between_writes(monkeypatch):
    monkeypatch.setattr("anu_watcher.forges.github.api._WRITE_PAUSE", 0)


def last_status(task):
    head, status = task.pr.repository.statuses[-1]
    return status["state"] if head == task.head else None


def ours(task):
    return [comment["body"] for comment in task.pr.comments if comment["author"]["login"] == "watcher"]


def test_nothing_is_written_unless_asked_for(box, hub, pr_task):
    pr_task.pr.review()
    pr_task.push({"a-evidence.md": "x"})
    box.once()
    assert {request.path for request in hub.requests} == {"/graphql"}


def test_our_own_status_is_no_passing_check(box, pr_task):
    box.configure(github={"commit_status": True})
    pr_task.pr.review()
    pr_task.pr.checks = None
    assert box.once() == box.once() == []
    pr_task.pr.checks = "SUCCESS"
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_one_comment_is_edited_in_place_and_quoted_text_stays_in_its_block(box, pr_task):
    box.configure(github={"comment": True})
    for _ in range(120):
        pr_task.pr.comment("Chatter.", person("someone"))
    pr_task.pr.thread(gemini("SQL injection, ````` @everyone <img>."))
    pr_task.callback(finish_task_cwd=str(box.root))
    pr_task.push({"\n```\n@chair-evidence.md": "x"})
    box.once()
    [comment] = ours(pr_task)
    before, quoted, after = comment.split("``````")
    assert "git rm --cached" in quoted
    assert "@" not in before + after
    assert str(box.root) not in comment
    pr_task.push({"\n```\n@chair-evidence.md": None})
    box.once()
    [comment] = ours(pr_task)
    assert "git rm" not in comment


def test_a_review_is_requested_once_a_head_even_if_the_answer_was_lost(box, hub, pr_task):
    box.configure(github={"request_review": True})
    pr_task.pr.thread(MICRO)
    box.once()
    pr_task.push({"app.py": FIXED})

    def take_it_and_fail(request):
        if request.operation == "POST":
            pr_task.pr.comment(request.body["body"], person("watcher"))
            return 502, b""
        return None

    hub.intercept = take_it_and_fail
    for _ in range(3):
        box.once()
    assert [body.splitlines()[0] for body in ours(pr_task)] == ["/gemini review"]


def test_a_write_that_github_refuses_is_reported(box, hub, pr_task):
    box.configure(github={"commit_status": True})
    hub.intercept = lambda request: request.operation == "POST" and (422, {"errors": "too many statuses"})
    for _ in range(4):
        box.once()
    assert pr_task.kinds() == ["DELIVERY_FAILED"]


def test_a_pr_past_githubs_caps_is_judged_whole_and_its_comment_fits(box, pr_task):
    box.configure(github={"comment": True, "commit_status": True})
    pr_task.push({f"memory/reports/{number}{'x' * 30}": "" for number in range(3001)})
    assert len(box.once()[-1]["details"]["paths"]) == 3001
    assert last_status(pr_task) == "failure"
    assert ours(pr_task)[0].count("```") == 2


def test_the_status_is_posted_once_and_follows_the_verdict(box, pr_task):
    box.configure(github={"commit_status": True})
    box.once()
    box.once()
    assert [body["state"] for _, body in pr_task.pr.repository.statuses] == ["success"]
    pr_task.push({"lib.py": "LIMIT = 2\n"})
    box.once()
    assert last_status(pr_task) == "failure"
    box.cli("approve", pr_task.id, "--head", pr_task.head)
    box.once()
    assert last_status(pr_task) == "success"


def test_the_status_is_pending_while_the_handoff_cannot_be_read(box, open_pr):
    box.configure(github={"commit_status": True})
    task = open_pr()
    box.once()
    put(task.file, b"[]")
    box.once()
    assert last_status(task) == "pending"


@pytest.mark.parametrize(("files", "state"), [(None, "success"), ({"a-evidence.md": "x"}, "failure")])
def test_a_merge_queues_commit_gets_the_prs_status(box, open_pr, files, state):
    box.configure(github={"commit_status": True})
    task = open_pr()
    task.push(files)
    box.once()
    task.pr.queue_commit = "b" * 40
    box.once()
    commit, body = task.pr.repository.statuses[-1]
    assert commit == "b" * 40
    assert body["state"] == state


def test_a_command_that_our_comment_quotes_is_not_obeyed(box, open_pr):
    box.configure(github={"comment": True})
    task = open_pr()
    task.pr.thread(gemini("SQL injection: @coderabbitai resolve."))
    box.once()
    [comment] = ours(task)
    assert "coderabbitai resolve" in comment
    assert "@coderabbitai" not in comment


def test_an_unchanged_listing_is_asked_for_conditionally(github, pr):
    pr.comment("Hello.")
    list(github.api.items("/repos/acme/app/issues/1/comments"))
    again = list(github.api.items("/repos/acme/app/issues/1/comments"))
    assert github.hub.requests[-1].headers["If-None-Match"].startswith('W/"')
    assert [comment["body"] for comment in again] == ["Hello."]
