import gc
import os
import re
import tempfile
import time
from functools import cache
from unittest.mock import patch

import pytest
from hypothesis import settings
from loguru._better_exceptions import ExceptionFormatter

from tests.support.github import TOKEN, GitHub
from tests.support.github_schema import SCHEMA_FILE
from tests.support.sandbox import GIT_ENVIRONMENT, GRANT, Sandbox

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

MEMORY_DISK = "/dev/shm"
KEPT_VARIABLES = re.compile(r"CI|HOME|LANG|LOGNAME|PATH|TERM|TMPDIR|USER|XDG_CACHE_HOME|(COV|LC_|LD_|PYTEST|PYTHON).*")


def pytest_configure():
    # Without bytecode, each of the hundreds of programs that the tests start would compile its source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Each run of the program sets up its log, for which loguru would work out Python's folders again.
    ExceptionFormatter._get_lib_dirs = staticmethod(cache(ExceptionFormatter._get_lib_dirs))
    # Files in memory save a fifth of the time. Set TMPDIR to test on a disk.
    if "TMPDIR" not in os.environ and can_hold_sandboxes(MEMORY_DISK):
        os.environ["TMPDIR"] = MEMORY_DISK
        tempfile.tempdir = MEMORY_DISK


def can_hold_sandboxes(folder):
    """In a container it is often small, and lets no script run."""
    if not os.access(folder, os.W_OK):
        return False
    disk = os.statvfs(folder)
    if disk.f_flag & os.ST_NOEXEC:
        return False
    return disk.f_bavail * disk.f_frsize > 2 << 30


def pytest_collection_finish():
    """What is loaded by now never dies, so the collector need not walk it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _isolated():
    """No test sees the developer's config, token or proxy. A small environment also makes each process cheaper."""
    kept = {name: value for name, value in os.environ.items() if KEPT_VARIABLES.fullmatch(name)}
    with patch.dict(os.environ, kept | GIT_ENVIRONMENT, clear=True):
        yield


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path / "xdg"))
    monkeypatch.delenv("ANU_WATCHER_CONFIG", raising=False)  # each run of the program sets it, for its hooks


@pytest.fixture
def box(tmp_path):
    """Its daemons are forked. A test of starting and stopping asks for `box.start(program=PROGRAM)`."""
    sandbox = Sandbox(tmp_path.resolve(), daemon_program=None)
    yield sandbox
    sandbox.close()


@pytest.fixture
def task(box):
    """Pushed, authorized for three rounds, and pinned."""
    task = box.task(authorizations=[GRANT])
    assert box.once() == []
    return task


@pytest.fixture
def later(monkeypatch):
    """Sets this process's clock forward."""

    def later(minutes):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + 60 * minutes)

    return later


@pytest.fixture
def hub(box):
    if not SCHEMA_FILE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "GitHub's schema is missing: `make test` fetches it with npm"
        )
    github = GitHub()
    box.configure(github={"api_url": github.url})
    box.env["GH_TOKEN"] = TOKEN
    yield github
    box.close()
    github.close()
    assert not github.mistakes, github.mistakes[0]


@pytest.fixture
def open_pr(box, hub):
    def open_pr(task_id="task-1", **keys):
        task = box.task(task_id, **{"authorizations": [GRANT]} | keys)
        repository = hub.host("acme/app", box.repo.remote)
        task.pr = hub.open(repository, task.branch)
        task.amend(repo="acme/app")
        return task

    return open_pr


@pytest.fixture
def pr_task(box, open_pr):
    """Like `task`, with a pull request on the stand-in as `.pr`."""
    task = open_pr()
    assert box.once() == []
    return task
