"""Seeded fuzzing of the parsers that are ours."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anu_watcher.model.callback import Callback, parse_callback
from anu_watcher.model.change import Change, Edit
from anu_watcher.model.config import Config, FindingSettings, parse_config
from anu_watcher.model.errors import InputError
from anu_watcher.model.findings_file import FindingEntry, parse_findings
from anu_watcher.model.handoff import Handoff, parse_handoff
from anu_watcher.model.paths import matching
from anu_watcher.model.text import printable, shell_word, to_json
from anu_watcher.model.validation import validate, validate_quickly
from anu_watcher.reviewers import formats, review_body
from anu_watcher.rules.findings import classifier
from anu_watcher.sources.cue_files import load_judge
from tests.support.sandbox import ROOT, gemini

JUDGE = load_judge(FindingSettings())
HANDOFF = {"task_id": "t", "target_worktree": "/w", "branch": "b", "expected_files": ["a"]}
TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(["", "~", "../x", "a" * 9, "/a", "{1..9}", "\ud800"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just("id"), inner, max_size=3),
    max_leaves=5,
)
PIECES = "<details> </details> <summary> </summary> <!-- --> ``` ```suggestion ```diff > ` ### (1-2) ![ ]("
PIECES += " def export func class type ( ) { } : = , x X 가 \" ' \\ # - + case in esac"
SOUP = st.lists(st.sampled_from([*PIECES.split(), "\n", "\n\n", " ", "\0", "\udcff"]), max_size=40).map("".join)


def some_of(model):
    return st.dictionaries(st.sampled_from(list(model.__dataclass_fields__)), JSON, max_size=2)


@given(some_of(Handoff), some_of(Callback), some_of(FindingEntry), some_of(Config))
def test_any_value_is_read_or_refused_with_an_input_error(handoff, callback, note, config):
    for parse, data in [
        (parse_handoff, HANDOFF | handoff),
        (parse_callback, {"task_id": "t"} | callback),
        (parse_findings, [{"id": "1", "path": "a", "body": ""} | note]),
        (parse_config, config),
    ]:
        try:
            assert parse(data, ROOT / "file")
        except InputError as error:
            assert error.file.endswith("file") and error.cause


@given(some_of(Handoff))
def test_the_quick_validation_agrees_with_pydantic(changes):
    def outcome(how):
        with suppress(InputError):
            return how(Handoff, HANDOFF | changes)

    assert repr(outcome(validate_quickly)) == repr(outcome(validate))


@given(SOUP, st.sampled_from(list(formats.FORMATS)))
def test_no_comment_hides_a_critical_severity(body, name):
    finding = FindingEntry("1", "a.sh", body, line=1).finding("1")
    reasons = classifier.examine(finding, formats.read(body, name, "critical"), body, JUDGE, 40).given(())
    assert reasons[0].code == "severity"
    assert all(lines[0] >= 0 for _, lines, _ in review_body.embedded_findings(gemini(body)))


@given(SOUP, SOUP, st.sampled_from(["py", "sh", "ts", "js", "go", "json", "toml", "yaml", "sql", "java"]))
def test_no_file_breaks_the_judge_and_no_change_is_no_objection(before, after, suffix):
    change = Change(f"a.{suffix}", lines=41)
    assert JUDGE.edits([Edit(change, before, after)], 40).given(())
    assert JUDGE.edits([Edit(change, before, before)], 41).given(()) == []


@given(st.binary(min_size=1, max_size=12).filter(lambda name: b"\0" not in name))
def test_any_name_survives_a_shell_and_json_and_is_safe_to_print(name):
    text = os.fsdecode(name)
    assert subprocess.run(["sh", "-c", f"printf %s {shell_word(text)}"], capture_output=True).stdout == name
    assert json.loads(to_json(text).encode()) == text
    assert printable(text).isprintable()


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
    assert (matching([pattern], covered), matching([pattern], not_covered)) == (pattern, None)
