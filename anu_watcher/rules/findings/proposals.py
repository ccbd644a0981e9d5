"""Turns the code in a finding into edits, for the diff judge. `source` is the commented file, if it is known."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from anu_watcher.model.change import Change, Edit
from anu_watcher.model.finding import Finding, Reading

_CODE_SPAN = re.compile("`([^`\n]+)`")
_MORE_THAN_A_NAME = re.compile("[ =]|^--")


def has_suggestion(reading: Reading) -> bool:
    return bool(reading.suggestions or reading.patches)


def proposed(finding: Finding, reading: Reading, source: str | None) -> Iterator[Edit]:
    """The edits that the reviewer wrote out, as suggestions or diffs."""
    for suggestion in reading.suggestions:
        if source is not None or not _repeats_a_diff(suggestion, reading):
            yield _in_place(finding, suggestion, source) or _unplaced(finding.path, suggestion, source)
    for removed, added in reading.patches:
        size = len(removed.splitlines()) + len(added.splitlines())
        yield Edit(Change(finding.path, lines=size), removed, added, fragment=True)


def mentioned_blocks(finding: Finding, reading: Reading, source: str | None) -> list[Edit]:
    """The other blocks of code. Each may be a proposal, a quote or a warning."""
    return [_unplaced(finding.path, block, source) for block in reading.code]


def mentioned_commands(reading: Reading, source: str | None) -> list[str]:
    """What the prose has in backticks, unless it is a lone name or a quote of the file."""
    spans = _CODE_SPAN.findall(reading.prose)
    return [span for span in spans if _MORE_THAN_A_NAME.search(span) and span not in (source or "")]


def _repeats_a_diff(suggestion: str, reading: Reading) -> bool:
    """Some bots give one fix twice: as a diff, and as a suggestion that also holds the unchanged lines."""
    lines = {line.strip() for line in suggestion.splitlines()}
    additions = ({line.strip() for line in added.splitlines()} for _, added in reading.patches)
    return any(added and added <= lines for added in additions)


def _in_place(finding: Finding, suggestion: str, source: str | None) -> Edit | None:
    """The whole file with the suggestion applied, or None when the lines that it replaces are not known."""
    if not source or not finding.lines or finding.lines[0] < 1:
        return None
    first, last = finding.lines
    lines = source.split("\n")
    old = lines[first - 1 : last]
    new = suggestion.splitlines()
    if not old:
        return None
    # A single line may be only the end of the range that was meant.
    if first == last and new and not _are_alike(old[0], new[0]):
        return None
    after = "\n".join([*lines[: first - 1], *new, *lines[last:]])
    return Edit(Change(finding.path, lines=len(set(old) ^ set(new))), source, after)


def _are_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[:200], other[:200]).ratio() > 0.5


def _unplaced(path: str, block: str, source: str | None) -> Edit:
    """A block whose place is not known. The lines that the file already has are quotes."""
    existing = {line.strip() for line in (source or "").split("\n")}
    lines = [line for line in block.splitlines() if line.strip()]
    quoted = [line for line in lines if line.strip() in existing]
    return Edit(Change(path, lines=len(lines) - len(quoted)), "\n".join(quoted), block, fragment=True)
