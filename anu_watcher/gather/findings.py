"""Rule 1's facts: what is posted, what each new finding says, and which ones a push has touched."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from anu_watcher.decide.context import Context
from anu_watcher.gather.world import World
from anu_watcher.model.finding import Finding
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.rules.findings import classifier
from anu_watcher.rules.findings.facts import Classification, FindingsFacts, Touch
from anu_watcher.rules.findings.posted import posted_findings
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
    accepted = context.enforced_head
    if accepted and accepted != pull.head and (context.state.head.was_pushed or git.commit(accepted)):
        baseline = accepted

    posted = posted_findings(pull, context.chain.tasks, context.state.findings)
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
    unanswered = (case for case in (*cases.values(), *new) if case.awaits_a_push)
    paths = {case.finding.path for case in (*cases.values(), *new)}
    without_file = {task.id for task in context.chain.tasks if not task.findings_file}
    return FindingsFacts(
        baseline,
        posted,
        unlisted=frozenset(key for key in cases if task_of(key) in without_file),
        classified=classified,
        path_reasons={path: tuple(world.classifier.judge.path_reasons(path, context.scope)) for path in paths},
        touched={case.finding.key: touch for case in unanswered if (touch := pushes.touch(case))},
        reverted=frozenset(key for key, case in cases.items() if case.must_stay_fixed and pushes.cancel_out(case)),
        opinions=_opinions(world, context),
    )


def _commit_of(finding: Finding, case: Case | None, git: Git, pull: Pull) -> str:
    named = case.finding.commit if case else finding.commit
    if not named or pull.head.startswith(named):
        return pull.head
    return git.commit(named) or pull.head


def _classify(world: World, context: Context, finding: Finding, code: Checkouts) -> Classification:
    masked, quoted = classifier.without_known_secrets(finding, context.secrets)
    severity, reasons = world.classifier.classify(masked, context.scope, code)
    return Classification(version_of(finding), code.reviewed, severity, (*quoted, *reasons))


class _Pushes:
    """The agent's own accepted changes since a finding was made, or approved."""

    def __init__(self, git: Git, base: str, accepted: str) -> None:
        self._git = git
        self._accepted = accepted
        self._own_since = cache(partial(_own_change, git, base, accepted))

    def touch(self, case: Case) -> Touch | None:
        own = self._own_since(case.since)
        if not own or case.finding.path not in own.paths:
            return None
        return Touch(self._touch_lines(case), resolves_conflict=case.finding.path in own.conflicts)

    def _touch_lines(self, case: Case) -> bool | None:
        finding = case.finding
        # Lines are numbered as in the reviewed commit, and mean nothing in any other.
        if case.since != finding.commit or not finding.lines:
            return None
        return history.touches(self._git, case.since, self._accepted, finding.path, finding.lines)

    def cancel_out(self, case: Case) -> bool:
        own = self._own_since(case.since)
        return own is not None and case.finding.path not in own.paths


def _own_change(git: Git, base: str, accepted: str, commit: str) -> OwnChange | None:
    """None if the accepted head is not past that commit, or the commit is gone."""
    if commit in ("", accepted) or not git.commit(commit) or git.is_ancestor(accepted, commit):
        return None
    try:
        return history.own_change(git, base, commit, accepted)
    except history.Tangled:
        return OwnChange(tuple(git.changes(commit, accepted)))


def _opinions(world: World, context: Context) -> Mapping[str, tuple[Reason, ...]] | None:
    return world.opinions.of(context.state.key) if world.asks_second_opinion else None
