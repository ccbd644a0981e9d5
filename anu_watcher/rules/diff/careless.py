"""What an agent leaves behind by mistake, in any language: conflict markers, elided code and debugger calls."""

import re
from collections.abc import Iterator

from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff.reading.file_diff import FileDiff
from anu_watcher.rules.diff.reading.hunks import surplus
from anu_watcher.rules.diff.reading.messages import without_strings

_CONFLICT_MARKER = re.compile(r"<{7}(?: |$)|>{7} ")
_COMMENT = re.compile(r"\s*(?:#|//|\{?/\*|--|<!--)(.{1,120})$")
_LEFT_OUT = (
    r"(?:(?:existing|previous|original|remaining|other|same)(?: \w+)? |(?:the )?(?:rest|remainder) of (?:\w+ ){0,2})"
    r"(?:code|implementation|file|function|method|class|logic|content|import|test|config|body|component|module)\w*"
)
_DOTS = r"(?:\.\.\.|…)"
_ELISION = re.compile(
    rf"(?i)\W*(?:{_DOTS}\W*(?:keep )?(?:{_LEFT_OUT}|unchanged|same as before)"
    rf"|{_LEFT_OUT}(?: ?{_DOTS}| (?:\w+ )?(?:unchanged|the same|here|omitted)\W*$)"
    r"|[\w ]*omitted for brevity\W*$)"
)
_DEBUGGER = re.compile(
    r"(?<![\w.])(?<!def )(?:breakpoint\(\)|(?:i?pdb|pudb)\.set_trace\(|binding\.(?:pry|irb|break)\b|dbg!\("
    r"|runtime\.Breakpoint\(|xdebug_break\()|\bDebugger\.(?:Break|Launch)\(|^(?:debugger|byebug);?$|\) debugger\b"
)


def reasons(diff: FileDiff) -> Iterator[Reason]:
    """A fragment is a reviewer's sketch, which may well leave code out."""
    if diff.is_fragment:
        return
    found = {
        "conflict_marker": _conflict_marker(diff),
        "elided_code": _elision(diff),
        "debugger_call": _debugger_call(diff),
    }
    for concern, line in found.items():
        if line:
            detail = f"{concern.replace('_', ' ')}: {diff.path} adds “{excerpt(line)}”"
            yield Reason(Code.CARELESS, detail, diff.path, concern)


def _conflict_marker(diff: FileDiff) -> str | None:
    if diff.is_test and diff.new.tree:
        return None  # the file parses, so the marker is a test's data
    return next(filter(_CONFLICT_MARKER.match, diff.added_lines), None)


def _elision(diff: FileDiff) -> str | None:
    if not diff.is_code:
        return None
    for line in diff.added_lines:
        comment = _COMMENT.match(line)
        if comment and _ELISION.match(comment[1]):
            return line
    return None


def _debugger_call(diff: FileDiff) -> str | None:
    if diff.language.kind != "program":
        return None
    removed = [statement for hunk in diff.hunks for statement in hunk.removed]
    added = [statement for hunk in diff.hunks for statement in hunk.added]
    for statement in surplus(added, removed, lambda each: each.key):
        if _DEBUGGER.search(without_strings(statement.text)):
            return statement.text
    return None
