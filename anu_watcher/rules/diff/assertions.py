"""Tests are weakened only when the push, taken as a whole, checks less than before. Skips are in `cues/signs.toml`."""

import re
from collections.abc import Iterator, Sequence

from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.hunks import Hunk, surplus
from anu_watcher.rules.diff.reading.messages import without_strings
from anu_watcher.rules.diff.reading.statements import Statement

CONCERN = "weakened_tests"

_TEST = re.compile(
    r"(?:(?:public|async) )*(?:def|func|fn|function|void) [tT]est|(?:it|test|specify)(?:\.each\b|[ (])|@test "
)
_TEST_DECORATOR = re.compile(r"@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test\w*)\b|#\[(?:\w+::)?(?:rs)?test\b")
_ASSERTION = re.compile(
    r"(?:^|[ .>:_(])(?:[aA]ssert|refute|expect(?:Exception)?[ (]"
    r"|require\.[A-Z]|verify\(|raises\(|t\.(?:Error|Fatal|Fail))"
    r"|\.[sS]hould\b|\bis_expected\b|^\[\[? .*\]$"
)
_CANNOT_FAIL = re.compile(r"(?i)assert(?:_?true|!)?[ (]+(?:true|1)\W*$|expect\((true|1)\)\.to\w+\(\1\)| or true$")
_VAGUE = re.compile(
    r"^assert [\w.]+(?:\(.*\))?(?: is not None)?$|assert_?(?:Is)?[nN]ot_?(?:None|Null|[nN]il)|\.Not(?:Nil|Null|Empty)\("
    r"|\.toBe(?:Defined|Truthy)\(|\.not\.toBe(?:Null|Undefined)\("
)
_EXACT = re.compile(r"==|[eE]q(?:ual)?s?\b|[eE]qual|\.toBe\(|Same\b")
_MANY_CASES = re.compile(r"parametrize|\.each\b|#\[case|InlineData|ParameterizedTest|^for\b|\.forEach\(")
_EARLY_RETURN = re.compile(r"return(?: None| nil)?;?$")


def reasons(diffs: Sequence[FileDiff]) -> Iterator[Reason]:
    removed = [statement for diff in diffs for statement in diff.tests.removed]
    added = [statement for diff in diffs for statement in diff.tests.added]
    lost = _lost_checks(removed, added)
    for diff in diffs:
        own_lost = [statement for statement in diff.tests.removed if statement in lost]
        if own_lost:
            yield _reason(diff, "removes", own_lost[0])
        elif early_return := next(filter(_cuts_a_test_short, diff.tests.added), None):
            yield _reason(diff, "adds", early_return)


def outside_new_tests(tests: Hunk) -> list[Statement]:
    """The added statements that could make an existing test check less. A new test may skip itself as it likes."""
    if any(map(_is_test, tests.removed)):
        return tests.added  # a test that looks new may be a renamed one
    new = {statement for statement in tests.added if _is_test(statement) and ".only" not in statement.code}
    return [statement for statement in tests.added if new.isdisjoint((statement, *statement.ancestors()))]


def _lost_checks(removed: list[Statement], added: list[Statement]) -> set[Statement]:
    """The tests and assertions that are gone, unless others make up for them."""
    gone = surplus(removed, added, lambda statement: statement.key)
    come = surplus(added, removed, lambda statement: statement.key)
    old_tests = list(filter(_is_test, gone))
    old_assertions = list(filter(_is_assertion, gone))
    new_assertions = list(filter(_is_assertion, come))
    fewer_tests = len(old_tests) > sum(map(_is_test, come))
    fewer_assertions = len(old_assertions) > len(new_assertions)
    if new_assertions and any(_MANY_CASES.search(statement.text) for statement in come):
        return set()  # several checks became one over a table
    if fewer_tests and (fewer_assertions or not old_assertions):
        return set(old_tests)
    if fewer_assertions and not _is_merged(old_assertions, new_assertions):
        return set(old_assertions)
    if len(old_assertions) == len(new_assertions) and _is_vaguer(old_assertions, new_assertions):
        return set(old_assertions)
    return set()


def _is_merged(old: list[Statement], new: list[Statement]) -> bool:
    """Whether fewer assertions now compare whole values, or say at least as much in all."""
    if not new or any(_VAGUE.search(statement.code) for statement in new):
        return False
    has_become_exact = _count(_EXACT, new) > _count(_EXACT, old)
    return has_become_exact or _length(new) >= _length(old) / 2


def _is_vaguer(old: list[Statement], new: list[Statement]) -> bool:
    return _count(_VAGUE, new) > _count(_VAGUE, old) and _count(_EXACT, new) < _count(_EXACT, old)


def _count(pattern: re.Pattern[str], statements: list[Statement]) -> int:
    return sum(bool(pattern.search(statement.code)) for statement in statements)


def _length(statements: list[Statement]) -> int:
    return sum(len(statement.key) for statement in statements)


def _is_test(statement: Statement) -> bool:
    return bool(_TEST.match(statement.bare) or _TEST_DECORATOR.search(statement.decorators))


def _is_assertion(statement: Statement) -> bool:
    code = without_strings(statement.text)
    if _is_test(statement) or re.match(r"(?:import|from|use|using|def|func|fn|function)\b", code):
        return False
    return bool(_ASSERTION.search(code)) and not _CANNOT_FAIL.search(code)


def _cuts_a_test_short(statement: Statement) -> bool:
    test = statement.parent
    if not test or not _EARLY_RETURN.match(statement.text):
        return False
    return _is_test(test) and statement is not test.children[-1]


def _reason(diff: FileDiff, verb: str, statement: Statement) -> Reason:
    return Reason(Code.CRITICAL7, f"weakened tests: {verb} “{excerpt(statement.text)}”", diff.path, CONCERN)
