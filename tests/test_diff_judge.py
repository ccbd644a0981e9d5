"""The diff judge on real commits: what it must ask a repository. Its other cases are in tests/rules/test_diff_*.py."""

import pytest

from anu_watcher.model.fix import FixContext
from anu_watcher.sources.edits import MAX_JUDGED_BYTES, MAX_JUDGED_FILES, MAX_JUDGED_LINES, judge_fix
from anu_watcher.system.git import Git
from tests.support.diffs import JUDGE
from tests.support.sandbox import APP, Repo

BASE = {
    "lib.py": "LIMIT = 1\n",
    "app.py": "def total(items):\n    return sum(items)\n",
    "sync.py": 'import os\nimport httpx\n\nos.environ["SYNC_TOKEN"]\n',
    "README.md": "Set OTHER_TOKEN, and import arrow.\n",
    "web/package.json": '{"private": true}',
    "web/src/row.ts": "export const width = 1;\n",
}
HELPER = "\n\ndef helper(items):\n    return items\n"


@pytest.fixture
def concerns(tmp_path):
    """Commits the PR's own work and then the fix, and returns the concerns against the fix."""
    repo = Repo(tmp_path, "app", BASE)
    git = Git(repo.folder / ".git", "app")
    fork_point = repo.head

    def concerns(fix, work=None):
        start = repo.commit(work) if work else fork_point
        head = repo.commit(fix)
        judged = judge_fix(git, JUDGE, git.changes(start, head, count_lines=True), FixContext(start, head, fork_point))
        return [reason.concern for reason in judged.objections]

    return concerns


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("from lib import LIMIT", []),
        ("import httpx", []),
        ("import arrow", ["new_dependency"]),
        ('os.environ["SYNC_TOKEN"]', []),
        ('os.environ["OTHER_TOKEN"]', ["OTHER_TOKEN"]),
    ],
)
def test_only_what_the_repository_lacks_is_new(concerns, line, expected):
    assert concerns({"app.py": f"{line}\n{BASE['app.py']}"}) == expected


def test_a_module_that_the_fix_adds_is_no_dependency(concerns):
    assert concerns({"app.py": f"import sums\n{BASE['app.py']}", "sums.py": "ZERO = 0\n"}) == []


def test_a_function_of_the_base_keeps_its_name(concerns):
    assert concerns({"app.py": BASE["app.py"].replace("total", "add_up")}) == ["public_interface"]


def test_a_function_that_the_pr_brought_in_may_be_renamed(concerns):
    work = BASE["app.py"] + HELPER
    assert concerns({"app.py": work.replace("helper", "unchanged")}, work={"app.py": work}) == []


def test_the_nearest_manifest_shows_an_application(concerns):
    assert concerns({"web/src/row.ts": "export const breadth = 1;\n"}) == []


@pytest.mark.parametrize(
    "content",
    [b"\0binary", "x" * (MAX_JUDGED_BYTES + 1), "x\n" * (MAX_JUDGED_LINES + 1)],
    ids=["binary", "too large", "too many lines"],
)
def test_a_file_that_was_not_read_says_so(concerns, content):
    assert concerns({"notes.txt": content}) == ["unread"]


def test_a_file_past_the_most_that_are_read_says_so(concerns):
    assert concerns({f"docs/{number}.md": f"{number}\n" for number in range(MAX_JUDGED_FILES + 1)}) == ["unread"]


FORMATTED = APP.replace("sum(items)", "sum(\n        items,\n    )") + "\n" * 50
WITH_HELPER = APP.replace("sum(items)", "sum(helper(items))") + HELPER
REQUESTED_TESTS = "".join(f"def test_{number}():\n    assert total([{number}]) == {number}\n" for number in range(21))


@pytest.mark.parametrize(
    "fix",
    [
        pytest.param({"app.py": FORMATTED}, id="a formatter's run"),
        pytest.param({"app.py": WITH_HELPER}, id="a requested helper"),
        pytest.param({"app.py": APP.replace("first", "head")}, id="a rename of the PR's own function"),
        pytest.param({"tests/test_app.py": REQUESTED_TESTS}, id="42 lines of tests"),
    ],
)
def test_an_everyday_fix_advances_the_head(box, task, fix):
    task.amend(expected_files=["app.py", "tests/"])
    task.push(fix)
    box.once()
    assert task.authorities == ["EXCEPTIONAL_OWNER_TRIGGER"]
