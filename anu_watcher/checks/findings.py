"""Rule 1: reads each finding once, follows it until it ends, and orders the fixes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from anu_watcher.checks.context import Pass
from anu_watcher.model.finding import Finding
from anu_watcher.model.memory import Case, FileReview
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import count, digest
from anu_watcher.model.verdict import Topic
from anu_watcher.rules import orders, secrets
from anu_watcher.rules.lifecycle import reviewed_head
from anu_watcher.sources import history, second_opinion
from anu_watcher.sources.classification import Checkouts, Classifier
from anu_watcher.sources.mirror import Mirror

_QUOTED = 8000  # characters of a comment that travel in its marker


def check(run: Pass, pull: Pull, mirror: Mirror) -> None:
    if any(task.findings_file is None and task.findings_version for task in run.chain.tasks):
        return  # a findings file is broken
    memory, scope = run.memory, run.chain.scope
    baseline = memory.head if memory.head and memory.head_was_pushed else pull.head
    posted = {finding.key: finding for finding in (*pull.findings, *_from_files(run))}
    _note_file_reviews(
        run, pull, is_new=any(f.origin == "file" and key not in memory.cases for key, f in posted.items())
    )
    for finding in posted.values():
        _follow(run, finding, pull, mirror, baseline)
    for key, case in memory.cases.items():
        case.gone = key not in posted
    _note_addressed(run, mirror, baseline)

    def path_reasons(path: str) -> Iterator[Reason]:
        return run.world.judge.path_reasons(path, scope)

    cases = [case for case in _current(run) if any(path_reasons(case.finding.path)) or _vetted(run, case)]
    lines = run.config.findings.max_fix_lines
    verdicts, order = orders.route(cases, path_reasons, run.allowance, run.config.github.chairs, baseline, lines)
    run.board.answer(Topic.FINDINGS, verdicts)
    if order:
        memory.rounds.current = replace(order, refused=pull.head if run.board.open(Topic.HEAD) else None)
        run.notes.append(("order", f"a fix order under {order.authorization}, for up to {count(order.budget, 'line')}"))
    if verdicts and (expiry := run.allowance.next_expiry):
        run.wake_in(expiry - run.now)


def _from_files(run: Pass) -> Iterator[Finding]:
    """A reviewer may number each review from 1, so an id with new words is a new finding."""
    for task in run.chain.tasks:
        for note in task.findings_file.findings if task.findings_file else ():
            yield note.finding(f"{task.id} {digest(note.id, note.path, note.body.split())}")


def _note_file_reviews(run: Pass, pull: Pull, is_new: bool) -> None:
    """A findings file covers the head at which it was written. Ticking off findings is no new review."""
    reviews = run.memory.file_reviews
    for task in run.chain.tasks:
        old = reviews.get(task.id, FileReview())
        if task.findings_file is not None and old.version != task.findings_version:
            resolved = sum(bool(note.resolved) for note in task.findings_file.findings)
            stands = (
                old.version and not is_new and (resolved != old.resolved or reviewed_head(run.memory.steps, [old.head]))
            )
            reviews[task.id] = FileReview(task.findings_version, resolved, old.head if stands else pull.head)


def _follow(run: Pass, finding: Finding, pull: Pull, mirror: Mirror, baseline: str) -> None:
    case = run.memory.cases.get(finding.key)
    version = digest(finding.body, finding.severity, finding.edited_by)
    if not case or case.version != version:
        commit = (case.finding.commit if case else finding.commit) or pull.head
        commit = commit if commit == pull.head or mirror.commit(commit) else pull.head
        classifier = Classifier(run.world.judge, run.world.roster, run.config.findings.max_fix_lines)
        severity, reasons = classifier.classify(finding, run.chain.scope, Checkouts(mirror, commit, baseline))
        body = case.finding.body if case and finding.edited_by else secrets.mask(finding.body)[:_QUOTED]
        kept = replace(finding, body=body, commit=commit, severity=severity)
        case = run.memory.cases.setdefault(finding.key, Case(kept, version, []))
        case.dismissed &= {reason.code for reason in reasons} <= {reason.code for reason in case.reasons}
        case.finding, case.version, case.reasons = kept, version, list(dict.fromkeys([*case.reasons, *reasons]))
    case.finding = replace(case.finding, resolved=finding.resolved, resolved_by=finding.resolved_by)


def _note_addressed(run: Pass, mirror: Mirror, accepted: str) -> None:
    @cache
    def is_older(commit: str) -> bool:
        return commit != accepted and bool(mirror.commit(commit)) and not mirror.is_ancestor(accepted, commit)

    for case in run.memory.cases.values():
        finding = case.finding
        since = case.approved_at or finding.commit
        if since and not case.addressed and (case.reasons or not orders.is_over(case)) and is_older(since):
            lines = finding.lines if since == finding.commit else None
            case.addressed = history.touches(mirror, since, accepted, finding.path, lines)


def _current(run: Pass) -> list[Case]:
    """Rewording a finding in its file does not get it past the chair: the first wording stands until it is settled."""
    cases = run.memory.cases.values()
    held = {
        c.finding.id
        for c in cases
        if c.finding.origin == "file" and c.gone and c.reasons and not c.dismissed and c.approved is None
    }
    return [case for case in cases if case.gone or case.reasons or case.finding.id not in held]


def _vetted(run: Pass, case: Case) -> bool:
    """False while the second opinion on a micro-fix is unknown."""
    settings = run.config.findings
    if not settings.second_opinion or case.vetted or case.reasons or case.ordered_under or orders.is_over(case):
        return True
    if not run.world.dry_run and not any(failure.source == second_opinion.NAME for failure in run.failures):
        with run.tolerating_failure():
            case.reasons += second_opinion.ask(settings, case.finding)
            case.vetted = True
    return case.vetted or run.world.dry_run
