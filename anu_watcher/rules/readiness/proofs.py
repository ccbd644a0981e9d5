"""The proofs. One that is not met says who it waits for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from anu_watcher.model.config import ReadySettings
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Pull
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import count, excerpt, natural_order
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.findings import whole_diff
from anu_watcher.rules.findings.state import version_of
from anu_watcher.rules.findings.verdicts import details_of, place_of
from anu_watcher.rules.head.state import Step
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.rules.readiness import reviews, waits
from anu_watcher.rules.readiness.agent_notes import wait_on
from anu_watcher.rules.readiness.facts import Coverage, ReadinessFacts
from anu_watcher.rules.readiness.state import ReadinessState
from anu_watcher.rules.readiness.waits import UNREAD, Wait, for_agent, for_chair

_REVIEWER = "the reviewer"
_MAX_THREADS = 20  # in one question
_UNREADABLE_CHECKS = Unavailable(
    "the PR's checks", "the token cannot read them", "Use a token that can, or set ready.require_checks = false"
)


@dataclass(frozen=True)
class Evidence:
    pull: Pull
    accepted: str | None  # None while pushes are free
    facts: ReadinessFacts | None  # None if they could not be read
    state: ReadinessState = field(default_factory=ReadinessState)
    conditions: Sequence[Condition] = ()
    unknown: Collection[Topic] = ()  # not answered on this pass
    settings: ReadySettings = field(default_factory=ReadySettings)
    has_failed: bool = False  # by the leader's newest callback
    idle_follow_up: str | None = None
    forwarded_threads: Collection[str] = ()  # by key; they are findings now, and Rule 1's
    chairs: Collection[str] = ()
    is_unscanned: bool = False  # too large to search for secrets
    opinion_is_due: bool = False
    review_is_arriving: bool = False  # it announces findings that are not listed yet
    active_at: float = 0

    @property
    def newest_review(self) -> Coverage | None:
        return min(self.facts.coverage, key=lambda each: each.fixes_after, default=None) if self.facts else None

    @property
    def open_threads(self) -> list[Finding]:
        """Of people and unknown bots."""
        return [thread for thread in self.pull.other_threads if thread.key not in self.forwarded_threads]

    @property
    def overruled_threads(self) -> list[Finding]:
        """Theirs too, and resolved by neither the author nor the chair."""
        threads = (thread for thread in self.pull.resolved_threads if thread.key not in self.forwarded_threads)
        return [thread for thread in threads if thread.resolved_by not in (thread.reviewer, *self.chairs)]


@dataclass(frozen=True)
class Proof:
    name: str
    shown: str  # the evidence, once it is met
    waits: tuple[Wait, ...]

    @property
    def detail(self) -> str:
        if not self.waits:
            return self.shown
        return "waiting for " + "; ".join(dict.fromkeys(wait.what for wait in self.waits))


def prove(evidence: Evidence) -> list[Proof]:
    head = evidence.pull.head[:8]
    return [
        Proof("accepted", f"{head} is the accepted head", tuple(_accepted(evidence))),
        Proof("reviewed", describe_review(evidence), tuple(_reviewed(evidence))),
        Proof("fixed", "no finding or thread is open", tuple(_fixed(evidence))),
        Proof("delivered", "the task's work is in the PR", tuple(_delivered(evidence))),
        Proof("mergeable", f"it merges cleanly into {evidence.pull.base_branch}", tuple(_mergeable(evidence))),
        Proof("checks", _describe_checks(evidence), tuple(_checks(evidence))),
        Proof("within the task", "each file is expected, and none is an artifact", tuple(_within_task(evidence))),
        Proof("no secret", _describe_scan(evidence), tuple(_no_secret(evidence))),
    ]


def failures(pull: Pull, awaited: list[Wait]) -> list[Unavailable]:
    """Checks that cannot be read are a fault only when nothing else is left to wait for."""
    if awaited == [UNREAD] and pull.checks and not pull.checks.readable:
        return [_UNREADABLE_CHECKS]
    return []


def idle_follow_up(leader: str, tasks: Iterable[str], steps: Sequence[Step], last: LastCallback | None) -> str | None:
    """The leader, if it follows another of the chain's tasks, and has neither pushed nor finished well."""
    if leader == min(tasks, key=natural_order, default=leader):
        return None
    if last and not last.has_failed:
        return None
    has_pushed = any(step.task_id == leader and step.authority.shows_activity for step in reversed(steps))
    return None if has_pushed else leader


def _open(evidence: Evidence, *topics: Topic, besides: str | None = None) -> Iterator[Wait]:
    """A wait for each of these topics' conditions, and one if any of them could not be answered."""
    for condition in evidence.conditions:
        if condition["topic"] in topics and condition["subject"] != besides:
            yield wait_on(condition, evidence.state)
    if any(topic in evidence.unknown for topic in topics):
        yield UNREAD


def _accepted(evidence: Evidence) -> Iterator[Wait]:
    pull = evidence.pull
    objections = list(_open(evidence, Topic.HEAD))
    yield from objections
    if pull.draft:
        complaint = "the PR is still a draft, and the agent is silent"
        yield for_agent("the PR to leave draft", "still_draft", complaint, active_at=evidence.active_at)
    elif not evidence.accepted:
        complaint = "the agent has not finished"
        yield for_agent("the agent to finish", "not_finished", complaint, active_at=evidence.active_at)
    if evidence.accepted in (None, pull.head) or objections:
        return
    if evidence.opinion_is_due:
        yield _opinion()
    else:
        what = f"the PR to move from {pull.head[:8]} to the accepted head"
        yield for_agent(what, "head_not_accepted", "the PR is not at its accepted head")


def _opinion() -> Wait:
    return Wait("opinion", "the second opinion", "the second opinion", "no_opinion", "the second opinion is silent")


def _reviewed(evidence: Evidence) -> Iterator[Wait]:
    pull = evidence.pull
    facts = evidence.facts
    if evidence.review_is_arriving:
        yield Wait(
            waits.REVIEW, _REVIEWER, "the findings that a review announces", "no_review", "a review is incomplete"
        )
    if not evidence.settings.require_review:
        return
    if not facts:
        yield UNREAD
        return
    notices = (Reason("review_notice", f"{each.reviewer}: {each.text}") for each in reviews.refusals(pull, facts))
    hopeless = tuple(notices)
    complaint = "the reviewer did not review" if hopeless else "no review has come"
    if not facts.coverage:
        yield Wait(waits.REVIEW, _REVIEWER, "a review", "no_review", complaint, hopeless)
        return
    due = ", ".join(reviews.still_due(pull, facts))
    excuse = f"review of {pull.head}"
    if due and excuse not in evidence.state.excused:
        what = f"a review of {pull.head[:8]} by {due}"
        yield Wait(waits.NEW_REVIEW, due, what, "no_new_review", complaint, hopeless, parts=(excuse,))


def describe_review(evidence: Evidence) -> str:
    newest = evidence.newest_review
    if not newest:
        return "no review is required"
    if not newest.fixes_after:
        return f"the review covers {newest.commit[:8]}"
    return f"the review covers {newest.commit[:8]}, and {count(newest.fixes_after, 'fix')} came after it"


def _fixed(evidence: Evidence) -> Iterator[Wait]:
    yield from _open(evidence, Topic.FINDINGS, Topic.FIXED, Topic.UNREAD_REVIEWS, Topic.ASKS)
    if evidence.opinion_is_due:
        yield _opinion()
    if evidence.open_threads:
        yield _threads(evidence.open_threads)


def _threads(threads: Sequence[Finding]) -> Wait:
    shown = threads[:_MAX_THREADS]
    remarks = (Reason("thread", f"{each.reviewer} on {place_of(each)}: “{excerpt(each.body)}”") for each in shown)
    return Wait(
        "threads",
        owner=", ".join(dict.fromkeys(thread.reviewer or "somebody" for thread in shown)),
        what=f"{count(len(threads), 'thread')} of others to be resolved",
        code="open_thread",
        complaint="a thread that no trusted reviewer opened is still open",
        remarks=tuple(remarks),
        details={"threads": [details_of(thread) | {"version": version_of(thread)} for thread in shown]},
        parts=tuple(f"{thread.key} {version_of(thread)}" for thread in shown),
    )


def _delivered(evidence: Evidence) -> Iterator[Wait]:
    objections = list(_open(evidence, Topic.LOCATION, Topic.PUSHED))
    yield from objections
    if evidence.has_failed and not objections:
        yield waits.FAILED_TASK
    excuse = f"follow-up {evidence.idle_follow_up}"
    if evidence.idle_follow_up and not evidence.has_failed and excuse not in evidence.state.excused:
        what = f"the follow-up {evidence.idle_follow_up} to push or finish"
        complaint = "the follow-up has done nothing"
        yield for_agent(what, "idle_follow_up", complaint, parts=(excuse,), active_at=evidence.active_at)
    if not evidence.facts:
        yield UNREAD
    elif evidence.facts.diff_is_empty:
        yield for_agent("a change: the PR's diff is empty", "empty_diff", "the PR changes nothing")


def _mergeable(evidence: Evidence) -> Iterator[Wait]:
    facts = evidence.facts
    if not facts:
        yield UNREAD
        return
    if facts.meant_base:
        yield _other_base(evidence.pull.merges_into or evidence.pull.base_branch, facts.meant_base)
    if facts.conflicts:
        yield _repair(evidence, f"the conflict with {evidence.pull.base_branch} to be resolved")
    if who := ", ".join(evidence.pull.change_requesters):
        what = f"{who} to withdraw a request for changes"
        yield Wait("changes", who, what, "changes_requested", f"{who} requested changes")
    if facts.unmerged_parent:
        what = f"its parent, {facts.unmerged_parent}, to be merged"
        yield Wait("parent", facts.unmerged_parent, what, "parent_unmerged", "the PR's parent is not merged")


def _other_base(real: str, meant: str) -> Wait:
    """Each rule judged the PR against its task's base, so none of them says what a merge into another would bring."""
    advice = Reason("other_base", f"point the PR at {meant}, or set base_branch in the handoff to {real}")
    complaint = f"the PR would merge into {real}, not {meant}"
    return Wait("base", "the PR's author", f"the PR to merge into {meant}", "other_base", complaint, (advice,))


def _repair(evidence: Evidence, what: str) -> Wait:
    """It is with whoever its condition is with. Without one, the chair has set it aside, or the head is in question."""
    if evidence.pull.head != evidence.accepted:
        return Wait("repair", "the agent", what, "not_repaired", "the PR cannot be merged as it is")
    return next(_open(evidence, Topic.REPAIRS), for_chair(what))


def _checks(evidence: Evidence) -> Iterator[Wait]:
    checks = evidence.pull.checks
    if not checks or not evidence.settings.require_checks:
        return
    if not checks.readable:
        yield UNREAD
    elif checks.failed:
        yield _repair(evidence, "failing checks to pass")
    elif checks.pending:
        what = f"checks to finish: {excerpt(', '.join(checks.pending))}"
        yield Wait(waits.CHECKS, "CI", what, "checks_pending", "the checks have not finished")
    elif not checks.passed:
        what = "a check to report (or set ready.require_checks = false)"
        yield Wait(waits.CHECKS, "CI", what, "no_checks", "no check has reported")


def _describe_checks(evidence: Evidence) -> str:
    checks = evidence.pull.checks
    if not checks or not evidence.settings.require_checks:
        return "none is required"
    return f"{count(checks.passed, 'check')} passed"


def _within_task(evidence: Evidence) -> Iterator[Wait]:
    return _open(evidence, Topic.HYGIENE, Topic.WHOLE_DIFF, besides=whole_diff.SECRETS)


def _describe_scan(evidence: Evidence) -> str:
    return "the chair accepted it unscanned" if evidence.is_unscanned else "every commit was scanned"


def _no_secret(evidence: Evidence) -> Iterator[Wait]:
    return _open(evidence, Topic.WHOLE_DIFF, besides=whole_diff.FILES)
