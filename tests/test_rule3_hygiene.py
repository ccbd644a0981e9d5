"""Rule 3, on the PR and before a push."""

import os
import subprocess
import tomllib

import pytest

from tests.support.sandbox import APP, FIXED, PROGRAM, ROOT, git

PATHS = tomllib.loads((ROOT / "fixtures/paths.toml").read_text())
AWKWARD = [
    "a b",
    "한글",
    "it's",
    "$(touch pwned)",
    "-rf",
    "new\nline",
    "[id]*",
    ":(top)",
    "\x1b[2J",
    os.fsdecode(b"\xff"),
]


def preflight(box, task, *args, status=1):
    return box.json("preflight", "--worktree", task.folder, *args, status=status)


def clean_up(task, commands):
    for command in commands:
        subprocess.run(["sh", "-c", command], cwd=task.folder, check=True, capture_output=True)
    task.push({})


def test_the_daemon_and_preflight_flag_the_same_paths(box):
    task = box.task("task-2712", dict.fromkeys(PATHS["artifacts"] + PATHS["fine"], "x\n"), expected_files=["**"])
    [marker] = box.once()
    assert sorted(marker["details"]["paths"]) == sorted(PATHS["artifacts"]) == sorted(preflight(box, task)["paths"])
    assert marker["details"]["patterns"]["docs/deep/x-evidence.md"] == "*-evidence.md"
    assert ([envelope["to"] for envelope in box.envelopes()], task.state) == (["agent"], "FIXING")


def test_exact_names_survive_and_the_cleanup_touches_nothing_else(box):
    leaks = [f"{name}-evidence.md" for name in AWKWARD]
    task = box.task(files={"app.py": APP} | dict.fromkeys(leaks, "x\n"))
    [marker] = box.once()
    assert sorted(marker["details"]["paths"]) == sorted(leaks)
    assert (
        "\x1b"
        not in box.cli("preflight", "--worktree", task.folder, status=1).output + box.cli("explain", task.id).output
    )
    clean_up(task, marker["details"]["cleanup"])
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert all((task.folder / name).exists() for name in leaks) and not (task.folder / "pwned").exists()


def test_a_changed_artifact_is_restored_a_deleted_one_is_fine_and_a_rename_counts_by_its_new_name(box):
    box.repo.push({"memory/reports/a.md": "a\n", "memory/reports/b.md": "b\n", "PLAN.md": "plan\n"})
    changes = {"memory/reports/a.md": "changed\n", "memory/reports/b.md": None, "PLAN.md": "edited\n"}
    task = box.task(files=changes | {"README.md": None, "r-evidence.md": "An app.\n"}, expected_files=["*.md"])
    [marker] = box.once()
    assert marker["details"]["paths"] == ["memory/reports/a.md", "r-evidence.md"]
    clean_up(task, marker["details"]["cleanup"])
    assert (box.kinds_once(), task.authorities) == (["CLEARED", "HEAD_ADVANCED"], ["ANU_HYGIENE"])


def test_it_fires_once_again_only_when_it_grows_and_anew_when_it_returns(box, task):
    def announced(files):
        task.push(files)
        return [marker for marker in box.once() if marker["kind"] != "HEAD_ADVANCED"]

    [first] = announced({"a-evidence.md": "x"})
    assert announced({"app.py": FIXED}) == []
    [grown] = announced({"b-evidence.md": "x"})
    cleared = announced({"a-evidence.md": None, "b-evidence.md": None})
    assert [marker["details"]["clears"] for marker in cleared] == [first["id"], grown["id"]]
    assert announced({"a-evidence.md": "x"})[0]["id"] != first["id"]


def test_an_unaccepted_head_is_judged_too(box):
    task = box.task()
    box.once()
    task.push({"a-evidence.md": "x"})
    assert box.kinds_once() == ["HEAD_ADVANCE_UNAUTHORIZED", "PR_DIFF_CONTAMINATED"]


@pytest.mark.parametrize(
    ("path", "keys", "hygiene", "flagged"),
    [
        ("a-evidence.md", {"expected_files": ["a-evidence.md"]}, {}, True),
        ("PLAN.md", {"expected_files": ["PLAN.md"]}, {}, False),
        ("memory/reports/r.md", {"expected_report": "./memory/reports/r.md"}, {}, False),
        ("memory/reports/r.md", {"expected_report": "memory/reports/r.md"}, {"allow_expected_report": False}, True),
        ("docs/release-checklist.md", {}, {"strict_documents": True}, True),
        ("memory/reports/keep.md", {}, {"allow": ["memory/reports/keep.md"]}, False),
        ("out/run.log", {}, {"deny": ["**/*.log"]}, True),
        ("memory/reports/r.md", {"pr_kind": "artifact"}, {}, False),
        ("app.py", {"pr_kind": "artifact"}, {}, True),
    ],
)
def test_the_handoff_and_the_settings_apply_everywhere(box, path, keys, hygiene, flagged):
    box.configure(hygiene=hygiene)
    task = box.task(files={path: "x\n"}, **{"expected_files": ["**"]} | keys)
    assert box.kinds_once() == ["PR_DIFF_CONTAMINATED"] * flagged
    assert preflight(box, task, status=int(flagged))["paths"] == [path] * flagged


def test_preflight_needs_no_config_and_none_of_the_heavy_libraries(box):
    task = box.task(files={"a-evidence.md": "x"})
    for config in ([], ["--config", box.config]):
        done = subprocess.run(
            [PROGRAM[0], "-Ximporttime", *PROGRAM[1:], *config, "preflight"],
            cwd=task.folder,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "git rm --cached -- a-evidence.md" in done.stdout) == (1, True)
        assert not {"pydantic", "git", "loguru", "httpx"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_preflight_never_calls_clean_what_it_cannot_compare(box):
    task = box.task()
    assert "--base" in box.cli("preflight", "--worktree", task.folder, "--base", "nowhere", status=2).stderr
    task.git("checkout", "--orphan", "alone")
    task.commit()
    assert "no history" in box.cli("preflight", "--worktree", task.folder, status=3).stderr


@pytest.mark.parametrize("hooks_path", [False, True])
def test_the_pre_push_guard_judges_the_refs_being_pushed_and_keeps_the_old_hook(box, hooks_path):
    task = box.task()
    hooks = box.root / "hooks" if hooks_path else box.repo.folder / ".git/hooks"
    hooks.mkdir()
    if hooks_path:
        task.git("config", "core.hooksPath", hooks)
    box.script(hooks / "pre-push", f'{{ basename "$0"; echo "$1"; cat; }} > {box.root}/seen')
    for _ in range(2):
        box.cli("install", "hook", task.folder)
    clean = task.commit({"app.py": FIXED})
    task.commit({"a-evidence.md": "x"})
    task.git("push", "origin", f"{clean}:refs/heads/{task.branch}")
    assert (box.root / "seen").read_text().split()[:3] == ["pre-push", "origin", clean]
    with pytest.raises(AssertionError, match="failed to push"):
        git(box.repo.folder, "push", "origin", task.branch)
    task.git("push", "origin", "--delete", task.branch)


def test_under_pre_commit_it_judges_the_ref_that_the_framework_names(box):
    task = box.task(files={"a-evidence.md": "x"})
    box.env |= {"PRE_COMMIT_TO_REF": task.head, "PRE_COMMIT_REMOTE_BRANCH": f"refs/heads/{task.branch}"}
    assert preflight(box, box.repo)["paths"] == ["a-evidence.md"]
