"""The workspace's files becoming tasks and chains, and the watcher's writes to a handoff."""

import json
import os
import stat
import time

import pytest

from anu_watcher.cli.grants import add_authorization
from anu_watcher.model.chain import chain_key
from anu_watcher.model.errors import Overtaken
from anu_watcher.outputs.folders import make_folders
from anu_watcher.outputs.handoffs import move_head
from anu_watcher.sources import input_cache
from anu_watcher.sources.handoff_files import handoffs_of_chain
from anu_watcher.sources.settings import load_config
from anu_watcher.sources.workspace import Workspace
from anu_watcher.sources.worktree import Worktree
from tests.support.sandbox import GRANT, Repo, git, put

REMOTE = "https://example.com/app"
DAY = 86400
ADVANCE = {"from": "a" * 40, "to": "b" * 40, "at": "2027-01-02T09:00:00Z", "authority": "BASE_SYNC"}


def hand_off(box, task="task-1", **keys):
    file = box.memory / "handoffs" / f"{task}.json"
    put(file, {"task_id": task, "target_worktree": "/w", "branch": "b", "expected_files": [], "remote": REMOTE} | keys)
    return file


def drop(box, name, content, age=0):
    file = box.memory / name
    put(file, content)
    os.utime(file, (time.time() - age,) * 2)
    return file


def note(text, task="task-1"):
    return {"task_id": task, "id": text, "kind": "ask", "text": text}


def scanned(box, **options):
    workspace = Workspace(load_config(box.config), {}, **options)
    workspace.scan_until_settled()
    return workspace


def files_at_fault(workspace):
    return [problem.file for chain in workspace.chains() for task in chain.tasks for problem in task.problems]


def test_an_agents_notes_come_oldest_first(box):
    hand_off(box)
    drop(box, "agent-notes/a.json", note("later"), age=1)
    drop(box, "agent-notes/b.json", note("sooner"), age=2)
    assert [each.text for each in scanned(box).chain("task-1").leader.agent_notes] == ["sooner", "later"]


def test_a_new_note_changes_the_chains_version(box):
    hand_off(box)
    workspace = scanned(box)
    before = workspace.chain("task-1").version
    workspace.refresh([drop(box, "agent-notes/a.json", note("why"))])
    assert workspace.chain("task-1").version != before


def test_a_note_for_no_task_alerts_nobody(box):
    drop(box, "agent-notes/a.json", note("why", task="nobody"))
    assert scanned(box).chains() == []


def test_a_broken_note_is_a_problem_of_the_task_that_it_is_named_for(box):
    hand_off(box)
    file = drop(box, "agent-notes/task-1.17.json", b"{", age=60)
    assert [problem.file for problem in scanned(box).chain("task-1").leader.problems] == [str(file)]


def test_a_broken_note_of_no_known_task_is_still_a_problem(box):
    file = drop(box, "agent-notes/a.json", b"{", age=60)
    assert files_at_fault(scanned(box)) == [str(file)]


def test_five_hundred_callbacks_of_tasks_long_gone_alert_nobody(box):
    for number in range(500):
        drop(box, f"callbacks/{number}.json", {"task_id": f"old-{number}"}, age=DAY + number)
    drop(box, "callbacks/broken.json", b"{", age=DAY)
    assert scanned(box).chains() == []


def test_a_stray_callback_from_while_the_daemon_was_down_is_reported(box):
    file = drop(box, "callbacks/a.json", {"task_id": "tsak-1"}, age=2 * DAY)
    assert files_at_fault(scanned(box, watching_since=time.time() - 9 * DAY)) == [str(file)]


@pytest.mark.parametrize("name", ["tsak-1", "task-1 (copy)", "task-1.review"])
def test_a_findings_file_that_is_named_after_no_task_is_reported(box, name):
    hand_off(box)
    file = drop(box, f"findings/{name}.json", [])
    assert files_at_fault(scanned(box)) == [str(file)]


def test_the_same_callback_keeps_the_id_that_stored_state_holds(box):
    hand_off(box)
    drop(box, "callbacks/done.json", b'{"task_id": "task-1"}')
    assert scanned(box).chain("task-1").leader.callback.id == "bb8fc58278d7f652"


def test_a_follow_up_joins_its_chain_and_leaves_it(box):
    hand_off(box)
    workspace = scanned(box)
    assert workspace.chain_on(chain_key(REMOTE, "b")).ids == ("task-1",)
    workspace.refresh([hand_off(box, "task-1+1")])
    assert workspace.chain("task-1").ids == ("task-1", "task-1+1")
    workspace.refresh([hand_off(box, "task-1+1", branch="other")])
    assert workspace.chain("task-1").ids == ("task-1",)


def test_a_fresh_look_sees_a_change_to_a_file_that_had_come_to_rest(box, monkeypatch):
    monkeypatch.setattr(input_cache, "_COARSEST_CLOCK", -1)
    hand_off(box, expected_files=["a"])
    workspace = scanned(box)
    hand_off(box, expected_files=["b"])
    assert workspace.chain("task-1", afresh=True).leader.handoff.expected_files == ("b",)


def test_commands_and_the_daemon_agree_on_a_chain(box):
    first = box.task()
    git(box.root, "clone", "--quiet", box.repo.remote, "clone")
    first.follow_up("task-1+2", target_worktree=str(box.root / "clone"))
    first.follow_up("task-1+10", target_worktree="/gone", remote=str(box.repo.remote))
    first.follow_up("namesake", target_worktree=str(Repo(box.root, "other").folder))
    config = load_config(box.config)
    by_branch = handoffs_of_chain(config, Worktree.at(first.folder), first.branch)
    by_task = handoffs_of_chain(config, None, None, "task-1+10")
    expected = ("task-1", "task-1+2", "task-1+10")
    assert scanned(box).chain("task-1").ids == expected
    assert tuple(file.assignment.task_id for file in by_branch) == expected
    assert tuple(file.assignment.task_id for file in by_task) == expected


def moved(box, file, entries):
    written = move_head(load_config(box.config), file, file.read_bytes(), "b" * 40, entries)
    assert written == file.read_bytes()
    return json.loads(written)


def test_the_head_is_written_under_the_sites_names(box):
    box.configure(handoff={"keys": {"head_sha": "commit", "head_sha_history": "commits"}})
    file = hand_off(box)
    before = json.loads(file.read_bytes())
    assert moved(box, file, [ADVANCE]) == before | {"commit": "b" * 40, "commits": [ADVANCE]}


def test_the_history_gains_only_the_entries_that_it_lacks(box):
    own = {"from": ["the dispatcher's"]}
    later = ADVANCE | {"at": "2027-01-02T10:00:00Z"}
    file = hand_off(box, head_sha_history=[own, ADVANCE])
    assert moved(box, file, [ADVANCE, later])["head_sha_history"] == [own, ADVANCE, later]


@pytest.mark.parametrize("value", ["한글\x85", "\udcff", 10**30, 0.1, {"a": [None, {}]}], ids=ascii)
def test_a_sites_own_values_survive_a_write(box, value):
    assert moved(box, hand_off(box, mine=value), [])["mine"] == value


def test_a_handoff_that_changed_meanwhile_is_not_overwritten(box):
    judged = hand_off(box).read_bytes()
    file = hand_off(box, title="Edited")
    with pytest.raises(Overtaken):
        move_head(load_config(box.config), file, judged, "b" * 40, [])


def test_an_authorization_is_added_under_the_sites_name(box):
    box.configure(handoff={"keys": {"authorizations": "grants"}})
    file = hand_off(box, grants=[{"id": "earlier"}])
    add_authorization(load_config(box.config), "task-1", GRANT)
    assert json.loads(file.read_bytes())["grants"] == [{"id": "earlier"}, GRANT]


@pytest.mark.parametrize("name", ["agent-notes", "agent-runs"])
def test_agents_may_write_to_their_folders_as_they_may_to_callbacks(box, name):
    callbacks = box.memory / "callbacks"
    callbacks.mkdir(parents=True)
    os.chown(callbacks, -1, 4242 if os.geteuid() == 0 else os.getegid())
    callbacks.chmod(0o3775)
    assert make_folders(load_config(box.config)) == []
    made = (box.memory / name).stat()
    assert stat.S_IMODE(made.st_mode) == 0o3775
    assert made.st_gid == callbacks.stat().st_gid


@pytest.mark.parametrize(
    "command", ["status", "preflight", "envelope write --task task-1", "track --task task-1+1 --expected a --rounds 1"]
)
def test_a_quick_command_does_not_load_pydantic(box, command):
    box.configure(hygiene={"allow": ["docs"]}, handoff={"keys": {"branch": "head_branch"}})
    task = box.task(head_sha_history=[ADVANCE], authorizations=[GRANT | {"expires_at": "2030-01-01T00:00Z"}])
    box.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = box.spawn(*command.split(), cwd=task.folder)
    assert done.returncode == 0
    assert "click" in done.stderr
    assert "pydantic" not in done.stderr
