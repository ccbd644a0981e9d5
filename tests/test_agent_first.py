"""The agent gets the first try, and every wait ends with somebody told."""

import subprocess

import pytest

from tests.support.github_objects import CODEX, person
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, UNSAFE, codes, fake_token, gemini, put, statements

BOTH = "LIMIT = 1\nOURS = 1\nTHEIRS = 1\n"


def recipients(box):
    return [envelope["to"] for envelope in box.envelopes()]


def steps(box):
    return "\n".join(box.envelopes("agent")[-1]["next_steps"])


def take_back(box, task):
    [command] = (line.partition("and commit: ")[2] for line in steps(box).splitlines() if "take it back" in line)
    subprocess.run(command, shell=True, cwd=task.folder, check=True)


def test_a_mendable_push_goes_back_with_how_to_take_it_back(box, task):
    task.push({"app.py": APP + statements(50), "it's new.py": "X = 1\n"})
    assert box.kinds_once() == ["HEAD_ADVANCE_UNAUTHORIZED"]
    assert task.state == "FIXING"
    take_back(box, task)
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert recipients(box) == ["agent"]


def test_a_second_refusal_in_a_round_is_one_question_that_names_the_setting_that_would_spare_it(box, task):
    for text in ("One.\n", "Two.\n", "Three.\n"):
        task.push({"CHANGELOG.md": text})
        box.once()
    assert recipients(box) == ["agent", "chair"]
    assert len(box.json("inbox")["items"]) == 1
    assert "always_expected" in box.cli("inbox").stdout


def test_always_expected_files_need_no_handoff_to_list_them(box, task):
    box.configure(findings={"always_expected": ["tests/", "CHANGELOG.md"]})
    task.push({"app.py": FIXED, "CHANGELOG.md": "Fixed.\n", "tests/test_app.py": "def test_it():\n    assert 1\n"})
    assert box.kinds_once() == ["HEAD_ADVANCED"]


def test_a_pushed_secret_is_one_question_with_one_command(box, task):
    task.push({"app.py": f"{APP}TOKEN = '{fake_token()}'\n"})
    box.once()
    [question] = box.json("inbox")["items"]
    box.cli(*question["commands"][0].split()[1:])
    assert task.open_kinds() == []


def test_an_order_stands_alone(box):
    task = box.task(authorizations=[GRANT], title="Sum the items", forbidden_paths=["vault/"])
    task.review(MICRO)
    box.once()
    said = ("Sum the items", str(task.folder), "app.py", "vault", "40 changed lines", "Not allowed")
    commands = ("anu-watcher check --task task-1", "anu-watcher ask task-1", "anu-watcher envelope write")
    assert [words for words in (*said, *commands) if words not in steps(box)] == []


def test_failing_checks_order_a_fix_with_their_output_and_use_a_round(box, pr_task):
    pr_task.pr.check_run("tests", "FAILURE", annotations=[("app.py", 6, "IndexError")])
    [marker] = box.once()
    [check] = marker["details"]["checks"]
    assert check["name"] == "tests"
    assert "IndexError" in check["quoted_output"]
    assert recipients(box) == ["agent"]
    pr_task.push({"app.py": FIXED})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert pr_task.status["rounds_left"] == 2


def test_without_an_authorization_failing_checks_go_to_the_chair_who_can_order_them(box, open_pr):
    task = open_pr(authorizations=[])
    task.pr.checks = "FAILURE"
    [marker] = box.once()
    box.cli("approve", task.id, "--marker", marker["id"][-6:])
    assert recipients(box) == ["chair", "agent"]


def conflicted(box, theirs="LIMIT = 1\nTHEIRS = 1\n"):
    task = box.task(files={"lib.py": "LIMIT = 1\nOURS = 1\n"}, expected_files=["lib.py"], authorizations=[GRANT])
    box.repo.push({"lib.py": theirs, "big.py": statements(200)})
    assert box.kinds_once() == ["MERGE_CONFLICT"]
    subprocess.run(["git", "merge", "main"], cwd=task.folder, capture_output=True)
    return task


def test_a_conflict_orders_a_merge_whose_resolution_is_accepted_in_that_round(box):
    task = conflicted(box, "LIMIT = 1\nTHEIRS = 1\n" + statements(100))
    task.push({"lib.py": BOTH + statements(100)})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert task.status["rounds_left"] == 2


@pytest.mark.parametrize(
    ("resolution", "code"),
    [
        (BOTH + "import shutil\nshutil.rmtree('/data')\n", "critical7"),
        (BOTH + statements(41), "scope"),
        ("LIMIT = 1\n<<<<<<< HEAD\nOURS = 1\n=======\nTHEIRS = 1\n>>>>>>> main\n", "careless"),
    ],
)
def test_what_a_resolution_adds_to_both_parents_is_judged(box, resolution, code):
    task = conflicted(box)
    task.push({"lib.py": resolution})
    box.once()
    assert code in codes(task.markers("HEAD_ADVANCE_UNAUTHORIZED")[0])


def test_two_bots_on_one_head_share_a_round(box, pr_task):
    pr_task.pr.thread(MICRO)
    box.once()
    pr_task.pr.thread("**![P2 Badge](x) Handle the empty list**\n\nIt raises `IndexError`.", author=CODEX)
    box.once()
    assert recipients(box) == ["agent", "agent"]
    assert pr_task.status["rounds_left"] == 2


def test_a_chairs_reply_holds_the_order_and_then_travels_with_it(box, pr_task):
    box.configure(github={"chairs": ["chair"]})
    pr_task.pr.reply(pr_task.pr.thread(MICRO), "Leave it.", person("chair"))
    [marker] = box.once()
    assert codes(marker) == {"chair_replied"}
    box.cli("approve", pr_task.id, "--marker", marker["id"])
    [order] = box.envelopes("agent")
    assert order["markers"][0]["details"]["replies"] == [{"author": "chair", "text": "Leave it."}]


def test_the_agents_reply_is_shown_when_its_order_stays_open(box, pr_task, later):
    thread = pr_task.pr.thread(MICRO)
    box.once()
    pr_task.pr.reply(thread, "False positive.", person("agent"))
    later(minutes=61)
    box.once()
    assert "agent replied: “False positive.”" in box.cli("inbox").stdout


def test_a_persons_thread_reaches_the_chair_who_can_forward_it(box, pr_task, later):
    pr_task.pr.review()
    thread = pr_task.pr.thread("Please handle the empty list.", author=person("ann"))
    box.once()
    later(minutes=61)
    [stalled] = box.once()
    box.cli("approve", pr_task.id, "--marker", stalled["id"])
    assert "empty list" in box.envelopes("agent")[0]["markers"][0]["details"]["quoted_reviewer_text"]
    pr_task.push({"app.py": FIXED})
    pr_task.pr.resolve(thread)
    assert "READY_TO_MERGE" in box.kinds_once()


def test_checks_that_never_finish_reach_the_chair(box, pr_task, later):
    pr_task.pr.review()
    pr_task.pr.checks = "PENDING"
    box.once()
    later(minutes=61)
    assert [codes(marker) for marker in box.once()] == [{"checks_pending"}]


def test_an_agent_that_dies_before_its_pr_reaches_the_chair(box, later):
    box.task(pushed=False)
    box.once()
    later(minutes=61)
    assert [codes(marker) for marker in box.once()] == [{"no_pull"}]


def test_a_push_under_another_branch_name_goes_to_the_agent(box):
    task = box.task(pushed=False, authorizations=[GRANT])
    task.git("push", "origin", "HEAD:refs/heads/another")
    task.callback()
    box.once()
    assert "the task's own branch" in steps(box)


def test_a_dismissed_refusal_reaches_the_chair_again_if_nothing_follows(box, later):
    task = box.task()
    box.once()
    task.push({"other.py": "X = 1\n"})
    box.cli("dismiss", task.id, "--marker", box.once()[0]["id"])
    later(minutes=61)
    assert [codes(marker) for marker in box.once()] == [{"head_not_accepted"}]


def test_reject_sends_a_push_back_with_a_note_and_taking_it_back_needs_no_authorization(box):
    task = box.task()
    box.once()
    task.push({"app.py": FIXED})
    box.cli("reject", task.id, "--marker", box.once()[0]["id"], "--note", "Leave first() alone.")
    assert "The chair says: Leave first() alone." in steps(box)
    take_back(box, task)
    task.push({})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]


def test_a_decision_takes_several_markers_and_is_all_or_nothing(box, task):
    task.review(UNSAFE, UNSAFE + " Twice.")
    first, second = (marker["id"] for marker in box.once())
    box.cli("dismiss", task.id, "--marker", first, "--marker", "nothing", status=2)
    assert len(task.open_kinds()) == 2
    box.cli("dismiss", task.id, "--marker", first, "--marker", second)
    assert task.state == "READY"


def test_the_chair_sees_the_agents_words_and_can_agree(box, task):
    task.review(MICRO)
    [finding] = box.once()
    box.cli("ask", task.id, "--marker", finding["id"], "--why", "The list is never empty.")
    box.once()
    assert "The list is never empty." in box.cli("inbox").stdout
    box.cli(*box.json("inbox")["items"][0]["commands"][0].split()[1:])
    assert task.state == "READY"


def test_asking_authorizes_nothing_and_the_chair_can_give_room_for_one_push(box, task):
    box.cli("ask", task.id, "--why", "It needs a module of its own.")
    [ask] = box.once()
    task.commit({"shared.py": statements(60)})
    box.cli("check", "--worktree", task.folder, status=1)
    box.cli("approve", task.id, "--marker", ask["id"])
    task.push()
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    task.push({"another.py": "X = 1\n"})
    assert box.kinds_once() == ["HEAD_ADVANCE_UNAUTHORIZED"]


def drop_exit(box, order):
    markers = [marker["id"] for marker in order["markers"]]
    note = {"task_id": order["task_id"], "id": order["id"], "kind": "exit", "text": "status 1", "markers": markers}
    put(box.memory / "agent-notes" / f"{order['id']}.json", note)


def test_only_the_exit_from_the_newest_order_counts_and_the_chair_can_send_it_again(box, task):
    for count in (1, 2):
        task.review(*(gemini(f"Slip {number}.") for number in range(count)))
        box.once()
    first, second = box.envelopes("agent")
    drop_exit(box, first)
    assert box.once() == []
    drop_exit(box, second)
    [stalled] = box.once()
    box.cli("approve", task.id, "--marker", stalled["id"])
    assert len(box.envelopes("agent")[-1]["markers"]) == 2
    assert task.state == "FIXING"


def test_a_judged_rebase_keeps_its_review_and_a_judged_amend_is_a_push_like_any_other(box, task):
    box.configure(head_advance={"rewrites": "judge"})
    task.review()
    box.once()
    box.repo.push({"lib.py": statements(100)})
    task.git("rebase", "main")
    task.push()
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED", "READY_TO_MERGE"]
    task.commit({"other.py": "X = 1\n"})
    task.git("reset", "--soft", "main")
    task.push({})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCE_UNAUTHORIZED", "NO_LONGER_READY"]


def test_a_rebase_says_which_setting_would_have_spared_the_question(box, task):
    task.git("commit", "--amend", "--message=Reworded")
    task.push()
    box.once()
    assert 'rewrites = "judge"' in box.cli("inbox").stdout


def test_new_work_pushes_freely_until_it_finishes_and_then_needs_a_review(box, task):
    task.review()
    box.once()
    box.cli("track", task.folder, "--task", "task-1+1", "--expected", "more.py", "--new-work")
    follow_up = task.as_task("task-1+1")
    task.push({"more.py": statements(300)})
    assert box.kinds_once() == ["CLEARED"]
    follow_up.callback()
    box.once()
    assert follow_up.authorities == ["NEW_WORK"]
    assert follow_up.unmet == {"reviewed"}


def test_an_agent_that_keeps_leaking_ends_up_with_the_chair(box, task):
    for number in range(4):
        task.push({f"{number}-evidence.md": "x"})
        box.once()
    assert recipients(box) == ["agent", "agent", "agent", "chair"]


def test_a_second_opinion_can_stop_a_push_and_is_asked_once(box, task):
    answer = """echo >> "$0.asked"; echo '{"classification": "CHAIR_REQUIRED", "reason": "rounding"}'"""
    box.configure(findings={"second_opinion": [box.script("opinion", answer)]})
    task.push({"app.py": FIXED})
    assert [codes(marker) for marker in box.once()] == [{"second_opinion"}]
    box.cli("recheck")
    assert (box.root / "opinion.asked").read_text() == "\n"


PADDING = statements(10)
GUARDED = "def wipe(user):\n    require_admin(user)\n    return run(user)\n"
UNGUARDED = "def wipe(user):\n    return run(user)\n"
EXPORT = "def export(rows):\n    return rows\n"


def conflicted_at_the_top(box, old, ours, theirs):
    """The rest of the file, which ends as given, merges cleanly."""
    box.repo.push({"lib.py": f"LIMIT = 1\n{PADDING}{old}"})
    task = box.task(files={"lib.py": f"LIMIT = 2\n{PADDING}{ours}"}, expected_files=["lib.py"], authorizations=[GRANT])
    box.repo.push({"lib.py": f"LIMIT = 3\n{PADDING}{theirs}"})
    assert box.kinds_once() == ["MERGE_CONFLICT"]
    subprocess.run(["git", "merge", "main"], cwd=task.folder, capture_output=True)
    return task


@pytest.mark.parametrize(
    ("old", "ours", "theirs", "code"),
    [
        (UNGUARDED, GUARDED, UNGUARDED, "critical7"),
        (UNGUARDED, UNGUARDED, GUARDED, "critical7"),
        ("", "", EXPORT, "contract"),
        ("", "", statements(100).replace(" = ", "_ = "), "scope"),
    ],
    ids=["the PR's guard", "the base's guard", "the base's function", "the base's lines"],
)
def test_what_a_resolution_drops_is_judged(box, old, ours, theirs, code):
    task = conflicted_at_the_top(box, old, ours, theirs)
    task.push({"lib.py": f"LIMIT = 2\n{PADDING}{old}"})
    box.once()
    assert code in codes(task.markers("HEAD_ADVANCE_UNAUTHORIZED")[0])


def test_taking_back_a_resolution_keeps_what_the_base_brought(box):
    task = conflicted_at_the_top(box, "", "", EXPORT)
    task.push({"lib.py": f"LIMIT = 2\n{PADDING}{EXPORT}{statements(50)}"})
    box.once()
    assert not any("restore" in step for step in box.envelopes("agent")[-1]["next_steps"])


def test_check_knows_what_the_chair_has_let_stand(box):
    task = box.task(files={"app.py": APP, "lib.py": "LIMIT = 2\n"}, authorizations=[GRANT])
    [marker] = box.once()
    box.cli("approve", task.id, "--marker", marker["id"])
    task.commit({"app.py": FIXED})
    assert "would be accepted" in box.cli("check", "--task", task.id, "--worktree", task.folder).stdout


def test_a_finish_that_the_chair_accepts_as_it_is_reaches_the_collector(box, task):
    task.callback(finish_task_cwd=str(box.root))
    [marker] = box.once()
    box.cli("dismiss", task.id, "--marker", marker["id"])
    assert [marker["kind"] for marker in box.envelopes("collector")[-1]["markers"]] == ["CALLBACK_ACCEPTED"]


def test_more_room_that_was_granted_outlives_the_next_order(box, pr_task):
    pr_task.pr.thread(MICRO)
    box.once()
    box.cli("ask", pr_task.id, "--why", "I need lib.py too")
    [question] = box.once()
    box.cli("approve", pr_task.id, "--marker", question["id"])
    pr_task.pr.check_run("tests", "FAILURE")
    box.once()
    pr_task.push({"app.py": FIXED, "lib.py": "LIMIT = 2\n"})
    assert "HEAD_ADVANCED" in box.kinds_once()


def test_a_push_that_is_sent_back_carries_its_finding_which_stays_open(box, task):
    task.review(MICRO)
    box.once()
    task.push({"app.py": FIXED + statements(41)})
    task.review({"resolved": True})
    box.once()
    kinds = [marker["kind"] for marker in box.envelopes("agent")[-1]["markers"]]
    assert kinds == ["HEAD_ADVANCE_UNAUTHORIZED", "EXPECTED_FILES_MICRO_FIX"]
    task.push({"app.py": APP})
    box.once()
    assert task.state == "FIXING"


def test_only_the_files_at_fault_are_to_be_taken_back(box, task):
    box.once()
    task.push({"app.py": FIXED, "lib.py": "LIMIT = 2\n"})
    [refusal] = box.once()
    assert refusal["details"]["take_back"] == ["lib.py"]


def test_ready_names_a_conflict_in_which_the_bases_side_was_dropped(box):
    task = conflicted_at_the_top(box, "", "", "")
    task.push({"lib.py": f"LIMIT = 2\n{PADDING}"})
    task.review()
    [dropped] = box.once()[-1]["details"]["sensitive_places"]
    assert dropped == "lib.py (the base's side of a conflict was dropped)"
