"""Rule 3, on the PR and before a push."""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest

from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.scope import Scope
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.worktree import Worktree
from tests.support.sandbox import APP, FIXED, GRANT, PROGRAM, ROOT, Sandbox, put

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
    """As an agent would: the commands, then `git add -A`."""
    for command in commands:
        subprocess.run(["sh", "-c", command], cwd=task.folder, check=True, capture_output=True)
    task.git("add", "-A")
    task.push({})


def kept(box, path):
    """The texts of the copies that cleanups have kept of this file."""
    copies = (folder / path for folder in (box.repo.folder / ".git").glob("kept-*"))
    return [copy.read_text() for copy in copies if copy.exists()]


def test_the_daemon_and_preflight_flag_the_same_paths(box):
    task = box.task("task-2712", dict.fromkeys(PATHS["artifacts"] + PATHS["fine"], "x\n"), expected_files=["**"])
    [marker] = box.once()
    assert sorted(marker["details"]["paths"]) == sorted(PATHS["artifacts"])
    assert sorted(preflight(box, task)["paths"]) == sorted(PATHS["artifacts"])
    assert marker["details"]["patterns"]["docs/deep/x-evidence.md"] == "*-evidence.md"
    assert [envelope["to"] for envelope in box.envelopes()] == ["agent"]
    assert task.state == "FIXING"


def test_exact_names_survive_and_the_cleanup_touches_nothing_else(box):
    leaks = [f"{name}/{name}-evidence.md" for name in AWKWARD]
    task = box.task(files={"app.py": APP} | dict.fromkeys(leaks, "x\n"))
    [marker] = box.once()
    assert sorted(marker["details"]["paths"]) == sorted(leaks)
    assert "\x1b" not in box.cli("preflight", "--worktree", task.folder, status=1).output
    assert "\x1b" not in box.cli("explain", task.id).output
    clean_up(task, marker["details"]["cleanup"])
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert [kept(box, name) for name in leaks] == [["x\n"]] * len(leaks)
    assert not (task.folder / "pwned").exists()


def test_the_cleanup_leaves_what_a_tool_is_using_in_place_and_out_of_git(box):
    task = box.task(files={"app.py": APP, "a [b]/.claude/settings.local.json": "{}"}, pushed=False)
    (task.folder / "node_modules").symlink_to(box.root)
    task.git("add", "-A")
    task.commit()
    clean_up(task, preflight(box, task)["cleanup"])
    assert task.git("diff", "--name-only", "main") == "app.py"
    assert (task.folder / "node_modules").is_symlink()
    assert (task.folder / "a [b]/.claude/settings.local.json").exists()


def test_the_cleanup_works_when_the_agent_has_deleted_a_file_already(box):
    task = box.task(files={"app.py": APP, "a-evidence.md": "a", "b-evidence.md": "b"}, pushed=False)
    (task.folder / "a-evidence.md").unlink()
    clean_up(task, preflight(box, task)["cleanup"])
    assert task.git("diff", "--name-only", "main") == "app.py"
    assert kept(box, "b-evidence.md") == ["b"]


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs two real accounts")
def test_the_cleanup_needs_nothing_of_the_watchers_account():
    agent = 61002
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder).resolve())
        task = box.task(files={"app.py": APP, "a-evidence.md": "a"}, pushed=False)
        script = " && ".join([*preflight(box, task)["cleanup"], "git add -A", "git diff --cached --name-only main"])
        box.root.chmod(0o755)
        subprocess.run(["chown", "-R", str(agent), box.repo.folder, task.folder], check=True)
        env = os.environ | {"HOME": folder, "XDG_CONFIG_HOME": folder}
        done = subprocess.run(script, shell=True, cwd=task.folder, user=agent, env=env, capture_output=True, text=True)
        assert done.stdout.splitlines()[-1] == "app.py"
        assert kept(box, "a-evidence.md") == ["a"]


def test_preflight_spares_a_file_that_is_always_expected(box):
    box.configure(findings={"always_expected": ["TODO.md"]})
    task = box.task(files={"TODO.md": "x"}, pushed=False)
    assert preflight(box, task, status=0)["clean"]


def test_a_changed_artifact_is_restored_a_deleted_one_is_fine_and_a_rename_counts_by_its_new_name(box):
    box.repo.push({"memory/reports/a.md": "a\n", "memory/reports/b.md": "b\n", "PLAN.md": "plan\n"})
    changes = {"memory/reports/a.md": "changed\n", "memory/reports/b.md": None, "PLAN.md": "edited\n"}
    task = box.task(files=changes | {"README.md": None, "r-evidence.md": "An app.\n"}, expected_files=["**/*.md"])
    [marker] = box.once()
    assert marker["details"]["paths"] == ["memory/reports/a.md", "r-evidence.md"]
    clean_up(task, marker["details"]["cleanup"])
    assert box.kinds_once() == ["CLEARED", "HEAD_ADVANCED"]
    assert task.authorities == ["ANU_HYGIENE"]
    assert kept(box, "memory/reports/a.md") == ["changed\n"]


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
    ("path", "keys", "hygiene", "paths"),
    [
        ("FINDINGS.md", {"expected_files": ["FINDINGS.md"]}, {}, []),
        ("memory/reports/r.md", {"expected_report": "./memory/reports/r.md"}, {}, []),
        ("out/run.log", {}, {"deny": ["**/*.log"]}, ["out/run.log"]),
        ("app.py", {"pr_kind": "artifact"}, {}, ["app.py"]),
    ],
)
def test_the_handoff_and_the_settings_apply_to_the_daemon_and_to_preflight(box, path, keys, hygiene, paths):
    box.configure(hygiene=hygiene)
    task = box.task(files={path: "x\n"}, **{"expected_files": ["**"]} | keys)
    assert [path for marker in box.once() for path in marker["details"]["paths"]] == paths
    assert preflight(box, task, status=len(paths))["paths"] == paths


EVIDENCE = {
    "the base keeps its plans": ({"docs/plans/old.md": "x"}, {"docs/plans/new.md": "x"}, []),
    "the base keeps other documents": ({"docs/old.md": "x"}, {"docs/plans/new.md": "x"}, ["docs/plans/new.md"]),
    "a file refers to it": ({}, {"FINDINGS.md": "x", "README.md": "See FINDINGS.md.\n"}, []),
    "a module imports it": ({}, {"debug_tools.py": "x", "lib.py": "import debug_tools\n"}, []),
    "only an artifact refers to it": ({}, {"FINDINGS.md": "x", "PLAN.md": "FINDINGS.md"}, ["FINDINGS.md", "PLAN.md"]),
    "only an ignore file refers to it": ({}, {"FINDINGS.md": "x", ".dockerignore": "FINDINGS.md"}, ["FINDINGS.md"]),
    "the base ignores it": ({".gitignore": "!\ndist/\n"}, {"web/dist/a.json": "x"}, ["web/dist/a.json"]),
    "a nearer rule lets it in": ({".gitignore": "*.log\n", "a/.gitignore": "!b.log\n"}, {"a/b.log": "x"}, []),
    "source in an ignored folder": ({".gitignore": "build\n"}, {"src/build/steps.py": "x"}, []),
    "the root is tidy": ({"src/a.py": "x"}, {"apps.txt": "x"}, ["apps.txt"]),
    "the root has such files": ({"src/a.py": "x", "colours.txt": "x"}, {"apps.txt": "x"}, []),
}


@pytest.mark.parametrize("case", EVIDENCE)
def test_the_repositorys_own_evidence_settles_a_suspect(box, case):
    base_files, new_files, paths = EVIDENCE[case]
    box.repo.push(base_files)
    task = box.task(pushed=False)
    for name, text in new_files.items():
        put(task.folder / name, text.encode())
    task.git("add", "--force", ".")
    task.commit()
    assert preflight(box, task, status=int(bool(paths)))["paths"] == paths


def test_a_push_with_no_suspect_costs_only_the_diff(box, monkeypatch):
    task = box.task(files={"src/new.py": "x", "tests/test_new.py": "x", "docs/new.md": "x"}, pushed=False)
    worktree = Worktree.at(task.folder)
    asked = Mock(wraps=worktree.run)
    monkeypatch.setattr(worktree, "run", asked)
    find_artifacts(worktree, Hygiene(HygieneSettings(), Scope()), box.repo.head, task.head)
    assert asked.call_count == 1


def test_clean_does_not_speak_for_rule_2(box):
    task = box.task(pushed=False)
    assert "anu-watcher check" in box.cli("preflight", "--worktree", task.folder).stdout


@pytest.mark.parametrize("has_config", [False, True])
def test_preflight_needs_no_config_and_none_of_the_heavy_libraries(box, has_config):
    history = [{"from": "a" * 40, "to": "b" * 40, "authority": "BASE_SYNC"}]
    task = box.task(files={"a-evidence.md": "x"}, head_sha_history=history, authorizations=[GRANT])
    config = ["--config", box.config] if has_config else []
    command = [PROGRAM[0], "-Ximporttime", *PROGRAM[1:], *config, "preflight"]
    done = subprocess.run(command, cwd=task.folder, capture_output=True, text=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "git rm --cached -- a-evidence.md" in done.stdout
    assert not imported & {"pydantic", "git", "loguru", "httpx", "pathspec"}


def test_preflight_never_calls_clean_what_it_cannot_compare(box):
    task = box.task()
    assert "--base" in box.cli("preflight", "--worktree", task.folder, "--base", "nowhere", status=2).stderr
    task.git("checkout", "--orphan", "alone")
    task.commit()
    assert "no history" in box.cli("preflight", "--worktree", task.folder, status=3).stderr
