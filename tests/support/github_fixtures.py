"""Fixtures for the tests of the forge alone. A test module names this in `pytest_plugins`."""

import pytest

from tests.support.github import TOKEN
from tests.support.github_forge import ForgeBench
from tests.support.github_schema import require_schema


@pytest.fixture(scope="session")
def _shared_bench(tmp_path_factory):
    require_schema()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GH_TOKEN", TOKEN)
        bench = ForgeBench(tmp_path_factory.mktemp("forge"))
    yield bench
    bench.close()


@pytest.fixture
def github(_shared_bench):
    _shared_bench.reset()
    _shared_bench.hub.mistakes.clear()
    yield _shared_bench
    assert _shared_bench.hub.mistakes == []


@pytest.fixture
def pr(github):
    return github.pr
