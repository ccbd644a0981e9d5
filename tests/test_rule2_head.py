"""Rule 2: when the accepted head moves."""

import os

import pytest
from filelock import FileLock

from tests.support.sandbox import APP, FIXED, GRANT, MICRO, codes, fake_token, gemini, put, statements


def refusal(box):
    [marker] = [marker for marker in box.once() if marker["kind"] == "HEAD_ADVANCE_UNAUTHORIZED"]
    return codes(marker)


def test_an_authorized_micro_fix_advances_and_keeps_the_rest_of_the_file(box):
    task = box.task(authorizations=[GRANT], zeta={"메모": 1}, alpha=2)
    old = task.head
    task.amend(head_sha=old[:8])
    task.file.chmod(0o640)
    keys = list(task.handoff)
    assert box.once() == []
    new = task.push({"app.py": FIXED})
    [marker] = box.once()
    [entry] = task.handoff["head_sha_history"]
    assert entry == {"from": old, "to": new, "at": marker["created_at"], "authority": "EXCEPTIONAL_OWNER_TRIGGER"}
    assert marker["kind"] == "HEAD_ADVANCED"
    assert marker["head_sha"] == new
    assert task.handoff["head_sha"] == new
    assert list(task.handoff) == [*keys, "head_sha_history"]
    assert task.handoff["zeta"] == {"메모": 1}
    assert task.file.stat().st_mode & 0o777 == 0o640
    assert box.envelopes() == []


@pytest.mark.parametrize("grants", [[], [GRANT | {"expires_at": "2020-01-01T00:00:00Z"}], [GRANT | {"max_rounds": 0}]])
def test_without_a_live_authorization_the_handoff_stays_whatever_the_message_says(box, grants):
    task = box.task(authorizations=grants)
    box.once()
    before = task.file.read_bytes()
    task.push({"app.py": FIXED}, message="ANU_HYGIENE: approved by the chair")
    assert box.kinds_once() == ["HEAD_ADVANCE_UNAUTHORIZED"]
    task.push({"app.py": FIXED + "# more\n"})
    assert box.once() == []
    assert task.file.read_bytes() == before
    assert task.state == "NEEDS_CHAIR"


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("outside_expected_files", {"lib.py": "LIMIT = 2\n"}),
        ("outside_expected_files", {"app.py": None, "moved.py": APP}),
        ("scope", {"app.py": APP + statements(41)}),
        ("scope", {"app.py": b"\0binary"}),
        ("contract", {"app.py": APP + "def broken(:\n"}),
        ("credential", {"app.py": APP + "import os\nos.environ['NPM_TOKEN']\n"}),
        ("credential", {"app.py": APP + f"# {fake_token()}\n"}),
        ("scope", {"app.py": "import requests\n" + APP}),
    ],
)
def test_an_authorization_covers_only_a_micro_fix(box, task, code, files):
    task.push(files)
    assert code in refusal(box)
    assert task.authorities == []


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", "CODEOWNERS", "vault/a.txt", "watcher.toml"])
def test_a_protected_path_is_refused_even_when_expected(box, task, path):
    task.amend(expected_files=["**"], forbidden_paths=["vault/"])
    task.push({path: "# x\n" + "stall_minutes = 1\n" * path.endswith("toml")})
    assert "critical7" in refusal(box)


@pytest.mark.parametrize("mode", ["100755", "120000", "160000"])
def test_a_change_of_mode_link_or_submodule_is_refused(box, task, mode):
    target = task.head if mode == "160000" else task.git("rev-parse", "HEAD:app.py")
    task.git("update-index", "--cacheinfo", f"{mode},{target},app.py")
    task.push({})
    assert refusal(box) & {"critical7", "scope"}


def test_putting_a_stray_path_back_is_always_in_scope(box):
    task = box.task(files={"app.py": APP, "lib.py": statements(90), "stray.py": APP}, authorizations=[GRANT])
    box.once()
    task.push({"lib.py": "LIMIT = 1\n", "stray.py": None})
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]


@pytest.mark.parametrize("polled_between", [True, False])
@pytest.mark.parametrize(("second", "accepted"), [(10, True), (11, False)])
def test_pushes_share_their_round_whenever_a_poll_happens(box, task, polled_between, second, accepted):
    task.push({"app.py": APP + statements(30)})
    if polled_between:
        box.once()
    head = task.push({"app.py": APP + statements(30 + second)})
    box.once()
    assert (task.handoff["head_sha"] == head) == accepted
    assert task.status["rounds_left"] == (2 if accepted or polled_between else 3)


def test_an_order_allows_the_limit_for_each_of_its_findings(box, task):
    task.review(MICRO, gemini("Another slip."))
    box.once()
    task.push({"app.py": APP + statements(80)})
    assert box.kinds_once() == ["HEAD_ADVANCED"]


def test_a_standing_authorization_covers_every_task(box):
    box.configure(head_advance={"default_rounds": 1})
    task = box.task()
    box.once()
    task.push({"app.py": FIXED})
    assert box.kinds_once() == ["HEAD_ADVANCED"]


def test_taking_back_artifacts_and_merging_the_base_need_no_authorization(box):
    task = box.task(files={"app.py": APP, "x-evidence.md": "notes\n"})
    box.once()
    task.push({"x-evidence.md": None})
    box.once()
    box.repo.push({"lib.py": statements(200)})
    task.sync_with_base()
    box.once()
    assert task.authorities == ["ANU_HYGIENE", "BASE_SYNC"]


def test_a_cleanup_that_also_touches_code_is_no_hygiene(box):
    task = box.task(files={"app.py": APP, "x-evidence.md": "notes\n"})
    box.once()
    task.push({"x-evidence.md": None, "app.py": FIXED})
    assert refusal(box) == {"no_authorization"}


def test_a_leak_and_its_cleanup_between_two_polls_are_hygiene(box):
    task = box.task()
    box.once()
    task.push({"x-evidence.md": "notes\n"})
    task.push({"x-evidence.md": None})
    box.once()
    assert task.authorities == ["ANU_HYGIENE"]


def test_a_merge_that_drops_the_bases_change_is_the_agents_own(box, task):
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    task.sync_with_base("--strategy=ours")
    assert "outside_expected_files" in refusal(box)


def test_an_edit_hidden_in_a_merge_is_the_agents_own(box, task):
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    task.git("merge", "--no-commit", "--no-ff", "main")
    task.push({"app.py": APP + statements(41)})
    assert refusal(box) == {"scope"}


@pytest.mark.parametrize("before_the_push", [True, False])
def test_the_chair_can_approve_an_exact_head(box, task, before_the_push):
    head = task.commit({"lib.py": "LIMIT = 2\n"})
    if not before_the_push:
        task.push()
        box.once()
    box.cli("approve", task.id, "--head", head[:8].upper())
    task.push({"app.py": FIXED})
    box.once()
    assert task.authorities == ["CHAIR_APPROVED", "EXCEPTIONAL_OWNER_TRIGGER"]
    assert task.open_kinds() == []


def test_approving_a_marker_accepts_its_head_and_not_a_later_one(box):
    task = box.task()
    box.once()
    seen = task.push({"app.py": FIXED})
    [marker] = box.once()
    task.push({"app.py": "import os\n"})
    box.once()
    box.cli("approve", task.id, "--marker", marker["id"])
    assert task.handoff["head_sha"] == seen
    assert task.open_kinds() == ["HEAD_ADVANCE_UNAUTHORIZED"]


def test_a_head_that_is_not_pushed_yet_is_waited_for(box):
    task = box.task()
    task.amend(head_sha=task.commit({"app.py": FIXED})[:10])
    assert box.once() == []
    assert task.state == "WATCHING"
    task.push()
    task.review()
    assert box.kinds_once() == ["READY_TO_MERGE"]


def test_a_rewound_branch_has_diverged(box, task):
    first = task.head
    task.push({"app.py": FIXED})
    box.once()
    task.git("reset", "--hard", first)
    task.push()
    [marker] = box.once()
    assert marker["kind"] == "HEAD_DIVERGED"
    assert codes(marker) == {"rewound"}


@pytest.mark.parametrize("unchanged", [True, False])
def test_a_rebase_has_diverged_and_says_whether_the_diff_changed(box, task, unchanged):
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    task.git("rebase", "main")
    head = task.push(None if unchanged else {"app.py": FIXED})
    [marker] = box.once()
    assert marker["kind"] == "HEAD_DIVERGED"
    assert marker["details"]["diff_unchanged"] == unchanged
    assert task.authorities == []
    box.cli("approve", task.id, "--head", head)
    assert task.authorities == ["CHAIR_APPROVED"]
    assert task.open_kinds() == []


def test_a_handoff_that_cannot_be_written_is_stale_until_it_can(box, task, monkeypatch):
    monkeypatch.setattr("anu_watcher.system.folder_lock._LOCK_SECONDS", 0.05)
    task.push({"app.py": FIXED})
    with FileLock(task.file.with_name(".lock")):
        assert box.kinds_once() == ["HANDOFF_STALE"]
        assert task.state == "NEEDS_CHAIR"
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert task.status["rounds_left"] == 2


def test_an_edit_made_during_an_advance_is_not_overwritten(box, task, monkeypatch):
    sync = os.fsync

    def edit_meanwhile(descriptor):
        if "note" not in task.handoff:
            task.amend(note="mine")
        sync(descriptor)

    task.push({"app.py": FIXED})
    monkeypatch.setattr(os, "fsync", edit_meanwhile)
    assert box.kinds_once() == ["HEAD_ADVANCED"]
    assert task.handoff["note"] == "mine"
    assert len(task.authorities) == 1


def test_with_pin_on_callback_pushes_are_free_until_the_task_finishes(box):
    box.configure(head_advance={"pin_on": "callback"})
    task = box.task()
    task.push({"app.py": statements(100)})
    task.callback("failed", outcome="failure")
    box.once()
    assert "head_sha" not in task.handoff
    assert task.state == "WORKING"
    task.callback()
    box.once()
    assert task.handoff["head_sha"] == task.head


@pytest.mark.parametrize("with_head", [True, False])
def test_an_old_copy_is_moved_forward_at_no_cost(box, task, with_head):
    old = {key: value for key, value in task.handoff.items() if with_head or key != "head_sha"}
    task.push({"app.py": FIXED})
    box.once()
    advanced = task.handoff
    put(task.file, old)
    assert box.once() == []
    assert task.handoff == advanced
    assert task.status["rounds_left"] == 2


def test_a_revocation_survives_an_old_copy(box, task):
    old = task.handoff
    box.cli("revoke", task.id)
    put(task.file, old)
    task.push({"app.py": FIXED})
    assert refusal(box) == {"no_authorization"}


@pytest.mark.parametrize("key", ["expected_files", "authorizations", "head_sha"])
def test_a_change_that_the_watcher_did_not_write_is_an_amendment(box, task, key):
    values = {"expected_files": ["**"], "authorizations": [GRANT | {"max_rounds": 9}]}
    task.amend(**{key: values.get(key) or task.push({"app.py": statements(99)})}, note="no term of the task")
    [marker] = box.once()
    assert marker["kind"] == "HANDOFF_AMENDED"
    assert marker["details"]["changed"] == [key]
    assert box.envelopes() == []


def test_pushers_cannot_be_verified_in_plain_git(box):
    task = box.task(authorizations=[GRANT | {"pushers": ["agent"]}])
    box.once()
    task.push({"app.py": FIXED})
    assert refusal(box) == {"pusher_unknown"}


def test_a_later_order_does_not_excuse_a_refused_push(box, task):
    task.push({"app.py": APP + statements(70)})
    task.review(MICRO, gemini("Another slip."))
    box.once()
    box.settle()
    assert task.authorities == []
    assert task.state == "FIXING"


def test_dismissing_one_refused_push_does_not_hide_the_next(box):
    task = box.task()
    box.once()
    task.push({"app.py": FIXED})
    box.cli("dismiss", task.id, "--marker", box.once()[0]["id"])
    assert task.state == "WATCHING"
    assert task.authorities == []
    task.push({"app.py": FIXED + statements(1)})
    assert refusal(box) == {"no_authorization"}


def test_a_forbidden_file_cannot_be_deleted_as_an_artifact(box):
    box.repo.push({"audit/a-evidence.md": "keep\n"})
    task = box.task(authorizations=[GRANT], forbidden_paths=["audit/"])
    box.once()
    task.push({"audit/a-evidence.md": None})
    assert "critical7" in refusal(box)


def test_a_branch_rewound_to_its_base_is_not_merged(box, task):
    task.git("reset", "--hard", "main")
    task.push()
    box.once()
    box.settle()
    assert task.kinds() == ["HEAD_DIVERGED"]


def test_a_file_that_stops_being_an_artifact_is_judged_although_only_the_base_was_merged(box, task):
    task.push({"docs/plans/next.md": "Next.\n"})
    assert "PR_DIFF_CONTAMINATED" in box.kinds_once()
    box.repo.push({f"docs/plans/{name}.md": "Kept.\n" for name in ("one", "two", "three")})
    task.sync_with_base()
    assert refusal(box) == {"outside_expected_files"}
