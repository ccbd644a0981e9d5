"""Rule 1 on the PR as a whole: it stays within the task, and no commit of it holds a secret."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from anu_watcher.model.change import Change, Leak
from anu_watcher.model.paths import matching
from anu_watcher.model.reason import Code, Concern, Reason, Tier
from anu_watcher.model.status import Condition
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.authorization import hints
from anu_watcher.rules.hygiene.artifacts import Hygiene

FILES = "files"
SECRETS = "secrets"


@dataclass(frozen=True)
class DiffFacts:
    """The PR's real head, accepted or not, against the point where it left its base."""

    base: str
    head: str
    fork_point: str
    changes: Sequence[Change] = ()
    artifacts: Mapping[Change, str] = field(default_factory=dict)
    leaks: Sequence[Leak] = ()
    unscanned: str | None = None  # why it could not be searched for secrets


def strays(changes: Iterable[Change], artifacts: Collection[Change], hygiene: Hygiene) -> list[Reason]:
    """Each change outside the task. Artifacts are left to Rule 3, and deleting a file of the base is none."""
    reasons = []
    for change in changes:
        path = change.path
        if change in artifacts:
            continue
        if forbidden := matching(hygiene.scope.forbidden, path):
            detail = f"protected path: {path} matches {forbidden}"
            reasons.append(Reason(Code.CRITICAL7, detail, path, Concern.PROTECTED_PATH))
        elif not matching(hygiene.scope.expected, path) and not hygiene.is_allowed_report(path):
            reasons.append(Reason(Code.OUTSIDE_EXPECTED_FILES, f"{path} is not among the expected files", path))
    return reasons


def excused_paths(admitted: Iterable[str], in_question: frozenset[str], asked: Iterable[Condition]) -> set[str]:
    """Those that the chair has accepted, and those that a refused push brings: one cause makes one question."""
    already_asked = {path for condition in asked for path in condition["parts"]}
    return {*admitted, *(in_question - already_asked)}


def check_files(diff: DiffFacts, hygiene: Hygiene, excused: Collection[str]) -> list[Verdict]:
    reasons = [reason for reason in strays(diff.changes, diff.artifacts, hygiene) if reason.path not in excused]
    paths = [reason.path or "" for reason in reasons]
    return _escalate(FILES, f"the PR changes {count(len(paths), 'file')} outside the task", reasons, paths)


def check_secrets(diff: DiffFacts) -> list[Verdict]:
    """A later commit that removes a secret does not unpublish it."""
    if diff.unscanned:
        reason = Reason(Code.SCOPE, diff.unscanned, concern=Concern.UNREAD)
        return _escalate(SECRETS, "the PR is too large to scan for secrets", [reason], [diff.head])
    reasons = []
    for leak in diff.leaks:
        detail = f"{Tier.BLOCKING}: commit {leak.commit[:8]} adds the value of a {leak.kind} to {leak.path}"
        reasons.append(Reason(Code.CREDENTIAL, detail, leak.path, tier=Tier.BLOCKING))
    return _escalate(SECRETS, "the PR's commits hold a secret", reasons, [leak.fingerprint for leak in diff.leaks])


def _escalate(subject: str, summary: str, reasons: Sequence[Reason], parts: Sequence[str]) -> list[Verdict]:
    if not reasons:
        return []
    paths = list(dict.fromkeys(reason.path for reason in reasons if reason.path))
    verdict = Verdict(
        Kind.CHAIR_REQUIRED,
        summary,
        to=("chair",),
        reasons=tuple(reasons),
        details={"paths": paths} | hints.spared_by_always_expected(reasons),
        subject=subject,
        parts=tuple(parts),
    )
    return [verdict]
