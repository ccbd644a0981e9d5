"""Rule 1, GEMINI_FINDING_CLASSIFIER: is the fix that a finding asks for a micro-fix?

A finding is the chair's when its badge, its words or the code that it proposes gives a reason.
Reading a comment only predicts its fix. Rule 2 puts the fix that is really pushed before the same judge.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from anu_watcher.model.finding import Finding, Reading
from anu_watcher.model.paths import is_test
from anu_watcher.model.reason import Code, Concern, Reason, Tier
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import excerpt
from anu_watcher.rules import secrets
from anu_watcher.rules.cues import signs
from anu_watcher.rules.cues.scorer import Risk
from anu_watcher.rules.diff import credentials
from anu_watcher.rules.diff.contracts.audience import Base
from anu_watcher.rules.diff.judge import Judge, Judgement
from anu_watcher.rules.findings import other_files, proposals

_MAX_BLOCKS = 20
_MICRO_SEVERITIES = ("high", "medium", "low")


@dataclass(frozen=True)
class Surroundings:
    """What the repository adds to a finding. Each is None where there is none to ask."""

    source: str | None = None  # the commented file
    base: Base | None = None


def examine(
    finding: Finding, reading: Reading, scope: Scope, around: Surroundings, judge: Judge, max_lines: int
) -> Judgement:
    """All that a finding's own text decides."""
    path = finding.path
    found = secrets.find(finding.body)
    reading = _masked(reading, found)

    reasons = list(_severity_reasons(reading))
    for kind in found.values():
        detail = f"{Tier.BLOCKING}: the comment holds the value of a {kind}"
        reasons.append(Reason(Code.CREDENTIAL, detail, path, kind, Tier.BLOCKING))
    if finding.edited_by:
        reasons.append(Reason(Code.EDITED, f"{finding.edited_by} edited the reviewer's comment", path, "edited"))
    reasons += _prose_reasons(path, reading, scope, judge)
    reasons += _command_reasons(path, proposals.mentioned_commands(reading, around.source), judge)

    code = _judge_code(finding, reading, around, judge, max_lines)
    if around.source is None:
        # With no repository an import cannot be told from a new dependency, and most imports are not one.
        if_new = {name: reason for name, reason in code.if_new.items() if reason.code == Code.CREDENTIAL}
    else:
        if_new = _credentials_named(path, reading.prose) | code.if_new
    return Judgement(reasons + code.reasons, if_new)


def without_known_secrets(finding: Finding, known: Collection[str]) -> tuple[Finding, list[Reason]]:
    """The finding to examine, and a reason if it quotes a value that was found in the PR."""
    if not any(value in finding.body for value in known):
        return finding, []
    detail = f"{Tier.BLOCKING}: the comment quotes a secret that is in the PR"
    reason = Reason(Code.CREDENTIAL, detail, finding.path, "quoted_secret", Tier.BLOCKING)
    return replace(finding, body=secrets.mask(finding.body, known)), [reason]


def _masked(reading: Reading, found: dict[str, str]) -> Reading:
    """Reasons quote the comment and cut it short, so secrets are masked while they are still whole."""
    reading = replace(reading, prose=secrets.mask(reading.prose, found))
    if reading.unknown_label:
        reading = replace(reading, unknown_label=secrets.mask(reading.unknown_label, found))
    if not found:
        return reading
    return replace(
        reading,
        suggestions=tuple(secrets.mask(block, found) for block in reading.suggestions),
        patches=tuple((secrets.mask(old, found), secrets.mask(new, found)) for old, new in reading.patches),
        code=tuple(secrets.mask(block, found) for block in reading.code),
    )


def _severity_reasons(reading: Reading) -> Iterator[Reason]:
    if reading.security:
        yield Reason(Code.SEVERITY, "the reviewer gave it a security badge", concern="security")
    elif reading.unknown_label:
        detail = f"its label “{excerpt(reading.unknown_label)}” is in a form that the watcher does not know"
        yield Reason(Code.SEVERITY, detail, concern="unknown_label")
    elif reading.severity is None and reading.needs_severity:
        yield Reason(Code.SEVERITY, "it has no severity, although this reviewer always gives one", concern="unrated")
    elif reading.severity is not None and reading.severity not in _MICRO_SEVERITIES:
        yield Reason(Code.SEVERITY, f"its severity is {excerpt(reading.severity)}", concern="rating")


def _prose_reasons(path: str, reading: Reading, scope: Scope, judge: Judge) -> list[Reason]:
    """Approving a finding waives its reasons, so the scorer adds to what cues decided only if that is graver."""
    comment, decided = judge.cues.read(path, reading.prose, proposals.has_suggestion(reading))
    if any(reason.code == Code.CRITICAL7 for reason in decided):
        return decided
    risks = list(Risk)
    if other_files.are_expected(comment, scope, judge):
        risks.remove(Risk.OTHER_FILE)
    scored = judge.cues.scored(comment, risks)
    if scored and (scored.code == Code.CRITICAL7 or not decided):
        return [*decided, scored]
    return decided


def _command_reasons(path: str, commands: list[str], judge: Judge) -> list[Reason]:
    if not commands:
        return []
    concepts = judge.cues.concepts_for(tests=is_test(path))
    lines = signs.Lines([signs.Line(command, [command]) for command in commands])
    return [_as_mention(reason) for reason in signs.reasons(concepts, path, old=signs.Lines([]), new=lines)]


def _judge_code(finding: Finding, reading: Reading, around: Surroundings, judge: Judge, max_lines: int) -> Judgement:
    if len(reading.suggestions) + len(reading.patches) + len(reading.code) > _MAX_BLOCKS:
        detail = f"the comment has more than {_MAX_BLOCKS} blocks of code"
        return Judgement([Reason(Code.SCOPE, detail, finding.path, Concern.SIZE)])
    whole = Judgement()
    for edit in proposals.proposed(finding, reading, around.source):
        judged = judge.edits([edit], max_lines, around.base)
        whole.reasons += judged.reasons
        whole.if_new |= judged.if_new
    for edit in proposals.mentioned_blocks(finding, reading, around.source):
        judged = judge.edits([edit], max_lines, around.base)
        whole.reasons += map(_as_mention, judged.reasons)
        whole.if_new = {name: _as_mention(reason) for name, reason in judged.if_new.items()} | whole.if_new
    return whole


def _as_mention(reason: Reason) -> Reason:
    """The judge words its reasons for a diff, but the reviewer may only be quoting this code, or warning against it."""
    return replace(reason, detail=reason.detail.replace("adds “", "the comment mentions “", 1))


def _credentials_named(path: str, prose: str) -> dict[str, Reason]:
    return {
        name: Reason(Code.CREDENTIAL, f"{Tier.NET_NEW}: the comment brings in {name}", path, name, Tier.NET_NEW)
        for name in sorted(credentials.named_in_prose(prose))
    }
