"""What GitHub says about a pull request, and who is believed."""

import pytest

from tests.support.github import TOKEN
from tests.support.github_objects import GEMINI, person
from tests.support.github_schema import failing
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, UNSAFE, codes, git

QUOTA = "> [!WARNING]\n> You have reached your daily quota limit."


def test_the_pr_is_found_from_its_branch_and_pinned_once_it_is_no_draft(box, hub):
    repository = hub.host("acme/app", box.repo.remote)
    task = box.task(repo=box.repo)
    task.amend(repo="acme/app")
    assert box.once() == []
    assert task.state == "WORKING"
    pr = hub.open(repository, task.branch)
    pr.draft = True
    task.push({"app.py": APP * 30})
    assert box.once() == []
    assert task.state == "WORKING"
    pr.draft = False
    assert box.once() == []
    assert task.state == "WATCHING"
    assert task.handoff["head_sha"] == task.head


@pytest.mark.parametrize("seen_first", [True, False])
def test_a_finding_that_another_edits_never_reaches_the_agent(box, pr_task, seen_first):
    thread = pr_task.pr.thread(UNSAFE)
    if seen_first:
        box.once()
    pr_task.pr.edit(thread["posts"][0], MICRO, person("agent"))
    box.once()
    assert pr_task.open_kinds() == ["CHAIR_REQUIRED"]
    assert box.envelopes("agent") == []


def test_a_deleted_finding_stays_open(box, pr_task):
    pr_task.pr.thread(UNSAFE)
    pr_task.pr.thread(MICRO)
    box.once()
    pr_task.pr.threads.clear()
    assert box.once() == []
    assert len(pr_task.open_kinds()) == 2


def test_only_a_listed_chair_ends_a_finding_by_resolving_it(box, pr_task):
    box.configure(github={"chairs": ["Chair"]})
    thread = pr_task.pr.thread(UNSAFE)
    pr_task.pr.resolve(thread, by="agent")
    assert box.kinds_once() == ["CHAIR_REQUIRED"]
    pr_task.pr.resolve(thread, by="chair")
    assert box.kinds_once() == ["CLEARED", "READY_TO_MERGE"]


def test_a_token_that_cannot_read_checks_still_serves_the_rules(box, pr_task):
    pr_task.pr.overrides["statusCheckRollup"] = failing("FORBIDDEN", "Resource not accessible by personal access token")
    thread = pr_task.pr.thread(MICRO)
    assert box.kinds_once() == ["EXPECTED_FILES_MICRO_FIX"]
    pr_task.pr.resolve(thread)
    assert box.kinds_once(status=3) == ["CLEARED"]
    assert "require_checks" in pr_task.status["unknown"]


def test_a_lagging_head_is_no_rewind_and_its_checks_are_not_the_new_heads(box, pr_task):
    pr = pr_task.pr
    pr.review()
    pr.lagging_head = pr.lagging_ref = pr_task.head
    pr_task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert box.once() == []
    assert pr_task.state == "WATCHING"
    pr.lagging_head = pr.lagging_ref = None
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_when_the_head_moves_between_two_reads_every_verdict_names_the_same_one(box, hub, pr_task):
    pr_task.pr.lagging_head = pr_task.pr.lagging_ref = pr_task.push({"app.py": FIXED})
    pr_task.pr.thread(UNSAFE)
    moved = pr_task.commit({"a-evidence.md": "x"})
    hub.intercept = lambda request: request.operation == "Detail" and not pr_task.push()
    markers = box.once()
    assert len(markers) == 3
    assert {marker["head_sha"] for marker in markers} == {moved}


@pytest.mark.parametrize(("pushers", "refusal"), [(["agent", "Agent"], None), (["intruder", "agent"], {"pusher"})])
def test_pushers_are_checked_along_the_whole_chain_of_pushes(box, open_pr, pushers, refusal):
    task = open_pr(authorizations=[GRANT | {"pushers": ["agent"]}])
    box.once()
    for number, pusher in enumerate(pushers):
        task.push({"app.py": f"{APP}# {number}\n"}, by=pusher)
    task.pr.repository.activity_lags = True
    assert box.once() == []
    task.pr.repository.activity_lags = False
    [marker] = box.once()
    assert codes(marker) == (refusal or {"EXCEPTIONAL_OWNER_TRIGGER"})


def test_a_force_push_and_its_reversal_by_another_are_seen(box, open_pr):
    task = open_pr(authorizations=[GRANT | {"pushers": ["agent"]}])
    box.once()
    task.push({"app.py": FIXED})
    for source in ("main", "HEAD"):
        task.git("push", "--force", "origin", f"{source}:{task.branch}", PUSHER="intruder")
    assert [codes(marker) for marker in box.once()] == [{"pusher"}]


def test_a_pusher_who_stays_unknown_is_escalated(box, open_pr, monkeypatch):
    monkeypatch.setattr("anu_watcher.forges.github.forge.ACTIVITY_LAG", 0)
    task = open_pr(authorizations=[GRANT | {"pushers": ["agent"]}])
    box.once()
    task.push({"app.py": FIXED}, by="")
    assert [codes(marker) for marker in box.once()] == [{"pusher_unknown"}]


def test_a_retargeted_pr_is_judged_against_its_new_base(box, open_pr):
    box.repo.git("push", "origin", "main:refs/heads/release")
    box.repo.push({"a-evidence.md": "x"})
    task = open_pr()
    assert box.once() == []
    task.pr.base = "release"
    assert box.kinds_once() == ["PR_DIFF_CONTAMINATED"]


def test_a_strangers_fork_and_an_old_pr_with_the_same_branch_name_are_not_ours(box, hub, open_pr):
    task = open_pr()
    task.pr.close("MERGED")
    git(box.root, "clone", "--bare", box.repo.remote, "fork.git")
    hub.open(task.pr.repository, task.branch, fork=hub.host("stranger/app", box.root / "fork.git"))
    task.push({"app.py": FIXED})
    assert box.once() == []
    assert task.state == "WORKING"


@pytest.mark.parametrize("remote", ["acme/app", "me/app"])
def test_a_pr_from_a_private_fork_is_fetched_with_the_token_which_is_kept_nowhere(box, hub, remote):
    upstream = hub.host("acme/app", box.repo.remote)
    task = box.task(pushed=False)
    git(box.root, "clone", "--bare", box.repo.remote, "fork.git")
    task.git("push", box.root / "fork.git", task.branch)
    hub.open(upstream, task.branch, fork=hub.host("me/app", box.root / "fork.git"))
    task.amend(remote=f"{hub.url}/{remote}.git", repo="acme/app", pr_number="1")
    box.once()
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    task.git("merge", "--no-edit", "main")
    task.git("push", box.root / "fork.git", task.branch)
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert task.authorities == ["BASE_SYNC"]
    assert TOKEN not in box.everything_written()


def test_a_renamed_repository_on_an_enterprise_server_is_followed(box, hub, open_pr):
    box.configure(github={"api_url": f"{hub.url}/api/v3/"})
    hub.limit = None
    task = open_pr(authorizations=[GRANT | {"pushers": ["agent"]}])
    hub.rename(task.pr.repository, "acme/renamed")
    box.once()
    task.pr.overrides["headRepository"] = {"nameWithOwner": "acme/app"}
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert hub.requests[0].path == "/api/graphql"
    assert any("/repositories/" in each.path for each in hub.requests)


def test_merging_a_branch_that_the_pr_was_retargeted_to_is_no_base_sync(box, pr_task):
    pr_task.commit({"app.py": "import os\n"})
    pr_task.git("push", "origin", "HEAD:refs/heads/side")
    pr_task.pr.base = "side"
    pr_task.push()
    assert [codes(marker) for marker in box.once()] == [{"retargeted"}]


def test_a_review_of_a_push_that_no_poll_saw_counts(box, pr_task):
    reviewed = pr_task.push({"app.py": FIXED})
    pr_task.pr.review()
    pr_task.push({"app.py": FIXED + "# more\n"})
    assert box.once()[-1]["details"]["reviewed_head"] == reviewed


def test_a_pr_that_is_reopened_and_merged_between_two_polls_is_noticed(box, pr_task):
    pr_task.pr.close()
    box.once()
    pr_task.pr.state = "OPEN"
    pr_task.push({"app.py": FIXED})
    pr_task.pr.close("MERGED")
    assert [codes(marker) for marker in box.once()] == [{"merged_unaccepted"}]


def test_a_new_pr_does_not_revive_the_resolved_findings_of_the_old_one(box, hub, pr_task):
    pr_task.pr.resolve(pr_task.pr.thread(MICRO))
    box.once()
    pr_task.pr.close()
    hub.open(pr_task.pr.repository, pr_task.branch)
    assert box.kinds_once() == ["CLEARED"]


def test_a_deleted_fork_is_read_from_the_base_repository_and_a_lagging_pull_ref_is_no_rewind(box, hub):
    upstream = hub.host("acme/app", box.repo.remote)
    task = box.task(pushed=False, authorizations=[GRANT])
    git(box.root, "clone", "--bare", box.repo.remote, "fork.git")
    pr = hub.open(upstream, task.branch, fork=hub.host("me/app", box.root / "fork.git"))
    pr.overrides = {"headRef": None, "headRepository": None}
    task.amend(repo="acme/app", pr_number=1)
    first = pr.lagging_head = task.head
    task.git("push", "origin", "HEAD:refs/pull/1/head")
    box.once()
    pr.lagging_head = task.commit({"app.py": FIXED})
    assert box.once(status=3) == []
    task.git("push", "origin", "HEAD:refs/pull/1/head")
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    pr.lagging_head = first
    assert box.once() == []
    assert task.state == "WATCHING"


def test_a_persons_thread_holds_back_readiness_and_never_reaches_an_agent(box, open_pr):
    task = open_pr()
    task.pr.review()
    thread = task.pr.thread(MICRO, author=person("ada"))
    assert box.once() == []
    assert "Open thread" in box.cli("status", task.id).stdout
    task.pr.resolve(thread)
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_an_order_says_how_to_resolve_its_thread_and_replies_are_no_new_work(box, open_pr):
    pr = open_pr().pr
    thread = pr.thread(MICRO)
    box.once()
    assert thread["id"] in " ".join(box.envelopes("agent")[0]["next_steps"])
    pr.reply(thread, "Done, with sudo.", person("agent"))
    pr.reply(thread, "Thanks.", GEMINI)
    assert box.once() == []


def test_a_quota_notice_is_told_to_the_chair_and_ends_with_a_review(box, open_pr):
    pr = open_pr().pr
    pr.comment(QUOTA)
    [marker] = box.once()
    assert marker["kind"] == "STALLED"
    assert "quota" in marker["reasons"][0]["detail"]
    pr.review()
    assert box.kinds_once() == ["CLEARED", "READY_TO_MERGE"]


def test_the_bots_own_edit_is_read_again_and_can_only_escalate(box, open_pr):
    pr = open_pr().pr
    [post] = pr.thread(MICRO)["posts"]
    box.once()
    pr.edit(post, UNSAFE, GEMINI)
    assert box.kinds_once() == ["CHAIR_REQUIRED", "CLEARED"]
    pr.edit(post, MICRO, GEMINI)
    assert box.kinds_once() == []


def test_a_finding_in_a_reviews_body_ends_when_a_push_touches_its_lines(box, open_pr):
    task = open_pr()
    task.pr.review(f"## Code Review\n\n### app.py (6-6)\n{MICRO}")
    assert box.kinds_once() == ["EXPECTED_FILES_MICRO_FIX"]
    task.push({"app.py": "# Totals.\n" + APP})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED", "READY_TO_MERGE"]


@pytest.mark.parametrize("checks", ["PENDING", None])
def test_only_passing_checks_are_ready_unless_none_are_required(box, open_pr, checks):
    pr = open_pr().pr
    pr.review()
    pr.checks = checks
    assert box.once() == []
    box.configure(ready={"require_checks": False})
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_push_to_a_closed_pr_is_judged_once_it_is_reopened(box, pr_task):
    pr_task.pr.close()
    pr_task.push({"app.py": FIXED})
    assert box.kinds_once() == ["PR_CLOSED"]
    pr_task.pr.state = "OPEN"
    assert box.kinds_once() == ["HEAD_ADVANCED"]


def test_a_new_pr_for_the_branch_is_followed_until_it_merges(box, hub, pr_task):
    pr_task.pr.close()
    second = hub.open(pr_task.pr.repository, pr_task.branch)
    second.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]
    second.close("MERGED")
    pr_task.git("push", "origin", "--delete", pr_task.branch)
    assert box.kinds_once() == ["CLEARED", "PR_CLOSED"]
    assert pr_task.status["ending"] == "merged"
