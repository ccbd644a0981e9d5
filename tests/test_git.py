"""Questions to git, in a mirror and in an agent's worktree."""

import shutil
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


def test_a_mirror_fetches_only_the_branches_that_were_named(box):
    ours = box.task("ours")
    other = box.task("other", {"other.py": ""})
    assert mirror_of(box, ours.branch).resolve(f"{ours.head}^0", f"{other.head}^0") == [ours.head, None]


@pytest.mark.parametrize("route", ["local", "by name", "by listing"])
def test_one_fetch_serves_a_burst(box, monkeypatch, route):
    if route != "local":
        monkeypatch.setattr("anu_watcher.sources.mirror.local_git_dir", lambda remote: None)
    if route == "by listing":
        monkeypatch.setattr("anu_watcher.sources.mirror._MOST_BY_NAME", 0)
    first = box.task("first")
    second = box.task("second")
    mirror = mirror_of(box, first.branch, second.branch)
    head = second.push({"app.py": ""})
    since = time.monotonic()
    mirror.tip(first.branch, since)
    shutil.rmtree(box.repo.remote)
    assert mirror.tip(second.branch, since) == head


def test_a_deleted_branch_makes_way_for_one_below_its_name(box):
    task = box.task()
    mirror = mirror_of(box, task.branch)
    task.git("push", "--delete", "origin", task.branch)
    task.git("push", "origin", f"HEAD:refs/heads/{task.branch}/again")
    assert mirror.tip(task.branch, time.monotonic()) is None
    assert mirror.tip(f"{task.branch}/again", time.monotonic()) == task.head


def test_a_listing_from_before_the_last_fetch_moves_no_tip_back(box):
    first = box.task("first")
    second = box.task("second")
    long_ago = time.monotonic()
    mirror = mirror_of(box, first.branch)
    head = first.push({"app.py": ""})
    mirror.tip(first.branch, time.monotonic())
    assert mirror.refresh(long_ago, first.branch, second.branch)[first.branch] == head


def test_a_quiet_local_remote_is_listed_without_git_until_a_branch_moves(box, monkeypatch):
    monkeypatch.setattr("anu_watcher.sources.listing._SETTLED_SECONDS", 0)
    task = box.task()
    mirror = mirror_of(box)
    mirror.list_remote()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert task.branch in mirror.list_remote().tips
    head = task.push({"app.py": ""})
    assert mirror.list_remote().tips[task.branch] == head


def test_garbage_collection_keeps_accepted_heads_and_lets_unasked_branches_go(box):
    task = box.task()
    mirror = mirror_of(box, task.branch)
    accepted = task.head
    unaccepted = task.push({"app.py": ""})
    mirror.tip(task.branch, time.monotonic())
    for _ in range(2):
        mirror.collect_garbage([accepted])
    mirror.run("prune")
    assert mirror.resolve(f"{accepted}^{{object}}", f"{unaccepted}:app.py") == [accepted, None]


def test_more_names_than_a_pipe_holds_are_resolved(box):
    names = [box.repo.head] * 5000
    assert Worktree.at(box.repo.folder).resolve(*names) == names


def test_a_worktree_is_on_the_branch_that_an_alias_stands_for(task):
    task.git("symbolic-ref", "refs/heads/alias", f"refs/heads/{task.branch}")
    task.git("symbolic-ref", "HEAD", "refs/heads/alias")
    assert Worktree.at(task.folder).branch() == task.branch


def test_a_head_file_may_end_in_crlf(task):
    worktree = Worktree.at(task.folder)
    (worktree.git_dir / "HEAD").write_bytes(f"ref: refs/heads/{task.branch}\r\n".encode())
    assert worktree.branch() == task.branch


def test_a_worktree_is_found_again_when_its_repository_moves_behind_a_link(box, task):
    link = box.repo.folder
    link.symlink_to(link.rename(box.root / "first"))
    assert Worktree.at(task.folder)
    link.unlink()
    link.symlink_to((box.root / "first").rename(box.root / "second"))
    assert Worktree.at(task.folder)
