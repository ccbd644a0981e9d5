"""Seeded fuzzing of the parsers that are ours."""

import json
import os
import subprocess
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anu_watcher.model.agent_note import AgentNote, parse_agent_note
from anu_watcher.model.callback import Callback, parse_callback
from anu_watcher.model.config import Config, HandoffSettings
from anu_watcher.model.errors import InputError
from anu_watcher.model.findings_file import FindingEntry, Review, parse_findings
from anu_watcher.model.handoff import Assignment, Handoff
from anu_watcher.model.handoff_keys import parse_handoff, read_assignment
from anu_watcher.model.paths import matching
from anu_watcher.model.text import printable, shell_word, to_json
from anu_watcher.model.validation import validate

FILE = Path("input.json")
SITE = HandoffSettings()
HANDOFF = {"task_id": "t", "target_worktree": "/w", "branch": "b", "expected_files": ["a"]}
TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(["", "~", "../x", "a" * 9, "/a", "{1..9}", "\ud800"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just("id"), inner, max_size=3),
    max_leaves=5,
)
NAMES = st.binary(min_size=1, max_size=12).filter(lambda name: b"\0" not in name).map(os.fsdecode)
PARSERS = {
    Handoff: lambda keys: parse_handoff(HANDOFF | keys, FILE, SITE),
    Callback: lambda keys: parse_callback({"task_id": "t"} | keys, FILE),
    FindingEntry: lambda keys: parse_findings([{"id": "1", "path": "a", "body": ""} | keys], FILE),
    Review: lambda keys: parse_findings({"findings": []} | keys, FILE),
    AgentNote: lambda keys: parse_agent_note({"task_id": "t", "id": "1", "kind": "ask", "text": ""} | keys, FILE),
    Config: lambda keys: validate(Config, keys, FILE),
}


def some_keys_of(model):
    return st.dictionaries(st.sampled_from([field.name for field in fields(model)]), JSON, max_size=2)


@pytest.mark.parametrize("model", PARSERS)
@given(data=st.data())
def test_any_value_is_read_or_refused_with_an_input_error(model, data):
    try:
        assert PARSERS[model](data.draw(some_keys_of(model)))
    except InputError as error:
        assert error.file == str(FILE)


@given(some_keys_of(Assignment))
def test_a_command_reads_the_same_assignment_as_the_daemon(keys):
    def outcome(read):
        with suppress(InputError):
            handoff = read(HANDOFF | keys, FILE, SITE)
            return [getattr(handoff, field.name) for field in fields(Assignment)]

    assert outcome(read_assignment) == outcome(parse_handoff)


@given(NAMES)
def test_any_name_survives_a_shell(name):
    echoed = subprocess.run(["sh", "-c", f"printf %s {shell_word(name)}"], capture_output=True).stdout
    assert echoed == os.fsencode(name)


@given(NAMES)
def test_any_name_survives_json(name):
    assert json.loads(to_json(name).encode()) == name


@given(NAMES)
def test_any_name_is_safe_to_print(name):
    assert printable(name).isprintable()


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id]/*.tsx", "app/[id]/a.tsx", "app/i/a.tsx"),
        ("tests", "tests/a/b.py", "tests2/b.py"),
        ("*.py", ".a.py", "src/a.py"),
        ("src/**/t[0-9].{c,h}", "src/a/t1.h", "src/a/tx.h"),
        ("한글", "\u1112\u1161\u11ab\u1100\u1173\u11af", "한"),
    ],
)
def test_an_expected_file_is_a_path_a_folder_or_a_glob(pattern, covered, not_covered):
    assert matching([pattern], covered) == pattern
    assert matching([pattern], not_covered) is None
