"""Rule 1's facts: what is posted, what each new finding says, and which ones a push has touched."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from threading import Lock

from cachetools import LRUCache, cached

from anu_watcher.decide.context import Context
from anu_watcher.gather.world import World
from anu_watcher.model.finding import Finding
from anu_watcher.model.findings_file import FindingsFile
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Code, Reason, Tier
from anu_watcher.model.text import digest
from anu_watcher.rules import secrets
from anu_watcher.rules.findings.facts import Classification, FindingsFacts
from anu_watcher.rules.findings.state import Case, task_of, version_of
from anu_watcher.sources import history
from anu_watcher.sources.classification import Checkouts
from anu_watcher.system.git import Git


def gather_findings(world: World, context: Context, git: Git, pull: Pull) -> FindingsFacts:
    for task in context.chain.tasks:
        if task.findings_version and not task.findings_file:
            raise task.problems[0]
    cases = context.state.findings.cases
    baseline = pull.head
    accepted = context.accepted
    if accepted and accepted != pull.head and (context.state.head.was_pushed or git.commit(accepted)):
        baseline = accepted

    posted = posted_findings(context, pull)
    classified = {}
    for key, finding in posted.items():
        if key not in cases or cases[key].version != version_of(finding):
            reviewed = _commit_of(finding, cases.get(key), git, pull)
            code = Checkouts(git, reviewed, baseline, history.fork_point(git, pull.base, baseline))
            classified[key] = _classify(world, context, finding, code)
    new = [
        Case(replace(posted[key], commit=each.commit), each.version)
        for key, each in classified.items()
        if key not in cases
    ]
    pushes = _Pushes(git, pull.base, baseline)
    touched = [case for case in (*cases.values(), *new) if _awaits_a_push(case) and pushes.touch_file(case)]
    paths = {case.finding.path for case in (*cases.values(), *new)}
    without_file = {task.id for task in context.chain.tasks if not task.findings_file}
    return FindingsFacts(
        baseline,
        posted,
        unlisted=frozenset(key for key in cases if task_of(key) in without_file),
        classified=classified,
        path_reasons={path: tuple(world.classifier.judge.path_reasons(path, context.scope)) for path in paths},
        file_touched=frozenset(case.finding.key for case in touched),
        lines_touched=frozenset(case.finding.key for case in touched if pushes.touch_lines(case)),
        reverted=frozenset(key for key, case in cases.items() if _must_stay_fixed(case) and pushes.cancel_out(case)),
        opinions=_opinions(world, context),
    )


def posted_findings(context: Context, pull: Pull) -> dict[str, Finding]:
    """By trusted reviewers, in findings files, and in the threads that the chair has forwarded."""
    state = context.state.findings
    posted = {finding.key: finding for finding in pull.findings}
    for task in context.chain.tasks:
        if task.findings_file and task.findings_file.version != state.put_away.get(task.id):
            posted |= _in_file(task.id, task.findings_file)
    for thread in pull.other_threads:
        if thread.key in state.cases:  # what the chair forwarded stands, whatever its author makes of it later
            posted[thread.key] = replace(thread, body=state.cases[thread.key].finding.body)
        elif state.forwarded.get(thread.key) == version_of(thread):
            posted[thread.key] = thread
    return posted


@cached(LRUCache(maxsize=512), key=lambda task, file: (task, file.version), lock=Lock())
def _in_file(task: str, file: FindingsFile) -> dict[str, Finding]:
    """A reviewer may number each review from 1, so an id with new words is a new finding."""
    keyed = ((f"{task} {digest(entry.id, entry.path, entry.body.split())}", entry) for entry in file.findings)
    return {key: replace(entry.finding(key), commit=file.head_sha) for key, entry in keyed}


def _commit_of(finding: Finding, case: Case | None, git: Git, pull: Pull) -> str:
    named = case.finding.commit if case else finding.commit
    if not named or pull.head.startswith(named):
        return pull.head
    return git.commit(named) or pull.head


def _classify(world: World, context: Context, finding: Finding, code: Checkouts) -> Classification:
    version = version_of(finding)
    reasons = []
    if any(value in finding.body for value in context.secrets):
        # Reasons quote the comment and cut it short, so the value is masked while it is still whole.
        finding = replace(finding, body=secrets.mask(finding.body, context.secrets))
        detail = f"{Tier.BLOCKING}: the comment quotes a secret that is in the PR"
        reasons.append(Reason(Code.CREDENTIAL, detail, finding.path, "quoted_secret", Tier.BLOCKING))
    severity, found = world.classifier.classify(finding, context.scope, code)
    return Classification(version, code.reviewed, severity, (*reasons, *found))


class _Pushes:
    """The agent's own accepted changes since a finding was made, or approved."""

    def __init__(self, git: Git, base: str, accepted: str) -> None:
        self._git = git
        self._base = base
        self._accepted = accepted
        self._own_since = cache(self._read_own)

    def touch_file(self, case: Case) -> bool:
        own = self._own_since(case.since)
        if not own or case.finding.path not in own.paths:
            return False
        # Resolving a conflict elsewhere in the file is no fix.
        return case.finding.path not in own.conflicts or self.touch_lines(case)

    def touch_lines(self, case: Case) -> bool:
        finding = case.finding
        # Lines are numbered as in the reviewed commit, and mean nothing in any other.
        if case.since != finding.commit or not finding.lines:
            return True
        return history.touches(self._git, case.since, self._accepted, finding.path, finding.lines)

    def cancel_out(self, case: Case) -> bool:
        own = self._own_since(case.since)
        return own is not None and case.finding.path not in own.paths

    def _read_own(self, commit: str) -> OwnChange | None:
        """None if the accepted head is not past that commit, or the commit is gone."""
        git = self._git
        if commit in ("", self._accepted) or not git.commit(commit) or git.is_ancestor(self._accepted, commit):
            return None
        try:
            return history.own_change(git, self._base, commit, self._accepted)
        except history.Tangled:
            return OwnChange(tuple(git.changes(commit, self._accepted)))


def _must_stay_fixed(case: Case) -> bool:
    return case.is_grave and case.file_touched and not case.dismissed


def _awaits_a_push(case: Case) -> bool:
    if case.addressed or case.dismissed:
        return False
    return not (case.file_touched and case.finding.resolved and not case.reasons)


def _opinions(world: World, context: Context) -> Mapping[str, tuple[Reason, ...]] | None:
    return world.opinions.of(context.state.key) if world.asks_second_opinion else None
