"""Ready is proved: each of these once looked ready, and is not."""

import os
import random

import pytest

from tests.support.github_bots import coderabbit_finding, coderabbit_outside_diff, codex_clean, codex_summary
from tests.support.github_objects import CODERABBIT, CODEX, GEMINI, person
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, codes, fake_password, gemini, put, statements

HIGH = gemini("An empty list raises `IndexError` here.", "high")


def test_status_shows_each_proof_as_met_or_unmet(box, task):
    shown = box.cli("status", task.id).stdout
    assert "✗ unmet  reviewed: waiting for a review" in shown
    assert shown.count("✓ met") == 7
    assert "Waiting for a review: the reviewer has 59m left" in shown


def test_high_findings_that_are_resolved_with_no_push_make_one_question(box, pr_task):
    threads = [pr_task.pr.thread(body) for body in (HIGH, HIGH + " Twice.", MICRO)]
    box.once()
    for thread in threads:
        pr_task.pr.resolve(thread)
    box.once()
    [question] = box.envelopes("chair")
    assert question["markers"][0]["summary"] == "2 HIGH findings resolved without a fix"
    box.cli("dismiss", pr_task.id, "--marker", question["markers"][0]["id"])
    assert pr_task.markers("READY_TO_MERGE")[0]["details"]["resolved_unfixed"] == ["app.py:6"]


def test_approving_an_unfixed_finding_orders_it_again_until_a_push_comes(box, pr_task):
    pr_task.pr.resolve(pr_task.pr.thread(HIGH))
    [marker] = box.once()
    box.cli("approve", pr_task.id, "--marker", marker["id"])
    assert pr_task.state == "FIXING"
    pr_task.push({"app.py": FIXED})
    assert "READY_TO_MERGE" in box.kinds_once()


def test_a_high_finding_that_its_reviewer_resolves_is_over(box, pr_task):
    pr_task.pr.resolve(pr_task.pr.thread(HIGH), by=GEMINI)
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_base_sync_that_changes_the_file_is_no_fix(box):
    box.repo.push({"app.py": statements_around(APP)})
    task = box.task(files={"app.py": statements_around(FIXED)}, authorizations=[GRANT])
    task.review(HIGH)
    box.once()
    box.repo.push({"app.py": statements_around(APP) + "LAST = 1\n"})
    task.sync_with_base()
    task.review({"body": HIGH, "resolved": True})
    assert "CHAIR_REQUIRED" in box.kinds_once()


def statements_around(text):
    return text + "\n\nA = 1\nB = 2\nC = 3\nD = 4\n"


def test_a_fix_that_is_never_pushed_goes_to_the_agent_and_then_the_chair(box, task):
    task.review()
    task.commit({"app.py": FIXED})
    task.callback()
    assert box.kinds_once() == ["CALLBACK_ACCEPTED", "WORK_NOT_PUSHED"]
    assert task.state == "FIXING"
    task.callback("again")
    box.once()
    assert task.state == "NEEDS_CHAIR"
    task.push()
    assert "READY_TO_MERGE" in box.kinds_once()


def test_a_fix_that_is_pushed_after_the_merge_goes_to_the_agent_and_then_the_chair(box, pr_task, later):
    pr_task.pr.close("MERGED")
    box.once()
    pr_task.push({"app.py": FIXED})
    pr_task.callback()
    box.once()
    assert "merged without your commit" in " ".join(box.envelopes("agent")[0]["next_steps"])
    later(minutes=61)
    assert box.kinds_once() == ["STALLED"]
    assert "1 task for you" in box.cli("status").stdout


def test_a_base_that_moves_into_conflict_ends_readiness_in_plain_git(box, task):
    task.review()
    box.once()
    box.repo.push({"app.py": "x = 1\n"})
    assert box.kinds_once() == ["CLEARED", "MERGE_CONFLICT"]


def test_a_base_that_moves_into_conflict_ends_readiness_on_github(box, pr_task):
    pr_task.pr.review()
    box.start()
    pr_task.await_marker("READY_TO_MERGE")
    box.repo.push({"app.py": "x = 1\n"})
    pr_task.await_marker("MERGE_CONFLICT")
    assert pr_task.unmet == {"mergeable"}


def test_a_pass_that_asks_for_a_new_review_waits_for_it(box, pr_task):
    box.configure(github={"request_review": True})
    pr_task.pr.review()
    pr_task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_reviewer_of_each_push_need_not_review_a_base_sync(box, pr_task):
    pr_task.pr.review("**Actionable comments posted: 0**", CODERABBIT)
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    pr_task.sync_with_base()
    assert box.kinds_once() == ["HEAD_ADVANCED", "READY_TO_MERGE"]


def test_the_chair_can_stop_waiting_for_a_new_review_and_is_told_how_many_fixes_it_missed(box, pr_task, later):
    pr_task.pr.review("**Actionable comments posted: 0**", CODERABBIT)
    pr_task.push({"app.py": FIXED})
    box.once()
    later(minutes=61)
    [stalled] = box.once()
    box.cli("dismiss", pr_task.id, "--marker", stalled["id"])
    assert "1 fix came after it" in pr_task.markers("READY_TO_MERGE")[0]["reasons"][0]["detail"]


@pytest.mark.parametrize("outcome", ["success", "failure"])
def test_a_follow_up_that_has_done_nothing_is_not_ready(box, task, outcome):
    task.review()
    task.callback(outcome=outcome)
    box.once()
    follow_up = task.follow_up("task-1+1")
    box.once()
    assert follow_up.unmet == {"delivered"}
    follow_up.callback()
    assert "READY_TO_MERGE" in box.kinds_once()


def test_a_stacked_task_in_plain_git_waits_for_its_parent(box, task):
    child = box.task("task-2", {"more.py": "X = 1\n"}, start=task.branch, expected_files=["more.py"])
    child.amend(base_branch=task.branch)
    child.review()
    box.once()
    assert child.status["waiting_for"] == ["its parent, task-1, to be merged"]
    task.merge()
    assert box.kinds_once() == ["PR_CLOSED", "READY_TO_MERGE"]


def test_a_pr_that_is_reverted_to_an_empty_diff_is_not_ready_and_says_why(box, task):
    task.review()
    box.cli("approve", task.id, "--head", task.push({"app.py": None}))
    assert task.status["waiting_for"] == ["a change: the PR's diff is empty"]


def test_changing_the_mode_of_an_old_findings_file_reviews_nothing(box, task):
    task.review()
    box.once()
    task.git("commit", "--amend", "--message=Reworded")
    box.cli("approve", task.id, "--head", task.push())
    task.findings_file.chmod(0o600)
    box.once()
    assert task.unmet == {"reviewed"}


def test_a_findings_file_that_is_first_read_after_a_later_push_does_not_cover_it(box):
    task = box.task()
    task.review()
    os.utime(task.findings_file, (1, 1))
    box.once()
    assert task.unmet == {"reviewed"}


def test_a_findings_file_covers_the_head_that_it_names(box, task):
    put(task.findings_file, {"head_sha": box.repo.head, "findings": []})
    assert box.once() == []
    put(task.findings_file, {"head_sha": task.head[:10], "findings": []})
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_deleting_the_bases_documents_is_outside_the_task(box):
    box.repo.push({"pricing-plans.json": "{}\n", "DECISIONS.md": "Why.\n"})
    box.task(files={"app.py": APP, "pricing-plans.json": None, "DECISIONS.md": None}).review()
    [marker] = box.once()
    assert marker["details"]["paths"] == ["DECISIONS.md", "pricing-plans.json"]


def test_a_cleanup_that_also_removes_the_bases_reports_is_no_hygiene(box):
    box.repo.push({"memory/reports/old.md": "Kept.\n"})
    task = box.task(files={"app.py": APP, "memory/reports/new.md": "Leaked.\n"}, authorizations=[GRANT])
    box.once()
    task.git("rm", "-r", "memory")
    task.push({})
    box.once()
    assert "outside_expected_files" in codes(task.markers("HEAD_ADVANCE_UNAUTHORIZED")[0])


def all_that_is_said(box, task):
    return box.everything_written() + "".join(
        box.cli(*words).stdout for words in (["inbox"], ["explain", task.id, "--json"], ["status", "--json"])
    )


def test_a_found_value_is_masked_where_a_reviewer_quotes_it_even_after_a_force_push(box, open_pr):
    task = open_pr(files={"app.py": APP, "db.yml": f"password: {fake_password()}\n"}, expected_files=["*"])
    task.pr.title = f"Use {fake_password()}"
    task.pr.reply(task.pr.thread(gemini(f"The value `{fake_password()}` must go.")), fake_password(), person("ann"))
    box.once()
    task.git("reset", "--hard", "main")
    task.push({"app.py": APP})
    task.pr.thread(gemini(f"Was {fake_password()} rotated?"))
    box.once()
    assert fake_password() not in all_that_is_said(box, task)


def test_a_value_that_is_found_after_a_reviewer_quoted_it_leaves_the_database(box, pr_task):
    pr_task.pr.thread(gemini(f"Where does {fake_password()} come from?"))
    box.once()
    for file in (*box.memory.glob("events/*"), *box.memory.glob("envelopes/*")):
        file.unlink()  # as their readers do; a marker never changes
    pr_task.push({"db.yml": f"password: {fake_password()}\n"})
    box.once()
    assert fake_password() not in all_that_is_said(box, pr_task)


def spoilers(box, task):
    """Each takes one piece of evidence away from a ready PR, as (object, attribute, value)."""
    pr = task.pr
    review = pr.reviews[0]
    return [
        (pr, "draft", True),
        (pr, "checks", None),
        (pr, "checks", "PENDING"),
        (pr, "checks", "FAILURE"),
        (pr, "reviews", []),
        (pr, "reviews", [review | {"author": person("gemini-code-assist")}]),
        (pr, "reviews", [review | {"commit": None}]),
        (pr, "reviews", [review | {"commit": {"oid": box.repo.head}}]),
        (pr, "reviews", [review | {"state": "DISMISSED"}]),
        (pr, "reviews", [review | {"editor": person("agent"), "lastEditedAt": "2027-01-02T09:00:00Z"}]),
        (pr, "reviews", [review, review | {"id": "R", "author": person("ann"), "state": "CHANGES_REQUESTED"}]),
        (pr, "overrides", {"reviews": None}),
        (pr, "overrides", {"statusCheckRollup": None}),
        (pr, "base", "no-such-branch"),
        (pr.repository, "required_checks", ["build"]),
        *((file, "content", None) for file in (task.folder / ".git", box.memory / "reports/r.md")),
        *((file, "content", b"[") for file in (task.file, task.findings_file, box.memory / "callbacks/task-1.z.json")),
    ]


def spoil(target, attribute, value):
    """Returns the arguments that undo it."""
    if attribute != "content":
        undo = (target, attribute, getattr(target, attribute))
        setattr(target, attribute, value)
        return undo
    undo = (target, attribute, target.read_bytes() if target.exists() else None)
    if value is None:
        target.unlink()
    else:
        put(target, value)
        os.utime(target, (2e9, 2e9))  # newer than any callback, and not being written just now
    return undo


def test_taking_any_one_piece_of_evidence_from_a_ready_pr_ends_its_readiness(box, pr_task):
    box.configure(poll_seconds=10)
    pr_task.pr.review()
    put(box.memory / "reports/r.md", b"done")
    pr_task.callback(report_path=str(box.memory / "reports/r.md"))
    pieces = spoilers(box, pr_task)
    random.Random(10).shuffle(pieces)
    for piece in pieces:
        box.cli("recheck", status=None)
        assert pr_task.state == "READY"
        undo = spoil(*piece)
        box.cli("recheck", status=None)
        assert pr_task.state != "READY", piece
        spoil(*undo)
        pr_task.findings_file.unlink(missing_ok=True)


EMPTY_LIST = gemini("An empty list raises `IndexError` here.", "high")


def test_an_approved_finding_is_not_fixed_by_leaving_its_file(box, task):
    task.review(gemini("This builds the query by hand, which allows SQL injection.", "critical"))
    [marker] = box.once()
    box.cli("approve", task.id, "--marker", marker["id"])
    task.review()
    box.once()
    assert task.state == "FIXING"


def test_a_fix_that_was_reverted_is_no_fix(box, pr_task):
    thread = pr_task.pr.thread(EMPTY_LIST)
    box.once()
    pr_task.push({"app.py": FIXED})
    box.once()
    pr_task.push({"app.py": APP})
    pr_task.pr.resolve(thread)
    box.once()
    assert codes(pr_task.markers("CHAIR_REQUIRED")[0]) == {"not_fixed"}


@pytest.mark.parametrize("handoff", [{}, {"base_branch": "main"}])
def test_a_pr_that_is_pointed_at_another_base_is_not_ready(box, open_pr, handoff):
    task = open_pr(**handoff)
    box.once()
    box.repo.git("push", "-q", "origin", "main:refs/heads/release")
    task.pr.base = "release"
    task.pr.review()
    [stalled] = box.once()
    assert stalled["summary"] == "the PR would merge into release, not main"


def test_checks_that_run_again_do_not_announce_a_head_twice(box, pr_task):
    pr_task.pr.review()
    for checks in ("SUCCESS", "PENDING", "SUCCESS"):
        pr_task.pr.checks = checks
        box.once()
    assert pr_task.state == "READY"
    assert len(box.envelopes("chair")) == 1


def test_ready_is_taken_back_when_a_later_finding_goes_to_the_agent(box, pr_task):
    is_up = box.root / "is-up"
    heard = box.root / "heard"
    box.configure(hooks=[{"to": "chair", "command": [box.script("hook", f"test -e {is_up} && cat >> {heard}")]}])
    pr_task.pr.review()
    box.once(None)
    pr_task.pr.thread(EMPTY_LIST)
    box.once(None)
    is_up.touch()
    box.cli("recheck", status=None)
    box.once(None)
    assert "NO_LONGER_READY" in heard.read_text()
    assert "READY_TO_MERGE" not in heard.read_text()


@pytest.mark.parametrize(("resolver", "is_named"), [("agent", True), ("ann", False)])
def test_ready_names_a_persons_thread_that_somebody_else_resolved(box, pr_task, resolver, is_named):
    pr_task.pr.review()
    thread = pr_task.pr.thread("This loses customer data.", author=person("ann"))
    pr_task.pr.resolve(thread, by=resolver)
    [ready] = box.once()
    assert ("resolved_by_another" in codes(ready)) == is_named


def test_removing_a_findings_file_ends_none_of_its_findings(box, task):
    task.review(MICRO)
    box.once()
    task.findings_file.unlink()
    assert box.kinds_once() == []


def test_a_clean_review_after_ticked_off_findings_covers_a_rewritten_head(box, task):
    task.review({"resolved": True})
    box.once()
    task.git("commit", "--amend", "--quiet", "--message", "reworded")
    task.push()
    box.cli("approve", task.id, "--head", task.head)
    task.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_ready_is_taken_back_when_a_later_push_is_sent_back(box, task):
    task.review()
    box.once()
    task.push({"lib.py": "LIMIT = 2\n"})
    assert "NO_LONGER_READY" in box.kinds_once()


def test_an_earlier_tasks_file_is_read_again_when_it_changes(box, task):
    task.review(MICRO)
    box.once()
    task.push({"app.py": FIXED})
    task.review({"resolved": True})
    task.as_task(f"{task.id}+1").hand_off()
    box.once()
    task.review({"resolved": True}, {"id": "f2", "severity": "critical"})
    assert "CHAIR_REQUIRED" in box.kinds_once()


def test_a_reviewers_word_on_a_fix_that_was_refused_ends_nothing(box, pr_task):
    thread = pr_task.pr.thread(EMPTY_LIST)
    box.once()
    pr_task.push({"app.py": FIXED + statements(41)})
    pr_task.pr.resolve(thread, by=GEMINI)
    box.once()
    pr_task.push({"app.py": APP})
    box.once()
    assert pr_task.state == "FIXING"


def test_ready_is_taken_back_after_a_harmless_wait_too(box, pr_task):
    pr_task.pr.review()
    box.once()
    pr_task.pr.thread("Why this name?", author=person("ann"))
    box.once()
    pr_task.pr.thread(EMPTY_LIST)
    assert "NO_LONGER_READY" in box.kinds_once()


def test_ready_names_a_program_whose_syntax_could_not_be_checked(box):
    task = box.task(files={"App.kt": "val rows = 1\n"}, expected_files=["App.kt"], authorizations=[GRANT])
    task.review()
    box.once()
    task.push({"App.kt": "val rows = 2\n"})
    assert box.once()[-1]["details"]["sensitive_places"] == ["App.kt (its syntax was not checked)"]


SPOILT_WORK = {
    "a finding": lambda task: task.pr.thread(MICRO),
    "a person's thread": lambda task: task.pr.thread("Why?", author=person("ann")),
    "a secret": lambda task: task.push({"app.py": f"{APP}password = '{fake_password()}'\n"}),
    "a stray file": lambda task: task.push({"lib.py": "LIMIT = 2\n"}),
    "an artifact": lambda task: task.push({"fix-evidence.md": "x"}),
    "an empty diff": lambda task: task.push({"app.py": None}),
    "a conflict": lambda task: task.repo.push({"app.py": "THEIRS = 1\n"}),
    "an unpushed finish": lambda task: task.callback(git_head=task.commit({"app.py": FIXED})),
    "a failed finish": lambda task: task.callback(outcome="failure"),
    "an idle follow-up": lambda task: task.as_task(f"{task.id}+1").hand_off(),
}


@pytest.mark.parametrize("spoil_work", SPOILT_WORK.values(), ids=SPOILT_WORK)
def test_spoiling_the_work_of_a_ready_pr_ends_its_readiness(box, pr_task, spoil_work):
    pr_task.pr.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]
    spoil_work(pr_task)
    box.once()
    assert pr_task.state != "READY"


def test_a_clean_code_review_is_not_enough_while_the_security_review_runs(box, pr_task):
    pr = pr_task.pr
    summary = pr.comment(codex_summary(pr.head, security="running"), CODEX)
    pr.comment(codex_clean(pr.head), CODEX)
    assert box.kinds_once() == []
    pr.edit(summary, codex_summary(pr.head), CODEX)
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_finding_outside_the_diff_is_not_its_namesake_on_other_lines(box, pr_task):
    outside = coderabbit_outside_diff(coderabbit_finding("Major"), severity="Major")
    review = pr_task.pr.review(f"**Actionable comments posted: 1**\n\n{outside}", CODERABBIT)
    pr_task.pr.thread(coderabbit_finding("Major"), line=2, author=CODERABBIT, review=review)
    assert box.kinds_once() == ["EXPECTED_FILES_MICRO_FIX"] * 2
