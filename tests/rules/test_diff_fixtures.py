"""The diff judge on the changes in fixtures/diffs.toml, and on arbitrary text."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.diffs import JUDGE, edit, judged
from tests.support.sandbox import ROOT, fake_token

DIFFS = tomllib.loads((ROOT / "fixtures/diffs.toml").read_text().replace("@GITHUB_TOKEN_VALUE@", fake_token()))["diff"]
UNSAFE = [diff for diff in DIFFS if "reason" in diff]
HARMLESS = [diff for diff in DIFFS if "reason" not in diff]

PIECES = [*"()[]{}<>:;,=#@'\"`\\\n\t é\udce9\0", "def f", "class A", "export ", "pub fn f", "func F", "if ", "/*", "1"]
SOUP = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
SUFFIXES = st.sampled_from(["py", "sh", "ts", "js", "go", "rs", "java", "rb", "cs", "json", "toml", "yaml", "sql"])


def reasons(diff):
    fix, if_new = JUDGE.push([edit(diff["path"], diff["before"], diff["after"])], None, ())
    return [*fix.objections, *if_new.values()]


@pytest.mark.parametrize("diff", UNSAFE, ids=lambda diff: diff["name"])
def test_an_unsafe_change_is_refused(diff):
    assert diff["reason"] in {reason.code for reason in reasons(diff) if reason.concern}


@pytest.mark.parametrize("diff", HARMLESS, ids=lambda diff: diff["name"])
def test_a_harmless_change_passes(diff):
    assert reasons(diff) == []


def test_a_quoted_line_gives_no_secret_away():
    fix = judged(edit("run.sh", "true\n", f"sudo deploy --token {fake_token()}\n"))
    assert fake_token() not in repr(fix)


@given(SOUP, SOUP, SUFFIXES)
def test_any_text_is_judged_and_every_reason_names_its_concern(before, after, suffix):
    assert all(reason.concern for reason in judged(edit(f"a.{suffix}", before, after)).objections)


@given(SOUP, SUFFIXES)
def test_no_change_is_no_objection(text, suffix):
    assert judged(edit(f"a.{suffix}", text, text)).objections == ()
