"""Files as people really save them, and files that are wrong."""

import json
import os
import time
import unicodedata

import pytest

from tests.support.sandbox import APP, FIXED, GRANT, MICRO, fake_token, put, until


def aged(path):
    """Too old to be half-written."""
    os.utime(path, (1, 1), follow_symlinks=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_handoff_findings_callback_and_config_read_the_same_however_they_were_saved(box, monkeypatch, encoding):
    def save(path, data):
        text = unicodedata.normalize("NFD", json.dumps(data, indent=1, ensure_ascii=False))
        put(path, text.replace("\n", "\r\n").encode(encoding))

    box.env["HOME"] = str(box.root)
    task = box.task("작업-1", {"한글.py": APP})
    keys = {"target_worktree": "~/agents/작업-1/", "expected_files": ["./한글.py"], "head_sha": task.head.upper()[:9]}
    save(task.file, task.handoff | keys | {"authorizations": [GRANT | {"id": 1, "max_rounds": "2"}], "repo": None})
    save(
        box.memory / "findings/작업-1.json",
        [{"id": 1, "path": "./한글.py", "line": "6", "severity": "HIGH", "body": "빈 목록."}],
    )
    file = task.callback(git_head=task.head.upper(), finish_task_cwd="~/agents/작업-1", outcome="Success")
    save(file, json.loads(file.read_bytes()))
    box.config.write_bytes(box.config.read_text().replace("0.1", '"0.1"').replace("\n", "\r\n").encode("utf-8-sig"))
    assert box.kinds_once() == ["CALLBACK_ACCEPTED", "EXPECTED_FILES_MICRO_FIX"]
    task.push({"한글.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]


@pytest.mark.parametrize(
    ("field", "keys"),
    [
        ("branch", {"branch": None}),
        ("task_id", {"task_id": "../../escape"}),
        ("head_sha", {"head_sha": fake_token()}),
        ("head_sha", {"head_sha": "abcdef012"}),
        ("forbiden_paths", {"forbiden_paths": ["x"]}),
    ],
)
def test_a_broken_handoff_is_named_once_and_loses_nothing(box, task, field, keys):
    other = box.task("task-2")
    task.review(MICRO)
    box.once()
    good = task.handoff
    task.amend(**keys)
    broken = task.file.read_bytes()
    other.review()
    assert box.kinds_once() + box.kinds_once() == ["INPUT_INVALID", "READY_TO_MERGE"]
    [details] = [marker["details"] for marker in task.markers("INPUT_INVALID")]
    assert details["file"] == str(task.file)
    assert details["field"] == field
    assert task.file.read_bytes() == broken
    assert task.state == "UNKNOWN"
    assert task.open_kinds() == ["EXPECTED_FILES_MICRO_FIX", "INPUT_INVALID"]
    assert fake_token() not in box.everything_written()
    put(task.file, good)
    assert box.kinds_once() == ["CLEARED"]


@pytest.mark.parametrize("folder", ["handoffs", "findings", "callbacks", "agent-notes"])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text('{"task_id": '), "not JSON"),
        (lambda path: path.write_text('{"a": 1, "a": 2}'), "twice"),
        (lambda path: path.write_text("[" * 100_000), "nested"),
        (lambda path: path.touch() or os.truncate(path, 1 << 34), "larger"),
        (os.mkfifo, "regular file"),
        (lambda path: path.symlink_to("/dev/zero"), "link"),
    ],
)
def test_a_file_that_cannot_be_read_is_never_clean(box, folder, make, cause):
    box.configure(ready={"require_review": False})
    task = box.task()
    path = box.memory / folder / "task-1.json"
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    make(path)
    aged(path)
    [marker] = box.once()
    assert marker["kind"] == "INPUT_INVALID"
    assert cause in marker["details"]["cause"]
    assert task.state == "UNKNOWN"


def test_a_broken_member_freezes_its_chain_instead_of_narrowing_it(box, task):
    last = task.follow_up("task-1+1", expected_files=["lib.py"])
    box.once()
    put(last.file, b"[]")
    task.push({"lib.py": "LIMIT = 2\n"})
    assert box.kinds_once() == ["INPUT_INVALID"]
    assert task.state == "UNKNOWN"


def test_two_files_with_one_id_are_invalid_until_one_goes(box, task):
    put(copy := task.file.with_name("copy.json"), task.handoff)
    assert box.kinds_once() == ["INPUT_INVALID"]
    copy.unlink()
    assert box.kinds_once() == ["CLEARED"]


def test_a_callback_for_no_task_is_reported_until_it_is_removed(box):
    put(file := box.memory / "callbacks/x.json", {"task_id": "nobody"})
    assert box.once()[0]["details"]["field"] == "task_id"
    file.unlink()
    assert box.kinds_once() == ["CLEARED"]
    assert box.json("status")["tasks"] == []


def test_a_half_written_file_is_waited_for_and_editors_files_are_ignored(box, task):
    box.configure(poll_seconds=3600)
    box.start()
    for name in (".task-1.json.swp", "task-1.json~", ".#task-1.json", "4913", "task-1.json.tmp"):
        task.file.with_name(name).write_text("{")
    text = json.dumps(task.handoff | {"expected_files": ["*.py"]})
    task.file.write_text(text[:30])
    box.settle()
    task.file.write_text(text)
    assert until(box.markers)[0]["kind"] == "HANDOFF_AMENDED"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("poll_seconds = 1\npol_seconds = 1", "pol_seconds: is not a setting; did you mean poll_seconds?"),
        ("[github]\ncoment = true", "did you mean github.comment?"),
        ("poll_seconds = 0", "poll_seconds: should be a number above 0"),
        ('[[hooks]]\nto = "boss"\ncommand = ["x"]', "hooks[0].to: input should be"),
        ('[notify]\nurls = ["nonsense://secret"]', "notify URL 1 is not"),
        ("workspace = ", "is not TOML"),
    ],
)
def test_a_bad_config_exits_2_with_the_key_and_the_cause(box, text, said):
    box.config.write_text(text)
    assert said in box.cli("run", "--once", status=2).stderr


def test_a_newer_callback_replaces_a_broken_one(box, task):
    task.callback(outcome="maybe")
    assert box.kinds_once() == ["INPUT_INVALID"]
    task.callback("again")
    assert box.kinds_once() == ["CALLBACK_ACCEPTED", "CLEARED"]


def test_a_known_objection_ends_readiness_even_while_something_else_is_unknown(box, task):
    task.review()
    box.once()
    task.callback(outcome="maybe")
    task.review({"severity": "critical"})
    assert box.kinds_once() == ["CHAIR_REQUIRED", "CLEARED", "INPUT_INVALID"]


def test_thirty_handoffs_in_a_sites_format_make_one_alert_that_names_every_fault(box):
    for number in range(30):
        theirs = {"task_id": f"t{number}", "worktree": "/w", "head_branch": f"b{number}", "authorization": "ticket"}
        put(box.memory / f"handoffs/t{number}.json", theirs | {"expected_files": ["app.py"]})
    box.once(status=None)
    [envelope] = box.envelopes("chair")
    told = json.dumps(envelope["markers"])
    assert "target_worktree: is required" in told
    assert "branch: is required" in told
    assert "handoff.own_keys" in told


def test_a_first_start_says_nothing_of_old_callbacks(box):
    file = box.memory / "callbacks/old.json"
    put(file, {"task_id": "long-gone"})
    yesterday = time.time() - 86400
    os.utime(file, (yesterday, yesterday))
    assert box.once() == []
