"""What Rule 1 remembers: each finding's history."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from anu_watcher.model.chain import Task
from anu_watcher.model.change import Leak
from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import digest, excerpt
from anu_watcher.rules import secrets
from anu_watcher.rules.authorization.waivers import Waiver
from anu_watcher.rules.findings.facts import Classification, FindingsFacts

_QUOTED = 8000  # characters of a comment that are kept
_REPLIES = 10
_QUOTED_REPLY = 2000


@dataclass(frozen=True)
class Case:
    finding: Finding  # with secrets masked
    version: str
    reasons: tuple[Reason, ...] = ()
    replies_version: str = ""
    vetted: bool = False  # by the second opinion
    approved: tuple[str, ...] | None = None  # the labels of the waivers that the chair gave
    counts_from: str | None = None  # the accepted head at its approval, or at its fix's refusal
    dismissed: bool = False
    ordered_under: str | None = None  # an authorization
    was_ordered: bool = False
    out_of_rounds: bool = False
    fix_was_refused: bool = False  # so anybody's word that it is resolved is about a push that does not count
    file_touched: bool = False
    addressed: bool = False  # an accepted push has touched its lines
    gone: bool = False

    @property
    def since(self) -> str:
        """The commit after which a push can answer it."""
        return self.counts_from or self.finding.commit or ""

    @property
    def is_grave(self) -> bool:
        """The rest may be over on the agent's word alone."""
        return self.finding.severity == "high" or self.approved is not None or bool(self.reasons)

    @property
    def is_over(self) -> bool:
        """For a micro-fix."""
        finding = self.finding
        is_answered = self.file_touched or not (self.approved is not None or self.fix_was_refused)
        if finding.origin == "file" and self.gone:
            return is_answered
        if finding.resolved_by_reviewer:
            return self.file_touched or not self.fix_was_refused
        if finding.origin == "review_body" or (self.gone and not finding.resolved):
            return self.addressed
        return finding.resolved and is_answered

    @property
    def awaits_a_push(self) -> bool:
        if self.addressed or self.dismissed:
            return False
        return not (self.file_touched and self.finding.resolved and not self.reasons)

    @property
    def must_stay_fixed(self) -> bool:
        """Whether it opens again if a later push takes its fix back."""
        return self.is_grave and self.file_touched and not self.dismissed

    def with_approval(self, labels: Collection[str], accepted: str | None) -> "Case":
        approved = tuple(sorted({*(self.approved or ()), *labels}))
        reopened = replace(self.withdrawn(), file_touched=False, addressed=False)
        return replace(reopened, approved=approved, counts_from=accepted)

    def withdrawn(self) -> "Case":
        """Neither ordered nor approved."""
        return replace(self, approved=None, ordered_under=None, was_ordered=False, out_of_rounds=False)

    def is_approved(self, reason: Reason) -> bool:
        return Waiver.of(reason).label in (self.approved or ())


@dataclass(frozen=True)
class FindingsState:
    cases: dict[str, Case] = field(default_factory=dict)
    put_away: dict[str, str] = field(default_factory=dict)  # a task: the version of its file that needs no more thought
    forwarded: dict[str, str] = field(default_factory=dict)  # a person's thread: the version that the chair saw
    leaks: dict[str, tuple[str, str]] = field(default_factory=dict)  # a secret's fingerprint: a base and head with it


def version_of(finding: Finding) -> str:
    return digest(finding.body, finding.severity, finding.edited_by)


def follow(
    state: FindingsState, facts: FindingsFacts, chairs: Collection[str], known: Collection[str]
) -> dict[str, Case]:
    """The cases, brought up to date. `known` are secret values, which are masked in whatever is kept."""
    cases = dict(state.cases)
    for key, classification in facts.classified.items():
        is_new = key not in cases
        cases[key] = _read_again(cases.get(key), facts.posted[key], classification, known)
        if is_new and key in state.forwarded:
            # The chair saw who wrote it, and no reason. Any but its lack of a severity is a new question.
            seen = [Waiver.of(reason).label for reason in classification.reasons if reason.code == Code.SEVERITY]
            cases[key] = cases[key].with_approval(seen, facts.baseline)
    for key, case in cases.items():
        if key not in facts.unlisted:
            case = _as_posted(case, facts.posted.get(key), known)
        case = _with_evidence(case, facts)
        cases[key] = _with_chairs_replies(case, chairs) if case.finding.replies else case
    return cases


def with_refused_fix(cases: dict[str, Case], paths: Collection[str], accepted: str) -> dict[str, Case]:
    """`paths` are those that a refused push changes. An earlier push to the same file was not this fix."""
    outstanding = (case for case in cases.values() if case.ordered_under and not case.addressed)
    return cases | {
        case.finding.key: replace(case, fix_was_refused=True, file_touched=False, counts_from=accepted)
        for case in outstanding
        if case.finding.path in paths
    }


def put_away(state: FindingsState, earlier_tasks: Iterable[Task]) -> FindingsState:
    """Forgets the files of a chain's earlier tasks in which every finding was simply fixed."""
    earlier_files = {task.id: task.findings_file.version for task in earlier_tasks if task.findings_file}
    for task, version in earlier_files.items():
        if state.put_away.get(task) == version:
            continue
        own = {key: case for key, case in state.cases.items() if task_of(key) == task}
        if all(case.is_over and case.file_touched and not case.is_grave for case in own.values()):
            others = {key: case for key, case in state.cases.items() if key not in own}
            state = replace(state, cases=others, put_away=state.put_away | {task: version})
    return state


def task_of(key: str) -> str:
    """The task in whose file a finding is."""
    return key.partition(" ")[0]


def with_leaks(state: FindingsState, leaks: Collection[Leak], found_in: tuple[str, str]) -> FindingsState:
    """Remembers where each new secret lies, and masks it in the findings that quoted it before it was found."""
    new = [leak for leak in leaks if leak.fingerprint not in state.leaks]
    if not new:
        return state
    values = [leak.value for leak in new]
    cases = {key: _masked(case, values) for key, case in state.cases.items()}
    return replace(state, cases=cases, leaks=state.leaks | {leak.fingerprint: found_in for leak in new})


def _masked(case: Case, known: Collection[str]) -> Case:
    finding = case.finding
    replies = tuple(replace(reply, body=secrets.mask(reply.body, known)) for reply in finding.replies)
    reasons = tuple(replace(reason, detail=secrets.mask(reason.detail, known)) for reason in case.reasons)
    return replace(
        case, finding=replace(finding, body=secrets.mask(finding.body, known), replies=replies), reasons=reasons
    )


def _read_again(case: Case | None, finding: Finding, classification: Classification, known: Collection[str]) -> Case:
    # Another's edit is not shown: the reviewer's own words stand.
    body = case.finding.body if case and finding.edited_by else secrets.mask(finding.body, known)[:_QUOTED]
    kept = replace(finding, body=body, commit=classification.commit, severity=classification.severity, replies=())
    if not case:
        return Case(kept, classification.version, classification.reasons)
    is_no_worse = set(map(Waiver.of, classification.reasons)) <= set(map(Waiver.of, case.reasons))
    return replace(
        case,
        finding=kept,
        version=classification.version,
        reasons=tuple(dict.fromkeys((*case.reasons, *classification.reasons))),
        replies_version="",
        dismissed=case.dismissed and is_no_worse,
    )


def _as_posted(case: Case, posted: Finding | None, known: Collection[str]) -> Case:
    if case.gone != (posted is None):
        case = replace(case, gone=posted is None)
    if not posted:
        return case
    kept = case.finding
    resolution = (posted.resolved, posted.resolved_by, posted.resolved_by_reviewer)
    if resolution != (kept.resolved, kept.resolved_by, kept.resolved_by_reviewer):
        kept = replace(
            kept,
            resolved=posted.resolved,
            resolved_by=posted.resolved_by,
            resolved_by_reviewer=posted.resolved_by_reviewer,
        )
    if kept.resolve_command != posted.resolve_command:
        kept = replace(kept, resolve_command=posted.resolve_command)
    if posted.replies and case.replies_version != (version := digest(posted.replies)):
        newest = posted.replies[-_REPLIES:]
        replies = tuple(replace(reply, body=secrets.mask(reply.body, known)[:_QUOTED_REPLY]) for reply in newest)
        return replace(case, finding=replace(kept, replies=replies), replies_version=version)
    return case if kept is case.finding else replace(case, finding=kept)


def _with_evidence(case: Case, facts: FindingsFacts) -> Case:
    key = case.finding.key
    if touch := facts.touched.get(key):
        is_on_target = touch.at_its_lines is not False  # where its lines are not known, its whole file is meant
        if is_on_target or not touch.resolves_conflict:  # resolving a conflict elsewhere in the file is no fix
            case = replace(case, file_touched=True, addressed=case.addressed or is_on_target)
    if key in facts.reverted:
        case = replace(case, file_touched=False, addressed=False)
    if facts.opinions and key in facts.opinions and not case.vetted:
        case = replace(case, vetted=True, reasons=(*case.reasons, *facts.opinions[key]))
    return case


def _with_chairs_replies(case: Case, chairs: Collection[str]) -> Case:
    """A reply holds only work that is still to be done: "thanks" under a fix asks nothing."""
    if case.addressed or case.is_over:
        return case
    reasons = [
        Reason(Code.CHAIR_REPLIED, f"{reply.author} replied: “{excerpt(reply.body)}”", concern=digest(reply.body)[:8])
        for reply in case.finding.replies
        if reply.author in chairs
    ]
    return replace(case, reasons=tuple(dict.fromkeys((*case.reasons, *reasons))))
