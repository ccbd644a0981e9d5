"""Telling from git alone whether a branch was merged."""

import time

import pytest

from anu_watcher.forges.plain_git import PlainGit
from anu_watcher.model.pull import Target
from tests.support.sandbox import APP, FIXED
from tests.test_git import mirror_of

SETTINGS = "".join(f"SETTING_{number} = {number}\n" for number in range(20))


@pytest.fixture
def branch(box):
    """Two commits: one adds a file, and one edits a file of the base."""
    box.repo.push({"settings.py": SETTINGS})
    task = box.task()
    task.push({"settings.py": SETTINGS.replace("= 0\n", "= None\n")})
    return task


def squash(task):
    task.repo.git("merge", "--squash", task.branch)
    task.repo.push({})


def state_of(task):
    target = Target(task.id, str(task.repo.remote), task.branch, last_head=task.head)
    return PlainGit(task.box.mirror).observe(target, time.monotonic()).pull.state


def squashed_after_the_base_edited_the_same_file(task):
    task.repo.push({"settings.py": SETTINGS.replace("= 19", "= 190")})
    squash(task)


def squashed_and_then_rewritten_on_the_base(task):
    squash(task)
    task.repo.push({"app.py": None, "settings.py": "", "lib.py": ""})


def squashed_and_deleted(task):
    squash(task)
    task.git("push", "--delete", "origin", task.branch)


def squashed_on_a_branch_that_was_then_merged(task):
    task.repo.git("checkout", "-b", "staging")
    task.repo.git("merge", "--squash", task.branch)
    task.repo.commit()
    task.repo.git("checkout", "main")
    task.repo.git("merge", "--no-ff", "--no-edit", "staging")
    task.repo.push()


def rebased_onto_the_base(task):
    task.repo.commit({"lib.py": "LIMIT = 2\n"})
    task.repo.git("cherry-pick", f"main..{task.branch}")
    task.repo.push()


def only_partly_taken(task):
    task.repo.push({"app.py": APP})


def taken_with_a_difference(task):
    task.repo.push({"app.py": APP, "settings.py": SETTINGS.replace("= 0\n", "= False\n")})


def pushed_again_after_the_squash(task):
    squash(task)
    task.push({"app.py": FIXED})


def partly_undone_after_the_squash(task):
    squash(task)
    task.push({"app.py": None})


def reverted_to_nothing(task):
    task.push({"app.py": None, "settings.py": SETTINGS})
    task.repo.push({})


@pytest.fixture(autouse=True)
def _mirror_has_seen_the_branch(box, branch):
    box.mirror = mirror_of(box, branch.branch)


@pytest.mark.parametrize(
    ("event", "state"),
    [
        (squashed_after_the_base_edited_the_same_file, "merged"),
        (squashed_and_then_rewritten_on_the_base, "merged"),
        (squashed_and_deleted, "merged"),
        (squashed_on_a_branch_that_was_then_merged, "merged"),
        (rebased_onto_the_base, "merged"),
        (only_partly_taken, "open"),
        (taken_with_a_difference, "open"),
        (pushed_again_after_the_squash, "open"),
        (partly_undone_after_the_squash, "open"),
        (reverted_to_nothing, "open"),
    ],
)
def test_a_branch_is_merged_only_if_the_base_took_exactly_its_change(branch, event, state):
    event(branch)
    assert state_of(branch) == state
