"""Git set-ups that a busy host already has."""

import os
import shutil
import unicodedata

import pytest

from anu_watcher.sources.remote_names import github_repo
from tests.support.sandbox import APP, FIXED, GRANT, MICRO, Task, git

PUBLIC_API = "https://api.github.com"


def set_globally(box, monkeypatch, settings):
    """For the watcher only: the test's own git keeps its defaults."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(file := box.root / "gitconfig"))
    for key, value in settings.items():
        git(box.root, "config", "--file", file, key, value)


def problems(box):
    checks = box.json("doctor", status=1)["checks"]
    return [check["finding"] for check in checks if check["status"] == "problem"]


@pytest.fixture
def alias(box, monkeypatch):
    """Makes an SSH alias for a host. The real ssh reads it, and a connection is served from the sandbox."""
    if not shutil.which("ssh"):
        pytest.skip("ssh is not installed")
    settings = box.root / "ssh_config"
    serve = f'for command; do :; done; cd {box.root}; exec sh -c "$command"'
    monkeypatch.setenv("GIT_SSH_COMMAND", box.script("ssh", f'[ "$1" = -G ] && exec ssh -F {settings} "$@"\n{serve}'))

    def alias(host):
        name = f"work-{os.urandom(4).hex()}"  # answers are cached
        settings.write_text(f"Host {name}\n  HostName {host}\n")
        return name

    return alias


@pytest.mark.parametrize(
    ("url", "host", "repo"),
    [
        ("git@{}:acme/app.git", "github.com", "acme/app"),
        ("{}:acme/app", "ssh.github.com", "acme/app"),
        ("ssh://git@{}:443/acme/app.git", "github.com", "acme/app"),
        ("git@{}:acme/app.git", "git.example.com", None),
        ("https://{}/acme/app.git", "github.com", None),
    ],
)
def test_an_ssh_alias_stands_for_its_host(alias, url, host, repo):
    assert github_repo(url.format(alias(host)), PUBLIC_API) == repo


def test_the_accounts_shorthand_for_github_is_github(box, monkeypatch):
    set_globally(box, monkeypatch, {"url.https://github.com/.insteadOf": "shorthand:"})
    assert github_repo("shorthand:acme/app", PUBLIC_API) == "acme/app"


def test_findings_are_seen_when_origin_is_an_ssh_alias(box, hub, alias):
    task = box.task(authorizations=[GRANT])
    hub.open(hub.host("acme/app", box.repo.remote), task.branch).thread(MICRO)
    (box.root / "acme").symlink_to(box.root)
    task.git("remote", "set-url", "origin", f"git@{alias('127.0.0.1')}:acme/app.git")
    assert "EXPECTED_FILES_MICRO_FIX" in box.kinds_once()


def test_the_defaults_of_git_3_work(box, monkeypatch):
    task = box.task(authorizations=[GRANT])
    defaults = {"safe.bareRepository": "explicit", "init.defaultRefFormat": "reftable"}
    set_globally(box, monkeypatch, defaults | {"init.defaultObjectFormat": "sha256"})
    box.env["GIT_DEFAULT_HASH"] = "sha256"  # the same, for a git that is too old to know that setting
    box.once()
    task.push({"app.py": FIXED})
    assert "HEAD_ADVANCED" in box.kinds_once()


def test_a_sha256_remote_is_watched(box, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        task = box.task(authorizations=[GRANT])
    box.once()
    box.repo.push({"lib.py": "LIMIT = 2\n"})
    task.commit({"app.py": FIXED})
    head = task.sync_with_base()
    box.once()
    assert len(head) == 64
    assert task.handoff["head_sha"] == head


def test_a_repositorys_own_url_rewriting_is_followed(box):
    task = box.task(authorizations=[GRANT])
    task.git("config", f"url.{box.root}/.insteadOf", "ours:")
    task.git("remote", "set-url", "origin", "ours:app.git")
    box.once()
    assert task.handoff["head_sha"] == task.head


def test_a_repositorys_url_rewriting_runs_no_command(box):
    task = box.task()
    task.git("config", "protocol.ext.allow", "always")
    task.git("config", f"url.ext::touch {box.root}/ran .insteadOf", "ours:")
    task.git("remote", "set-url", "origin", "ours:app.git")
    box.once(status=3)
    assert not (box.root / "ran").exists()


def test_a_branch_in_decomposed_unicode_is_watched(box):
    branch = unicodedata.normalize("NFD", "work/수정-café")
    box.repo.git("worktree", "add", "--quiet", "-b", branch, box.root / "agent", "main")
    task = Task(box, box.repo, "task-1", box.root / "agent", branch)
    task.push({"app.py": APP})
    task.hand_off().callback()
    assert "CALLBACK_ACCEPTED" in box.kinds_once()
    assert task.handoff["head_sha"] == task.head


def test_doctor_fails_when_a_remote_can_be_listed_but_not_fetched(box):
    box.task()
    blob = box.repo.git("rev-parse", "main:lib.py")
    (box.repo.remote / "objects" / blob[:2] / blob[2:]).unlink()
    [problem] = problems(box)[-1:]
    assert blob in problem


def test_doctor_fails_when_the_base_branch_is_missing(box):
    box.task(base_branch="develop")
    assert "task-1: its remote has no branch develop" in problems(box)


def test_doctor_fails_when_the_push_guard_is_gone(box):
    task = box.task()
    box.cli("install", "hook", task.folder)
    (box.repo.folder / ".git/hooks/pre-push").write_text("#!/bin/sh\n")
    assert any("push guard" in problem for problem in problems(box))


def test_doctor_fails_when_the_second_opinion_does(box):
    box.configure(findings={"second_opinion": [box.script("model", "echo not logged in >&2; exit 1")]})
    assert any("not logged in" in problem for problem in problems(box))


def test_a_clean_base_merge_of_a_union_file_is_accepted(box):
    box.repo.push({".gitattributes": "NEWS merge=union\n", "NEWS": "old\n"})
    task = box.task(files={"NEWS": "old\nours\n"}, expected_files=["NEWS"])
    box.once()
    box.repo.push({"NEWS": "old\ntheirs\n"})
    task.sync_with_base()
    box.once()
    assert task.authorities[-1] == "BASE_SYNC"


def test_a_squash_merge_ends_the_task_while_its_branch_is_still_there(box, task):
    task.repo.git("merge", "--squash", task.branch)
    task.repo.push({})
    task.repo.push({"app.py": FIXED})
    [marker] = box.once()
    assert marker["details"]["merged"]


def test_doctor_names_the_token_that_github_refuses(box, hub, open_pr):
    open_pr()
    hub.token = "rotated"
    assert "GitHub: it refused the token from GH_TOKEN" in problems(box)
