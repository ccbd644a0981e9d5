"""`check` says of local commits what the daemon then says of the push."""

import pytest

from tests.support.sandbox import APP, FIXED, MICRO, fake_token, gemini, statements


def objections(markers):
    return [(marker["kind"], marker["reasons"]) for marker in markers if marker["kind"] != "HEAD_ADVANCED"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"app.py": APP + statements(80)}, 0),
        ({"app.py": APP + statements(81), "other.py": "X = 1\n"}, 1),
        ({"app.py": FIXED, "a-evidence.md": "x"}, 1),
        ({"app.py": f"{APP}TOKEN = '{fake_token()}'\n"}, 1),
    ],
    ids=["within the order", "too much", "an artifact", "a secret"],
)
def test_check_foretells_the_verdict(box, task, files, status):
    task.review(MICRO, gemini("Another slip."))
    box.once()
    task.commit(files)
    foretold = box.json("check", "--worktree", task.folder, status=status)["objections"]
    task.push()
    assert objections(foretold) == objections(box.once())


def test_check_knows_of_a_revocation(box, task):
    box.cli("revoke", task.id)
    task.commit({"app.py": FIXED})
    assert "no_authorization" in box.cli("check", "--worktree", task.folder, "--task", task.id, status=1).stdout


@pytest.mark.parametrize(("expected", "status"), [("*.py", 0), ("docs/", 1)])
def test_check_judges_any_history_without_a_task(box, expected, status):
    box.repo.commit({"lib.py": "LIMIT = 2\n"})
    box.cli("check", "--worktree", box.repo.folder, "--base", "HEAD~1", "--expected", expected, status=status)


def test_check_says_so_when_no_task_is_on_the_branch(box):
    assert "no task is on this branch" in box.cli("check", "--worktree", box.repo.folder, status=2).stderr
