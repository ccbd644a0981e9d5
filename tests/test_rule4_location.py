"""Rule 4: callbacks, evidence and worktrees."""

import json
import shutil

import pytest

from anu_watcher.model.callback import LOCATION_FIELDS
from tests.support.sandbox import FIXED, codes, put


def test_a_callback_from_the_right_place_is_accepted_once_however_its_paths_are_spelled(box, task):
    (link := box.root / "link").symlink_to(task.folder)
    put(box.memory / "artifacts/report.md", b"done")
    spelled = {"finish_task_cwd": f"{link}/", "goal_assertion_cwd": f"{task.folder}/../{task.id}", "execution_cwd": "/"}
    file = task.callback(report_path="./report.md", verification_commands=[f"touch {box.root}/ran"], **spelled)
    [marker] = box.once()
    assert marker["kind"] == "CALLBACK_ACCEPTED"
    assert marker["details"]["outcome"] == "success"
    [envelope] = box.envelopes()
    assert envelope["to"] == "collector"
    assert set(LOCATION_FIELDS) <= set(envelope)
    file.touch()
    assert box.once() == []
    assert not (box.root / "ran").exists()
    box.cli("envelope", "check", file)


@pytest.mark.parametrize(
    "field", ["finish_task_cwd", "goal_assertion_cwd", "target_worktree", "git_branch", "git_head"]
)
def test_a_callback_from_elsewhere_is_a_mismatch_until_a_newer_one_replaces_it(box, task, field):
    wrong = {"git_branch": "main", "git_head": box.repo.commit()}.get(field, str(box.repo.folder))
    file = task.callback(**{field: wrong})
    [marker] = box.once()
    assert marker["kind"] == "WORKTREE_CONTEXT_MISMATCH"
    assert field in codes(marker)
    assert task.state == "FIXING"
    assert box.json("envelope", "check", file, status=1)["outcomes"][0]["reasons"] == marker["reasons"]
    task.callback("again")
    assert box.kinds_once() == ["CALLBACK_ACCEPTED", "CLEARED"]


def test_the_three_objections_fire_together_in_one_envelope(box, task):
    task.callback(finish_task_cwd="/", artifact_root=str(box.root / "tmp"), without=["git_head", "report_path"])
    assert box.kinds_once() == ["EVIDENCE_NOT_DURABLE", "LOCATION_METADATA_MISSING", "WORKTREE_CONTEXT_MISMATCH"]
    assert box.markers("LOCATION_METADATA_MISSING")[0]["details"]["fields"] == ["git_head", "report_path"]
    assert [envelope["to"] for envelope in box.envelopes()] == ["collector", "agent"]


@pytest.mark.parametrize(("folder", "kind"), [("tmp/x", "EVIDENCE_NOT_DURABLE"), ("tmpfiles", "CALLBACK_ACCEPTED")])
def test_a_volatile_root_is_matched_by_folder_and_through_links(box, task, folder, kind):
    (box.root / folder).mkdir(parents=True)
    (box.root / "link").symlink_to(box.root / folder)
    task.callback(artifact_root=str(box.root / "link"))
    assert box.kinds_once() == [kind]


def test_evidence_must_last_even_after_the_collector_takes_the_callback(box, task):
    put(report := box.memory / "reports/r.md", b"done")
    file = task.callback(decision_path=str(report))
    box.once()
    file.unlink()
    report.unlink()
    assert box.kinds_once() == ["EVIDENCE_NOT_DURABLE"]


def test_a_failure_is_checked_the_same_way_and_also_goes_to_the_chair(box, task):
    task.callback(outcome="failure")
    assert box.once()[0]["details"]["outcome"] == "failure"
    assert sorted(envelope["to"] for envelope in box.envelopes()) == ["chair", "collector"]


def test_a_vanished_worktree_and_a_finish_in_the_workspace_root_mismatch(box, task):
    shutil.rmtree(task.folder)
    assert codes(box.once()[0]) == {"worktree_missing"}
    assert box.spawn("envelope", "write", "--task", task.id, cwd=box.root).returncode == 0
    assert "finish_task_cwd" in codes(box.once()[0])


def test_a_folder_that_git_resolves_to_a_parent_repository_is_no_worktree(box, task):
    head = task.head
    (task.folder / ".git").unlink()
    task.git("init", "--initial-branch", task.branch, task.folder.parent)
    task.callback(git_head=head)
    assert [codes(marker) for marker in box.once()] == [{"not_worktree_top"}]


def test_a_worktree_on_another_branch_mismatches_with_no_callback(box, task):
    task.git("checkout", "-b", "old")
    assert [codes(marker) for marker in box.once()] == [{"wrong_branch"}]
    task.git("checkout", task.branch)
    assert box.kinds_once() == ["CLEARED"]


def test_a_rebase_is_no_mismatch_while_it_runs_nor_afterwards(box, task):
    task.callback()
    box.once()
    task.git("rebase", "--interactive", "main", GIT_SEQUENCE_EDITOR="sed -i s/pick/edit/")
    assert box.once() == []
    (task.folder / "app.py").write_text(FIXED)
    task.git("commit", "--all", "--amend", "--no-edit")
    task.git("rebase", "--continue")
    assert box.once() == []


def test_envelope_write_works_out_the_fields_and_flags_override_them(box, task, monkeypatch):
    monkeypatch.chdir(task.folder)
    written = box.json("envelope", "write", "--task", task.id, "--verify", "make test", "--execution-cwd", "/srv")
    assert {
        name: written[name] for name in ("git_head", "worktree_role", "execution_cwd", "verification_commands")
    } == {
        "git_head": task.head,
        "worktree_role": "task",
        "execution_cwd": "/srv",
        "verification_commands": ["make test"],
    }
    assert box.kinds_once() == ["CALLBACK_ACCEPTED"]
    assert "no readable handoff" in box.cli("envelope", "write", "--task", "../other", status=2).stderr


def test_envelope_write_adds_to_an_existing_envelope(box, task, monkeypatch):
    monkeypatch.chdir(task.folder)
    put(file := box.root / "mine.json", {"summary": "kept", "outcome": "failure", "finish_task_cwd": "/claimed"})
    box.cli("envelope", "write", "--task", task.id, "--into", file)
    merged = json.loads(file.read_bytes())
    assert merged["summary"] == "kept"
    assert merged["outcome"] == "failure"
    assert merged["finish_task_cwd"] == str(task.folder)
    assert list((box.memory / "callbacks").iterdir()) == []


@pytest.mark.parametrize(("is_committed", "kind"), [(False, "EVIDENCE_NOT_DURABLE"), (True, "CALLBACK_ACCEPTED")])
def test_evidence_inside_the_worktree_lasts_only_if_it_is_committed(box, is_committed, kind):
    task = box.task(files={"app.py": FIXED, "kept.md": "Done."}, expected_report="kept.md")
    put(task.folder / "stray.md", b"Done.")
    task.callback(report_path=str(task.folder / ("kept.md" if is_committed else "stray.md")))
    assert box.kinds_once() == [kind]
