"""The push guard, under real pushes."""

import re
import shutil
import sys

import pytest

from anu_watcher.sources.push_guard import lost_guard
from anu_watcher.sources.worktree import Worktree
from tests.support.sandbox import FIXED, Checkout, git

LEAK = {"a-evidence.md": "x"}


@pytest.fixture
def task(box):
    return box.task()


@pytest.fixture
def hooks(box, task):
    (folder := box.repo.folder / ".git/hooks").mkdir()
    return folder


def install(box, task):
    return box.cli("install", "hook", task.folder).stdout


def is_refused(checkout, files):
    try:
        checkout.push(files)
    except AssertionError as error:
        assert "failed to push" in str(error)
        return True
    return False


def loss(task):
    return lost_guard(Worktree.at(task.folder))


def branch_off(task, *flags):
    task.git("checkout", "--quiet", *flags, "other")
    return Checkout(task.folder, "other")


def guard_says(box, checkout, status):
    """As git would call it, but in this process."""
    refs = f"HEAD {checkout.head} refs/heads/{checkout.branch} {'0' * 40}\n"
    return box.cli("preflight", "--worktree", checkout.folder, "--pre-push=origin", stdin=refs, status=status)


@pytest.mark.parametrize("has_own_folder", [False, True])
def test_it_judges_the_refs_being_pushed_and_keeps_the_old_hook(box, task, hooks, has_own_folder):
    if has_own_folder:
        (hooks := box.root / "hooks").mkdir()
        task.git("config", "core.hooksPath", hooks)
    box.script(hooks / "pre-push", f'{{ basename "$0"; echo "$1"; cat; }} > {box.root}/seen')
    install(box, task)
    install(box, task)
    clean = task.commit({"app.py": FIXED})
    task.commit(LEAK)
    task.git("push", "origin", f"{clean}:refs/heads/{task.branch}")
    assert (box.root / "seen").read_text().split()[:3] == ["pre-push", "origin", clean]
    with pytest.raises(AssertionError, match="failed to push"):
        git(box.repo.folder, "push", "origin", task.branch)
    task.git("push", "origin", "--delete", task.branch)


@pytest.mark.parametrize("folder", [".githooks", ".husky/_"])
def test_a_tracked_hook_is_left_alone_and_the_printed_line_guards(box, task, folder):
    script = task.folder / folder.removesuffix("/_") / "pre-push"
    (task.folder / folder).mkdir(parents=True)
    box.script(task.folder / folder / "pre-push", f'sh -e "{script}" "$@"')
    box.script(script, "true")
    task.git("add", "-A")
    task.commit()
    task.git("config", "core.hooksPath", folder)
    line = install(box, task).splitlines()[-1]
    assert task.git("status", "--porcelain") == ""
    assert "does not run it" in loss(task)
    box.script(script, line)
    assert loss(task) is None
    assert is_refused(task, LEAK)


def test_a_machine_wide_hooks_folder_is_not_written_to(box, task, monkeypatch):
    (box.root / "gitconfig").write_text(f"[core]\nhooksPath = {box.root}/everywhere\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(box.root / "gitconfig"))
    assert "Add this" in install(box, task)
    assert not (box.root / "everywhere").exists()


def test_a_hooks_folder_that_is_a_link_into_the_checkout_is_not_written_to(box, task):
    (tracked := box.repo.folder / "hooks").mkdir()
    (box.repo.folder / ".git/hooks").symlink_to(tracked)
    install(box, task)
    assert list(tracked.iterdir()) == []


@pytest.mark.skipif(not shutil.which("lefthook"), reason="lefthook is not installed")
def test_under_lefthook_the_printed_command_guards(box, task):
    task.commit({"lefthook.yml": "pre-commit:\n  commands: {}\n"})
    printed = install(box, task).splitlines()[1:-1]
    (task.folder / "lefthook-local.yml").write_text("\n".join(printed) + "\n")
    task.git("-c", "alias.lefthook=!lefthook", "lefthook", "install")
    assert loss(task) is None
    assert is_refused(task, LEAK)


def test_an_overwritten_guard_is_missed_and_can_be_installed_again(box, task, hooks):
    box.script(hooks / "pre-push", "echo first")
    install(box, task)
    box.script(hooks / "pre-push", "echo second")
    assert "does not run it" in loss(task)
    install(box, task)
    assert loss(task) is None
    assert "second" in (hooks / "pre-push.kept").read_text()
    assert "first" in (hooks / "pre-push.kept.1").read_text()


def test_a_guard_that_pre_commit_has_adopted_is_not_wrapped_again(box, task, hooks):
    install(box, task)
    (hooks / "pre-push").rename(hooks / "pre-push.legacy")
    box.script(hooks / "pre-push", "exec pre-commit hook-impl")
    assert "runs already" in install(box, task)


def test_a_guard_that_was_never_installed_is_not_missed(task):
    assert loss(task) is None


@pytest.mark.parametrize("python", ["/nowhere/python", "false"])
def test_a_guard_that_cannot_start_is_missed_and_refuses_nothing(box, task, python):
    install(box, task)
    guard = box.repo.folder / ".git/anu-watcher-guard"
    guard.write_text(re.sub(re.escape(sys.executable), python, guard.read_text()))
    assert "which is gone" in loss(task)
    assert not is_refused(task, {"app.py": FIXED})


def test_a_broken_config_refuses_nothing(box, task):
    box.config.write_text("[")
    assert "was not checked" in guard_says(box, task, status=0).stderr


def test_an_orphan_branch_is_not_refused(box, task):
    orphan = branch_off(task, "--orphan")
    orphan.commit()
    assert "no history" in guard_says(box, orphan, status=0).stderr


def test_a_stacked_branch_does_not_answer_for_its_parents_files(box, task):
    task.push({"PLAN.md": "x"})
    child = branch_off(task, "-b")
    child.commit({"PLAN.md": "edited"})
    assert guard_says(box, child, status=0).output == ""


def test_a_stacked_branch_answers_for_its_own(box, task):
    task.push({"PLAN.md": "x"})
    child = branch_off(task, "-b")
    child.push(LEAK)
    report = guard_says(box, child, status=1).stdout
    assert "a-evidence.md" in report
    assert "PLAN.md" not in report


def test_under_pre_commit_it_judges_the_ref_that_the_framework_names(box, task):
    box.env |= {"PRE_COMMIT_TO_REF": task.push(LEAK), "PRE_COMMIT_REMOTE_BRANCH": f"refs/heads/{task.branch}"}
    assert box.json("preflight", "--worktree", box.repo.folder, status=1)["paths"] == ["a-evidence.md"]
