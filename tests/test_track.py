"""`track`, `track --all` and `untrack`."""

import json

import pytest

from anu_watcher.model.paths import matching
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, UNSAFE, put, until

SITE_KEYS = {"target_worktree": "worktree", "branch": "head_branch", "head_sha": "commit"}


def untracked_task(box, *args, **options):
    task = box.task(*args, **options)
    task.file.unlink()
    return task


def handoff_names(box):
    return sorted(file.name for file in (box.memory / "handoffs").glob("*.json"))


def test_track_writes_a_title_and_new_work(box):
    task = untracked_task(box)
    box.cli("track", task.folder, "--task", task.id, "--expected", "app.py", "--title", "빈 목록", "--new-work")
    assert task.handoff["title"] == "빈 목록"
    assert task.handoff["new_work"] is True


def test_a_task_lives_under_the_sites_names_from_track_to_its_first_fix(box):
    box.configure(handoff={"keys": SITE_KEYS | {"authorizations": "grants"}, "own_keys": ["authorization"]})
    task = untracked_task(box)
    box.cli("track", task.folder, "--task", task.id, "--expected", "app.py")
    task.amend(authorization="ticket-7")
    task.review(MICRO)
    box.cli("authorize", task.id)
    head = task.push({"app.py": FIXED})
    assert "HEAD_ADVANCED" in box.kinds_once()
    assert task.handoff["commit"] == head
    assert task.handoff["head_branch"] == task.branch
    assert not task.handoff.keys() & {*SITE_KEYS, "authorizations"}


def test_track_all_previews_and_writes_nothing(box):
    untracked_task(box)
    said = box.cli("track", "--all", box.repo.folder).stdout
    assert "task-1  work/task-1  app.py" in said
    assert "Add --yes to track 1 task." in said
    assert handoff_names(box) == []


def test_an_adopted_task_expects_what_it_has_pushed_and_nothing_else(box):
    task = untracked_task(box, files={"app.py": APP, "lib.py": None})
    task.commit({"unpushed.py": "x = 1\n"})
    box.repo.push({"later.py": "x = 1\n"})
    box.cli("track", "--all", task.folder, "--yes", "--rounds", "2")
    assert task.handoff["expected_files"] == ["app.py", "lib.py"]
    assert task.handoff["authorizations"][0]["max_rounds"] == 2


def test_adoption_does_not_excuse_a_work_artifact(box):
    untracked_task(box, files={"app.py": APP, "plan.md": "First, then.\n"})
    box.cli("track", "--all", box.repo.folder, "--yes")
    assert box.kinds_once() == ["PR_DIFF_CONTAMINATED"]


def test_a_file_named_like_a_glob_widens_nothing(box):
    names = ["*", "a{b,c}", "app/[id]/x.tsx", "t[0-9]", "why?"]
    untracked_task(box, files=dict.fromkeys(names, "x\n"))
    expected = box.json("track", "--all", box.repo.folder)["tasks"][0]["expected_files"]
    assert [name for name in names if not matching(expected, name)] == []
    assert [name for name in ("lib.py", "ab", "app/i/x.tsx", "t1", "whys") if matching(expected, name)] == []


def test_track_all_says_why_it_skips_a_worktree(box):
    box.task("tracked")
    box.task("dropped")
    box.cli("untrack", "dropped")
    untracked_task(box, "unpushed", pushed=False)
    untracked_task(box, "detached").git("checkout", "--quiet", "--detach")
    untracked_task(box, "moved").folder.rename(box.root / "elsewhere")
    untracked_task(box, "merged").merge()
    outcome = box.json("track", "--all", box.repo.folder, "--yes")
    assert outcome["tasks"] == []
    assert {each["worktree"].rpartition("/")[2]: each["reason"] for each in outcome["skipped"]} == {
        "app": "is on the base branch",
        "tracked": "is tracked already, as tracked",
        "dropped": "was untracked; `anu-watcher untrack --undo dropped` brings it back",
        "unpushed": "has not pushed work/unpushed",
        "detached": "is on no branch",
        "moved": "is not checked out",
        "merged": "has pushed nothing that the base lacks",
    }


def test_a_reused_folder_does_not_inherit_the_id_of_its_last_task(box, task):
    task.file.unlink()
    task.git("checkout", "--quiet", "-b", "fix/next")
    task.branch = "fix/next"
    task.push({"lib.py": "LIMIT = 2\n"})
    assert box.json("track", "--all", task.folder)["tasks"][0]["task_id"] == "fix-next"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--task", "t"], "Give --task and --expected"),
        (["--all", "--task", "t"], "--all goes only with"),
        (["--all", "--yes", "--repo", "app"], "repo: should be owner/name"),
        (["--all", "--base", "release"], "has no origin/release"),
    ],
)
def test_track_refuses_bad_options_before_it_writes(box, words, said):
    task = untracked_task(box)
    assert said in box.cli("track", task.folder, *words, status=2).stderr
    assert handoff_names(box) == []


def test_untrack_ends_the_watch_on_a_whole_chain_and_no_other(box, task):
    task.follow_up("task-1+1")
    box.task("task-2")
    box.once()
    assert box.json("untrack", "task-1+1")["untracked"][0]["tasks"] == ["task-1", "task-1+1"]
    task.push({"other.py": "x = 1\n"})
    assert box.kinds_once() == []
    assert [each["task_id"] for each in box.json("status")["tasks"]] == ["task-2"]


def test_undo_brings_back_the_dispatchers_files_as_they_were(box):
    first = box.task(mine={"b": 1, "a": 2})
    last = first.follow_up("task-1+1")
    first.file.chmod(0o640)
    before = [(file.read_bytes(), file.stat().st_mode) for file in (first.file, last.file)]
    box.cli("untrack", "task-1")
    box.cli("untrack", "--undo", "task-1+1")
    assert [(file.read_bytes(), file.stat().st_mode) for file in (first.file, last.file)] == before


def test_a_push_made_while_untracked_is_judged_afterwards(box, task):
    box.cli("untrack", task.id)
    box.once()
    task.push({"other.py": "x = 1\n"})
    box.cli("untrack", "--undo", task.id)
    assert "HEAD_ADVANCE_UNAUTHORIZED" in box.kinds_once()


def test_a_running_daemon_lets_a_chain_go_and_takes_it_back_without_an_alert(box):
    first = box.task(files={"app.py": APP, "lib.py": "LIMIT = 2\n"})
    first.follow_up("task-1+1", expected_files=["lib.py"])
    box.start()
    box.settle()
    box.cli("untrack", first.id)
    until(lambda: box.json("status")["tasks"] == [])
    box.cli("untrack", "--undo", first.id)
    until(lambda: first.state == "WATCHING")
    box.settle()
    assert box.markers() == []


def test_undo_never_overwrites_a_new_handoff(box):
    task = box.task()
    box.cli("untrack", task.id)
    task.hand_off(title="New")
    assert "same id" in box.cli("untrack", "--undo", task.id, status=2).stderr
    assert task.handoff["title"] == "New"


def test_untracking_an_id_twice_keeps_both_files_and_undo_takes_the_newer(box):
    task = box.task(title="Old")
    box.cli("untrack", task.id)
    task.hand_off(title="New")
    box.cli("untrack", task.id)
    box.cli("untrack", "--undo", task.id)
    assert task.handoff["title"] == "New"
    assert [json.loads(file.read_bytes())["title"] for file in task.file.parent.glob(".untracked/*/*")] == ["Old"]


@pytest.mark.parametrize("content", [b"{", {"task_id": "task-1", "authorizations": [GRANT]}])
def test_a_broken_handoff_can_be_untracked(box, content):
    put(box.memory / "handoffs/task-1.json", content)
    box.cli("untrack", "task-1")
    assert handoff_names(box) == []


def test_one_unknown_id_stops_untrack_before_it_moves_anything(box):
    box.task()
    assert "no handoff for task tsak-2" in box.cli("untrack", "task-1", "tsak-2", status=2).stderr
    assert handoff_names(box) == ["task-1.json"]


def test_thirty_adopted_prs_with_findings_give_an_inbox_of_two_screens_at_most(box):
    tasks = [untracked_task(box, f"task-{number}") for number in range(30)]
    box.cli("track", "--all", box.repo.folder, "--yes")
    for task in tasks:
        task.review(MICRO, MICRO, UNSAFE)
    box.once()
    lines = box.cli("inbox").stdout.splitlines()
    assert 30 <= len(lines) <= 48
