"""The watcher's own troubles: inputs it cannot understand, sources it cannot read, envelopes it cannot deliver.

Each reaches the chair once, however many tasks it touches. A source gets a few polls to recover first.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from anu_watcher.model.errors import InputError, TooLarge, Unavailable
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import Kind, Verdict

_OUTAGE_POLLS = 6
_OUTAGE_SECONDS = 300  # a failure has lasted after whichever of the two comes first
_LONGEST_RETRY = 900


@dataclass(frozen=True)
class HealthFacts:
    undelivered: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # task: channel: cause
    sources_reported: Collection[str] = ()  # by other chains
    faults_reported: Collection[tuple[str | None, str]] = ()  # likewise: a field, and what is wrong with it
    opinion_failure: Unavailable | None = None


@dataclass(frozen=True)
class Outage:
    verdicts: list[Verdict]
    since: float
    deadline: float
    retry_at: float


def outage(failures: Sequence[Unavailable], facts: HealthFacts, began: float | None, poll: float, now: float) -> Outage:
    since = min(began or now, now)  # a clock that was set back restarts it
    deadline = since + min(_OUTAGE_POLLS * poll, _OUTAGE_SECONDS)
    retry_at = now + min(max(poll, (now - since) / 4), _LONGEST_RETRY)
    if now < deadline:
        retry_at = min(retry_at, deadline)
    lasting = (failure for failure in failures if deadline <= now or isinstance(failure, TooLarge))
    verdicts = [unavailable(failure) for failure in lasting if failure.source not in facts.sources_reported]
    return Outage(verdicts, since, deadline, retry_at)


def invalid(problem: InputError, facts: HealthFacts) -> Verdict:
    """Each file gets its marker, but a fault that many files share makes one alert at a time."""
    field_name = problem.field or None
    is_news = (field_name, problem.cause) not in facts.faults_reported
    return Verdict(
        Kind.INPUT_INVALID,
        f"{problem.file.rpartition('/')[2]} cannot be used",
        to=("chair",) if is_news else (),
        reasons=(Reason("invalid", str(problem)),),
        details={"file": problem.file, "field": field_name, "cause": problem.cause},
        subject=problem.file,
        parts=(problem.field,),
    )


def still_invalid(verdict: Verdict, known: Condition, patience: float, now: float) -> Verdict:
    """A file whose alert another one's stood in for gets its own if it is still broken long after that is mended."""
    if known["told"]:
        return replace(verdict, to=("chair",))
    is_overdue = known["marker"]["created_at"] < timestamp(now - patience)
    return verdict if is_overdue else replace(verdict, to=())


def unavailable(failure: Unavailable) -> Verdict:
    return Verdict(
        Kind.SOURCE_UNAVAILABLE,
        f"{failure.source} cannot be read",
        to=("chair",),
        reasons=(Reason("unavailable", str(failure)),),
        details={"source": failure.source, "cause": failure.cause, "check": failure.advice},
        subject=failure.source,
    )


def undelivered(channel: str, cause: str) -> Verdict:
    return Verdict(
        Kind.DELIVERY_FAILED,
        f"delivery to {channel} fails",
        to=("chair",),
        reasons=(Reason("undelivered", f"{channel}: {cause}"),),
        details={"channel": channel, "cause": cause},
        subject=channel,
    )
