"""Secrets in a PR's commits, read from real repositories."""

import base64

import pytest

from anu_watcher.model.errors import TooLarge
from anu_watcher.rules import secrets
from anu_watcher.sources import leaks as source
from anu_watcher.sources.leaks import leaks
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system import git as git_module
from tests.support.sandbox import codes, fake_token, gemini

TOKEN = fake_token()


@pytest.fixture
def repo(box):
    box.repo.git("checkout", "--quiet", "-b", "work")
    return box.repo


def scan(repo, earlier_head=None):
    return leaks(Worktree.at(repo.folder), repo.git("rev-parse", "main"), repo.head, earlier_head)


def places(repo):
    return [(leak.path, leak.value) for leak in scan(repo)]


def add_to_base(repo, files):
    repo.git("checkout", "--quiet", "main")
    repo.commit(files)
    repo.git("checkout", "--quiet", "work")


def merge_base(repo, *flags):
    repo.git("merge", "--quiet", "--no-edit", *flags, "main")


def manifest(password):
    return f"kind: Secret\ndata:\n  username: YWRtaW4=\n  db: {base64.b64encode(password.encode()).decode()}\n"


def test_a_secret_is_placed_at_its_first_commit_even_once_removed(repo):
    first = repo.commit({"a\n:b.py": TOKEN})
    repo.commit({"a\n:b.py": None, "c.py": f"x = '{TOKEN}'"})
    repo.commit({"c.py": None})
    assert [(leak.path, leak.commit) for leak in scan(repo)] == [("a\n:b.py", first)]


def test_a_commit_message_is_searched(repo):
    repo.commit(message=f":100644 Use\n\n{TOKEN}")
    assert places(repo) == [("its message", TOKEN)]


def test_a_utf16_script_is_searched(repo):
    key = "AKIA" + TOKEN[4:20].upper()
    repo.commit({"deploy.ps1": f"$id = '{key}'\r\n".encode("utf-16")})
    assert places(repo) == [("deploy.ps1", key)]


def test_a_changed_line_is_read_with_the_rest_of_its_file(repo):
    add_to_base(repo, {"secret.yaml": manifest(TOKEN[4:20])})
    merge_base(repo)
    repo.commit({"secret.yaml": manifest(TOKEN[20:36])})
    assert [base64.b64decode(leak.value).decode() for leak in scan(repo)] == [TOKEN[20:36]]


def test_a_secret_of_the_base_is_not_the_prs_even_when_its_file_is_moved_and_edited(repo):
    text = f"a = '{TOKEN}'\n" + "b = 1\n" * 20
    repo.commit({"app.py": "x = 1\n"})
    add_to_base(repo, {"old.py": text})
    merge_base(repo)
    repo.commit({"old.py": None, "new.py": text + "c = 2\n"})
    assert places(repo) == []


def test_a_secret_added_inside_a_merge_is_found(repo):
    repo.commit({"app.py": "x = 1\n"})
    add_to_base(repo, {"other.py": "y = 1\n"})
    merge_base(repo, "--no-commit")
    repo.commit({"other.py": f"y = '{TOKEN}'\n"})
    assert places(repo) == [("other.py", TOKEN)]


def test_no_commit_is_scanned_twice_even_after_a_merge_of_the_base(repo, monkeypatch):
    earlier = repo.commit({"a.py": TOKEN}, message="First")
    scan(repo)
    scanned = []
    monkeypatch.setattr(secrets, "find", lambda text, path="": scanned.append(path) or {})
    add_to_base(repo, {"other.py": "y = 1\n"})
    merge_base(repo)
    repo.commit({"b.py": "x = 1\n"})
    assert [leak.value for leak in scan(repo, earlier)] == [TOKEN]
    assert list(filter(None, scanned)) == ["b.py"]


def test_the_earlier_heads_secrets_are_carried_forward(repo):
    earlier = repo.commit({"a.py": TOKEN})
    scan(repo)
    repo.commit({"b.py": fake_token(2)})
    assert [leak.path for leak in scan(repo, earlier)] == ["a.py", "b.py"]


def test_an_earlier_head_that_was_rewritten_away_counts_for_nothing(repo):
    earlier = repo.commit({"a.py": TOKEN})
    scan(repo)
    repo.git("reset", "--quiet", "--hard", "main")
    repo.commit({"a.py": "x = 1\n"})
    assert scan(repo, earlier) == []


def test_commits_that_are_too_large_only_together_are_still_scanned(repo, monkeypatch):
    monkeypatch.setattr(git_module, "MAX_OUTPUT", 5000)
    repo.commit({"a.txt": "a\n" * 1500})
    repo.commit({"b.txt": "b\n" * 1500 + TOKEN})
    assert places(repo) == [("b.txt", TOKEN)]


@pytest.mark.parametrize(("module", "limit"), [(git_module, "MAX_OUTPUT"), (source, "MAX_PR_BYTES")])
def test_a_pr_past_a_limit_is_refused_and_not_read_again(repo, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5000)
    repo.commit({"a.txt": "a\n" * 3000})
    with pytest.raises(TooLarge):
        scan(repo)
    monkeypatch.delattr(source, "read_commits")
    with pytest.raises(TooLarge):
        scan(repo)


def test_a_kubernetes_secret_that_a_reviewer_quotes_decoded_is_written_nowhere(box):
    password = TOKEN[4:24]
    task = box.task(files={"db.yaml": manifest(password)}, expected_files=["db.yaml"])
    task.review({"path": "db.yaml", "line": 4, "body": gemini(f"The password `{password}` must go.", "high")})
    box.once()
    shown = [box.cli(*words, status=None).output for words in (["inbox"], ["explain", task.id], ["status", task.id])]
    assert "must go" in box.everything_written()
    assert password not in "".join([box.everything_written(), *shown])


def test_a_password_in_a_crlf_file_keeps_a_pr_from_being_ready(box):
    task = box.task(files={"app.yml": f"password: {TOKEN[4:24]}\r\n"}, expected_files=["app.yml"])
    task.review()
    assert [codes(marker) for marker in box.once()] == [{"credential"}]
    assert task.state == "NEEDS_CHAIR"
