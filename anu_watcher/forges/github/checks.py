"""How a pull request's CI stands. GitHub's own rollup counts superseded runs and review bots, so it is not used."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig, login_of
from anu_watcher.forges.github.reader import CHECKS_UNREADABLE
from anu_watcher.forges.github.write_back import STATUS_CONTEXT
from anu_watcher.model.pull import Checks, FailedCheck
from anu_watcher.reviewers.roster import Roster

_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_RUNNING = ("PENDING", "EXPECTED")
_NEEDS_A_NEW_RUN = ("CANCELLED", "STALE", "ACTION_REQUIRED")  # these say nothing about the code
_NOT_STARTED = "9999"  # later than any timestamp
_LONGEST_OUTPUT = 2000


@dataclass(frozen=True)
class Run:
    """A check run or a commit status."""

    name: str
    series: Hashable  # a later run of the same series supersedes this one
    started_at: str
    state: str
    url: str | None
    posted_by: str
    id: str | None = None  # of a check run
    description: str = ""
    completed_at: str | None = None
    suite: str | None = None

    @property
    def is_running(self) -> bool:
        return self.state in _RUNNING

    @property
    def has_failed(self) -> bool:
        return self.state not in (*_PASSED, *_RUNNING, *_NEEDS_A_NEW_RUN)

    def ran_beside(self, later: "Run") -> bool:
        """Whether the two are jobs of one name. A job that is run again starts only once it has ended."""
        return later is not self and later.suite == self.suite and later.started_at < (self.completed_at or "")

    def review_bot(self, roster: Roster) -> str | None:
        """Copilot's run is a workflow, so only its name tells."""
        if roster.is_review_bot(self.posted_by):
            return self.posted_by
        return self.name if self.name == "copilot-pull-request-reviewer" else None


def latest_runs(pull: Json, head: str) -> list[Run]:
    """Empty if the checks are those of another head, or cannot be read."""
    rollup = pull["statusCheckRollup"]
    if pull.get(CHECKS_UNREADABLE) or dig(rollup, "commit", "oid") != head:
        return []
    runs = [_run(context) for context in rollup["contexts"]["nodes"]]
    # Timestamps count whole seconds. Of two runs that start together, the one that was not cancelled is the later.
    runs.sort(key=lambda run: (run.started_at, run.state not in _NEEDS_A_NEW_RUN, run.state not in _PASSED))
    latest = {run.series: run for run in runs}
    namesakes = [run for run in runs if run.has_failed and run.ran_beside(latest[run.series])]
    return [*latest.values(), *namesakes]


def read_checks(
    pull: Json, head: str, roster: Roster, outputs_of: Callable[[Sequence[str]], Mapping[str, Json]]
) -> Checks:
    if pull.get(CHECKS_UNREADABLE):
        return Checks(readable=False)
    if pull["headRefOid"] != head:
        return Checks(pending=("the checks of the new head",))
    runs = sorted(latest_runs(pull, head), key=lambda run: run.name)
    ci = [run for run in runs if run.name.lower() != STATUS_CONTEXT and not run.review_bot(roster)]
    failed = [run for run in ci if run.has_failed]
    outputs = outputs_of([run.id for run in failed if run.id])

    reported = {STATUS_CONTEXT, *(run.name.lower() for run in ci)}
    reported |= {run.name.lower() for run in runs if run.state in _PASSED}
    pending = [run.name for run in ci if run.is_running]
    pending += [f"{run.name} ({run.state.lower().replace('_', ' ')})" for run in ci if run.state in _NEEDS_A_NEW_RUN]
    pending += [name for name in _required(pull) if name.lower() not in reported]
    return Checks(
        passed=sum(run.state in _PASSED for run in ci),
        failed=tuple(FailedCheck(run.name, run.url, _output(run, outputs.get(run.id or ""))) for run in failed),
        pending=tuple(dict.fromkeys(pending)),
    )


def _run(context: Json) -> Run:
    if context["__typename"] == "StatusContext":
        is_bot = dig(context, "creator", "__typename") == "Bot"
        return Run(
            name=context["context"],
            series=context["context"].lower(),
            started_at=context["createdAt"],
            state=context["state"],
            url=context["targetUrl"],
            posted_by=login_of(context["creator"]) if is_bot else "",
            description=context["description"] or "",
        )
    suite = context["checkSuite"]
    workflow_run = suite["workflowRun"]
    source = (workflow_run["workflow"]["id"], workflow_run["event"]) if workflow_run else suite["id"]
    is_over = context["status"] == "COMPLETED"
    return Run(
        name=context["name"],
        series=(context["name"], source),
        started_at=context["startedAt"] or ("" if is_over else _NOT_STARTED),
        state=(is_over and context["conclusion"]) or "PENDING",
        url=context["detailsUrl"] or context["permalink"],
        posted_by=dig(suite, "app", "slug") or "",
        id=context["id"],
        description=context["title"] or "",
        completed_at=context["completedAt"],
        suite=suite["id"],
    )


def _required(pull: Json) -> list[str]:
    """By branch protection, and by rulesets."""
    names = list(dig(pull, "baseRef", "refUpdateRule", "requiredStatusCheckContexts") or ())
    for rule in dig(pull, "baseRef", "rules", "nodes") or ():
        names += (check["context"] for check in dig(rule, "parameters", "requiredStatusChecks") or ())
    return [name for name in names if name]


def _output(run: Run, printed: Json | None) -> str:
    annotations = [note for note in dig(printed, "annotations", "nodes") or () if note]
    errors = [note for note in annotations if note["annotationLevel"] == "FAILURE"]
    lines = [f"{note['path']}:{note['location']['start']['line']}: {note['message']}" for note in errors or annotations]
    text = "\n".join(lines) or dig(printed, "summary") or run.description
    if len(text) <= _LONGEST_OUTPUT:
        return text
    # Cut between words, since half of a secret would not be recognised and masked.
    return " ".join(text[:_LONGEST_OUTPUT].split(" ")[:-1]) + " …"
