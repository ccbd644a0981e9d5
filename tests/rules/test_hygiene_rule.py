"""Rule 3's policy, with no repository."""

import tomllib

import pytest

from anu_watcher.model.change import ABSENT, Change
from anu_watcher.model.config import HygieneSettings
from anu_watcher.model.scope import Scope
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.hygiene.decide import decide
from anu_watcher.rules.hygiene.facts import RepositoryFacts
from anu_watcher.rules.hygiene.suspects import GITLINK, convicts
from tests.support.sandbox import ROOT

PATHS = tomllib.loads((ROOT / "fixtures/paths.toml").read_text())
TIDY = {"base_folders": {"src"}, "base_root_files": {"README.md", "requirements.txt"}}


def new(path):
    return Change(path, old_mode=ABSENT)


def deleted(path):
    return Change(path, new_mode=ABSENT)


def is_flagged(change, settings=None, scope=None, facts=None):
    hygiene = Hygiene(HygieneSettings(**settings or {}), Scope(**scope or {}))
    suspicion = hygiene.suspects([change]).get(change)
    if suspicion:
        return bool(convicts(change.path, suspicion, RepositoryFacts(**facts or {})))
    return change in hygiene.contaminants([change])


@pytest.mark.parametrize("path", PATHS["artifacts"])
def test_an_artifact_is_flagged(path):
    assert is_flagged(new(path), facts=TIDY)


@pytest.mark.parametrize("path", PATHS["fine"])
def test_an_ordinary_file_is_not(path):
    assert not is_flagged(new(path), facts=TIDY)


@pytest.mark.parametrize("path", PATHS["artifacts"])
def test_deleting_a_file_of_the_base_is_never_hygiene(path):
    assert not is_flagged(deleted(path))


FLAGGED = {
    "a changed report": (Change("memory/reports/a.md"), {}),
    "evidence that the task names": (new("a-evidence.md"), {"scope": {"expected": ("a-evidence.md",)}}),
    "a plan that only a glob expects": (new("PLAN.md"), {"scope": {"expected": ("*.md",)}}),
    "a report where none is allowed": (
        new("memory/reports/r.md"),
        {"scope": {"reports": ("memory/reports/r.md",)}, "settings": {"allow_expected_report": False}},
    ),
    "a document named after this task": (new("docs/fix-login-plan.md"), {"scope": {"task_ids": ("fix-login",)}}),
    "any checklist, when strict": (new("docs/release-checklist.md"), {"settings": {"strict_documents": True}}),
    "what is both denied and allowed": (Change("a/b.py"), {"settings": {"deny": ("a",), "allow": ("a",)}}),
    "code in an artifact PR": (new("app.py"), {"scope": {"artifact_pr": True}}),
    "code deleted by an artifact PR": (deleted("app.py"), {"scope": {"artifact_pr": True}}),
    "a dependency in an artifact PR": (new("node_modules/a.js"), {"scope": {"artifact_pr": True}}),
    "a nested repository": (Change("work/copy", ABSENT, GITLINK), {}),
    "a one-off script in a tidy root": (new("fix_imports.py"), {"facts": TIDY}),
    "a plan that is kept but ignored": (
        new("plans/a.md"),
        {"facts": {"base_folders": {"plans"}, "ignored": {"plans/a.md"}}},
    ),
}
CLEARED = {
    "a changed plan of the base": (Change("PLAN.md"), {}),
    "a plan that the task names": (new("PLAN.md"), {"scope": {"expected": ("PLAN.md",)}}),
    "an ignored file that the task names": (
        new("run.log"),
        {"scope": {"expected": ("run.log",)}, "facts": {"ignored": {"run.log"}}},
    ),
    "the expected report": (new("FINDINGS.md"), {"scope": {"reports": ("FINDINGS.md",)}}),
    "an allowed report": (new("memory/reports/a.md"), {"settings": {"allow": ("memory/reports",)}}),
    "an allowed suspect": (new("run.log"), {"settings": {"allow": ("*.log",)}}),
    "a report in an artifact PR": (new("memory/reports/r.json"), {"scope": {"artifact_pr": True}}),
    "a plan's data in an artifact PR": (new("docs/plans/plan.json"), {"scope": {"artifact_pr": True}}),
    "a script in a flat repository": (new("fix_imports.py"), {}),
    "a plan where the base keeps them": (new("docs/plans/a.md"), {"facts": {"base_folders": {"docs/plans"}}}),
    "a task's plan where the base keeps them": (
        new("docs/tasks/task-7-plan.md"),
        {"facts": {"base_folders": {"docs/tasks"}}},
    ),
    "a build that the base commits on purpose": (
        new("dist/a.json"),
        {"facts": {"base_folders": {"dist"}, "ignored": {"dist/a.json"}}},
    ),
}


@pytest.mark.parametrize("case", FLAGGED)
def test_the_task_the_settings_and_the_repository_can_accuse(case):
    change, given = FLAGGED[case]
    assert is_flagged(change, **given)


@pytest.mark.parametrize("case", CLEARED)
def test_the_task_the_settings_and_the_repository_can_clear(case):
    change, given = CLEARED[case]
    assert not is_flagged(change, **given)


def test_a_declared_submodule_is_no_suspect():
    diff = [new(".gitmodules"), Change("lib/x", ABSENT, GITLINK)]
    assert Hygiene(HygieneSettings(), Scope()).suspects(diff) == {}


def test_a_clean_pr_has_no_verdict():
    assert decide({}, Scope(), "fork", "head") == []


def test_the_verdict_goes_to_the_agent():
    [verdict] = decide({new("PLAN.md"): "a plan"}, Scope(), "fork", "head")
    assert verdict.to == ("agent",)
