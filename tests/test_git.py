"""Questions to git, in a mirror and in an agent's worktree."""

import time

import pytest

from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.worktree import Worktree


def mirror_of(box, *branches):
    mirror = Mirror(box.state_dir, str(box.repo.remote), lambda url: ([], {}))
    mirror.refresh(time.monotonic(), "main", *branches)
    return mirror


@pytest.fixture(params=["mirror", "worktree"])
def reader(request, box):
    if request.param == "mirror":
        return lambda task: mirror_of(box, task.branch)
    return lambda task: Worktree.at(task.folder)


def both_add_a_line(box, on_base=None, on_branch=None):
    box.repo.push({"docs/NEWS": "old\n"} | (on_base or {}))
    task = box.task(files={"docs/NEWS": "old\nours\n"} | (on_branch or {}))
    return task, box.repo.push({"docs/NEWS": "old\ntheirs\n"})


def test_a_merge_honours_the_attributes_of_the_base(box, reader):
    task, base = both_add_a_line(box, on_base={"docs/.gitattributes": "NEWS merge=union\n"})
    git = reader(task)
    merge = git.merge(task.head, base, base)
    assert merge.conflicts == ()
    assert git.ask("cat-file", "blob", f"{merge.tree}:docs/NEWS").text == "old\nours\ntheirs"


def test_a_merge_ignores_the_attributes_of_the_branch(box, reader):
    task, base = both_add_a_line(box, on_branch={".gitattributes": "* merge=union\n"})
    assert reader(task).merge(task.head, base, base).conflicts == ("docs/NEWS",)


def test_a_merge_runs_no_driver_that_a_worktree_defines(box):
    task, base = both_add_a_line(box, on_base={".gitattributes": "* merge=own\n"})
    task.git("config", "merge.own.driver", "true")
    task.git("config", "merge.default", "own")
    assert Worktree.at(task.folder).merge(task.head, base, base).conflicts == ("docs/NEWS",)


def test_a_merge_writes_nothing_into_a_worktree(box):
    task, base = both_add_a_line(box)
    before = task.git("count-objects")
    Worktree.at(task.folder).merge(task.head, base, base)
    assert task.git("count-objects") == before


def test_a_merge_from_a_fork_point_leaves_out_what_came_before_it(box, reader):
    task = box.task(files={"parent.py": "x = 1\n"})
    fork = task.head
    head = task.push({"child.py": "y = 1\n"})
    base = box.repo.push({"lib.py": "LIMIT = 2\n"})
    git = reader(task)
    merge = git.merge(head, base, base, fork)
    assert [change.path for change in git.changes(base, merge.tree)] == ["child.py"]
