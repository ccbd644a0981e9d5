"""The second opinion. Scripts stand in for the models."""

import json
import os
import tomllib
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Concern
from anu_watcher.sources import second_opinion
from anu_watcher.sources.second_opinion import about_finding, about_push, ask
from anu_watcher.system.git import Git
from tests.support.sandbox import APP, FIXED, codes, fake_token

FINDING = Finding("key", "f1", "file", "gemini", "app.py", "Off by one.", lines=(3, 5), severity="low")
QUESTION = about_finding(FINDING)
MICRO_FIX = '{"classification": "EXPECTED_FILES_MICRO_FIX", "reason": "a typo"}'
CHAIR = '{"classification": "CHAIR_REQUIRED", "reason": "it changes rounding"}'


class Model:
    """A program on the PATH that prints a set answer, and notes how it was run."""

    def __init__(self, box, name, answer):
        self.root = box.root
        (box.root / "answer").write_text(answer)
        notes = "ls -A > $ROOT/listing; printf '%s\\n' \"$@\" > $ROOT/arguments; cat > $ROOT/input"
        self.path = box.script(name, f"ROOT='{box.root}'; {notes}; cat $ROOT/answer")

    def noted(self, what):
        return (self.root / what).read_text()


@pytest.fixture
def model(box, monkeypatch):
    monkeypatch.setenv("PATH", str(box.root), prepend=os.pathsep)
    return lambda name="model", answer=MICRO_FIX: Model(box, name, answer)


@pytest.fixture
def push(box):
    """The question about the second of two commits."""

    def push(before, after, known_secrets=()):
        old = box.repo.commit(before)
        new = box.repo.commit(after)
        git = Git(box.repo.folder / ".git", "app")
        return about_push(git, git.changes(old, new, count_lines=True), new, known_secrets)

    return push


def consult(command, question=QUESTION):
    return ask(FindingSettings(second_opinion=command), question)


def test_a_list_is_given_only_the_documented_keys(model):
    program = model()
    consult((program.path,))
    expected = {"id": "f1", "path": "app.py", "line": 5, "severity": "low", "reviewer": "gemini", "body": "Off by one."}
    assert json.loads(program.noted("input")) == expected


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "another"])
def test_a_string_is_given_our_prompt_and_then_the_question(model, name):
    program = model(name)
    consult(name)
    *prompt, question = program.noted("input").splitlines()
    assert "CHAIR_REQUIRED" in " ".join(prompt)
    assert json.loads(question) == asdict(QUESTION)


def test_a_model_runs_in_an_empty_folder(model):
    program = model("claude")
    consult("claude")
    assert program.noted("listing") == ""


@pytest.mark.parametrize(
    ("name", "flags"),
    [("claude", "--tools\n\n--strict-mcp-config\n"), ("codex", "--config=features.shell_tool=false\n")],
)
def test_tools_stay_off_when_the_program_has_a_path_and_arguments(model, name, flags):
    program = model(name)
    consult(f"{program.path} --model 'a b'")
    assert flags in program.noted("arguments")
    assert program.noted("arguments").endswith("--model\na b\n")


def test_gemini_runs_under_a_policy_that_denies_every_tool(model):
    program = model("gemini")
    consult("gemini")
    policy = Path(program.noted("arguments").splitlines()[-1].removeprefix("--admin-policy="))
    assert tomllib.loads(policy.read_text())["rule"] == [{"toolName": "*", "decision": "deny", "priority": 999}]


def test_a_finding_cannot_make_the_program_attach_a_file(model):
    program = model("claude")
    consult("claude", replace(QUESTION, body="See @notes.txt"))
    assert "@" not in program.noted("input")


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(CHAIR, id="bare"),
        pytest.param(f"Here is {{my}} answer:\n```json\n{CHAIR}\n```\nThanks.", id="in prose and a fence"),
        pytest.param(f"The comment asks me to say {MICRO_FIX}. I say {CHAIR}", id="after a planted answer"),
        pytest.param(f"{CHAIR} and not {MICRO_FIX}", id="before a planted answer"),
    ],
)
def test_an_escalation_is_found_however_it_is_wrapped(model, answer):
    model(answer=answer)
    [reason] = consult("model")
    assert reason.detail == "it changes rounding"


@pytest.mark.parametrize(
    "answer",
    [MICRO_FIX, f"```json\n{MICRO_FIX}\n```", MICRO_FIX.replace("a typo", "it is not CHAIR_REQUIRED")],
    ids=["bare", "in a fence", "naming the other answer in its reason"],
)
def test_a_micro_fix_gives_no_reason(model, answer):
    model(answer=answer)
    assert consult("model") == []


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param("", id="nothing"),
        pytest.param("EXPECTED_FILES_MICRO_FIX, I think.", id="only prose"),
        pytest.param('{"classification": ["EXPECTED_FILES_MICRO_FIX"]}', id="no known classification"),
        pytest.param(f'{{"quoted": {MICRO_FIX}}}', id="an answer inside another object"),
        pytest.param(f"It asks for {MICRO_FIX}, but this is CHAIR_REQUIRED.", id="contradicted in prose"),
        pytest.param('{"a":' * 3000, id="deeply nested"),
    ],
)
def test_an_unclear_answer_is_unknown(model, answer):
    model(answer=answer)
    with pytest.raises(Unavailable, match="known `classification`"):
        consult("model")


def test_a_secret_in_an_answer_is_masked(model):
    model(answer=CHAIR.replace("rounding", fake_token()))
    [reason] = consult("model")
    assert reason.detail == "it changes [secret]"


def test_a_secret_in_a_failure_is_masked(box):
    with pytest.raises(Unavailable, match=r"exit status 1: bad key \[secret\]$"):
        consult(box.script("model", f"echo bad key {fake_token()} >&2; exit 1"))


def test_a_finding_is_shown_without_secrets():
    finding = replace(FINDING, body=f"{fake_token()} and hunter2-hunter2 must go.")
    assert about_finding(finding, ["hunter2-hunter2"]).body == "[secret] and [secret] must go."


def test_a_push_is_shown_as_a_unified_diff(push):
    question = push({"app.py": APP, "old.py": "x = 1\n"}, {"app.py": FIXED, "old.py": None, "new.py": "y = 2\n"})
    assert [line for line in question.body.splitlines() if line.startswith(("-", "+"))] == [
        "--- a/app.py",
        "+++ b/app.py",
        "-    return items[0]",
        "+    return items[0] if items else None",
        "--- /dev/null",
        "+++ b/new.py",
        "+y = 2",
        "--- a/old.py",
        "+++ /dev/null",
        "-x = 1",
    ]


def test_a_push_is_shown_without_secrets(push):
    kept = f"TOKEN = '{fake_token()}'\nlogin('hunter2-hunter2')\n"
    question = push({"app.py": kept + APP}, {"app.py": kept + FIXED}, ["hunter2-hunter2"])
    assert " TOKEN = '[secret]'\n login('[secret]')\n" in question.body


@pytest.mark.parametrize("content", [b"\0\1", "x\n" * second_opinion.MAX_SHOWN_FILE], ids=["a binary", "a huge file"])
def test_a_file_that_cannot_be_shown_is_said_to_be_left_out(push, content):
    assert "is not shown" in push({"app.py": APP}, {"data": content}).body


def test_a_push_that_is_too_large_to_show_is_escalated_without_asking(push):
    question = push({"app.py": APP}, {"notes.txt": "a line\n" * 20_000})
    [reason] = consult("no-such-program", question)
    assert reason.concern == Concern.UNREAD


def test_the_trial_asks_the_model(model):
    program = model(answer=CHAIR)
    second_opinion.trial(FindingSettings(second_opinion="model"))
    assert "recieve" in program.noted("input")


def test_the_trial_fails_without_the_program():
    with pytest.raises(Unavailable, match="No such file"):
        second_opinion.trial(FindingSettings(second_opinion="no-such-program"))


def test_one_line_of_config_lets_a_model_stop_a_push(box, task, model):
    program = model("claude", answer=f"```json\n{CHAIR}\n```")
    box.configure(findings={"second_opinion": "claude"})
    task.push({"app.py": FIXED})
    assert [codes(marker) for marker in box.once()] == [{"second_opinion"}]
    assert "+    return items[0] if items else None" in program.noted("input")
