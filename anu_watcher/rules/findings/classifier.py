"""Rule 1, GEMINI_FINDING_CLASSIFIER: is the fix that a finding asks for a micro-fix?

Reading a comment only predicts its fix. Rule 2 puts the fix that is really pushed before the same judge.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from anu_watcher.model.change import Change, Edit
from anu_watcher.model.finding import Finding, Reading
from anu_watcher.model.reason import Reason, Tier
from anu_watcher.rules import secrets
from anu_watcher.rules.diff import credentials
from anu_watcher.rules.diff.judge import Judge, Judgement

_MAX_BLOCKS = 20


def examine(finding: Finding, reading: Reading, source: str | None, judge: Judge, max_lines: int) -> Judgement:
    """All that a finding's own words decide. `source` is the commented file, where there is a repository to ask."""
    path = finding.path
    judgement = Judgement(list(_severity_reasons(reading)))
    for kind in secrets.find(finding.body).values():
        judgement.reasons.append(
            Reason("credential", f"BLOCKING: the comment holds the value of a {kind}", path, tier=Tier.BLOCKING)
        )
    if finding.edited_by:
        judgement.reasons.append(Reason("edited", f"{finding.edited_by} edited the reviewer's comment", path))
    prose = secrets.mask(reading.prose)
    judgement.reasons += judge.cues.in_prose(path, prose, has_suggestion=bool(reading.suggestions or reading.patches))

    if len(reading.suggestions) + len(reading.patches) + len(reading.code) > _MAX_BLOCKS:
        judgement.reasons.append(Reason("scope", f"the comment has more than {_MAX_BLOCKS} blocks of code", path))
        return judgement
    for edit in _proposals(finding, reading, source):
        judged = judge.edits([edit], max_lines)
        judgement.reasons += judged.reasons
        judgement.if_new |= judged.if_new
    if source is None:
        # With no repository an import cannot be told from a new dependency, and most imports are not one.
        judgement.if_new = {name: why for name, why in judgement.if_new.items() if why.code == "credential"}
    else:
        for name in sorted(credentials.named_in_prose(prose)):
            judgement.if_new.setdefault(
                name, Reason("credential", f"NET_NEW: the comment brings in {name}", path, name, Tier.NET_NEW)
            )
    return judgement


def _severity_reasons(reading: Reading) -> Iterator[Reason]:
    if reading.security:
        yield Reason("severity", "the reviewer gave it a security badge")
    elif reading.severity is None and reading.needs_severity:
        yield Reason("severity", "it has no severity, although this reviewer always gives one")
    elif reading.severity not in (None, "high", "medium", "low"):
        yield Reason("severity", f"its severity is {reading.severity}")


def _proposals(finding: Finding, reading: Reading, source: str | None) -> Iterator[Edit]:
    lines = (source or "").split("\n")
    existing = {line.strip() for line in lines}

    def fragment(removed: str, added: str, size: int) -> Edit:
        return Edit(Change(finding.path, lines=size), removed, added, fragment=True)

    def loose(block: str) -> Edit:
        """A block whose place is not known. The lines that the file already has are quotes."""
        kept = [line for line in block.splitlines() if line.strip() in existing and line.strip()]
        return fragment("\n".join(kept), block, sum(line.strip() not in existing for line in block.splitlines()))

    for suggestion in reading.suggestions:
        first, last = finding.lines or (0, 0)
        old, new = lines[first - 1 : last] if source and first > 0 else [], suggestion.splitlines()
        if old and (first < last or not new or SequenceMatcher(None, old[0][:200], new[0][:200]).ratio() > 0.5):
            size = len(set(old) ^ set(new))
            yield Edit(
                Change(finding.path, lines=size), source or "", "\n".join([*lines[: first - 1], *new, *lines[last:]])
            )
        else:
            yield loose(suggestion)
    for removed, added in reading.patches:
        yield fragment(removed, added, len(removed.splitlines()) + len(added.splitlines()))
    yield from map(loose, reading.code)
    # A command is often given in the prose. A lone name there is only a name.
    spans = re.findall("`([^`\n]+)`", reading.prose)
    if commands := [span for span in spans if re.search("[ =]|^--", span) and span not in (source or "")]:
        yield fragment("", "\n".join(commands), 0)
