"""Rule 1 on the PR as a whole: it stays within the task, and no commit of it holds a secret."""

from collections.abc import Collection, Iterable, Sequence

from anu_watcher.model.change import Change, Leak
from anu_watcher.model.paths import matching
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import count
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules.hygiene.artifacts import Hygiene


def strays(diff: Iterable[Change], hygiene: Hygiene) -> list[Reason]:
    """Artifacts are left to Rule 3."""
    scope, reasons = hygiene.scope, []
    for change in diff:
        path = change.path
        forbidden = matching(scope.forbidden, path)
        if not forbidden and (matching(scope.expected, path) or hygiene.is_allowed_report(path)):
            continue
        is_artifact = hygiene.artifact_pattern(path, change.added or change.deleted)
        if hygiene.contaminants([change]) or (is_artifact and not forbidden):
            continue
        if forbidden:
            reasons.append(Reason("critical7", f"protected path: {path} matches {forbidden}", path))
        else:
            reasons.append(Reason("outside_expected_files", f"{path} is not among the expected files", path))
    return reasons


def check_files(diff: Iterable[Change], hygiene: Hygiene, admitted: Collection[str]) -> list[Verdict]:
    reasons = [reason for reason in strays(diff, hygiene) if reason.path not in admitted]
    paths = [reason.path or "" for reason in reasons]
    return _escalate("files", f"the PR changes {count(len(paths), 'file')} outside the task", reasons, paths)


def check_secrets(leaks: Sequence[Leak]) -> list[Verdict]:
    """A later commit that removes a secret does not unpublish it."""
    reasons = [
        Reason(
            "credential",
            f"BLOCKING: commit {leak.commit[:8]} adds the value of a {leak.kind} to {leak.path}",
            leak.path,
        )
        for leak in leaks
    ]
    return _escalate("secrets", "the PR's commits hold a secret", reasons, [leak.fingerprint for leak in leaks])


def unscanned(cause: str, head: str) -> list[Verdict]:
    return _escalate("secrets", "the PR is too large to scan for secrets", [Reason("scope", cause)], [head])


def _escalate(subject: str, summary: str, reasons: Sequence[Reason], parts: Sequence[str]) -> list[Verdict]:
    details = {"paths": list(dict.fromkeys(reason.path for reason in reasons if reason.path))}
    verdict = Verdict(Kind.CHAIR_REQUIRED, summary, ("chair",), None, tuple(reasons), details, subject, tuple(parts))
    return [verdict] if reasons else []
