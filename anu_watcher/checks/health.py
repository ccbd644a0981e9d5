"""The watcher's own troubles: inputs it cannot understand, sources it cannot read, envelopes it cannot deliver."""

from anu_watcher.checks.context import Pass
from anu_watcher.model.errors import InputError, TooLarge, Unavailable
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Kind, Topic, Verdict
from anu_watcher.rules import secrets

_OUTAGE_POLLS, _OUTAGE_SECONDS = 6, 300  # a failure has lasted after whichever comes first
_LONGEST_RETRY = 900


def check(run: Pass) -> None:
    for task in run.chain.tasks:
        problems = [*task.problems, *(run.problems if task is run.task else ())]
        run.board.answer(Topic.INPUT, [invalid(problem) for problem in problems], task.id)
        failures = run.world.outbox.failures(task.id)
        run.board.answer(Topic.DELIVERY, [_undelivered(*each) for each in failures.items()], task.id)
    run.view["unknown"] = secrets.mask(str(run.failures[0])) if run.failures else None
    if run.chain.readable:
        _check_sources(run)


def _check_sources(run: Pass) -> None:
    if not run.failures:
        if run.memory.waiting_since.pop("source", None):
            run.notes.append(("known_again", "everything can be read again"))
        run.board.answer(Topic.SOURCE, [])
        return
    if "source" not in run.memory.waiting_since:
        run.notes.append(("unknown", run.view["unknown"] or ""))
    poll, waited = run.config.poll_seconds, run.memory.waited("source", run.now)
    patience = min(_OUTAGE_POLLS * poll, _OUTAGE_SECONDS) - waited
    run.wake_in(min(max(poll, waited / 4), _LONGEST_RETRY))
    if patience > 0:
        run.wake_in(patience)
    # One outage is one alert, however many tasks it blinds.
    reported = run.world.records.sources_reported(besides=run.chain.ids)
    lasting = (f for f in run.failures if (patience <= 0 or isinstance(f, TooLarge)) and f.source not in reported)
    run.board.answer(Topic.SOURCE, [unavailable(failure) for failure in lasting])


def invalid(problem: InputError) -> Verdict:
    return Verdict(
        Kind.INPUT_INVALID,
        f"{problem.file.rpartition('/')[2]} cannot be used",
        to=("chair",),
        reasons=(Reason("invalid", str(problem)),),
        details={"file": problem.file, "field": problem.field or None, "cause": problem.cause},
        subject=problem.file,
        parts=(problem.field,),
    )


def unavailable(failure: Unavailable) -> Verdict:
    return Verdict(
        Kind.SOURCE_UNAVAILABLE,
        f"{failure.source} cannot be read",
        to=("chair",),
        reasons=(Reason("unavailable", str(failure)),),
        details={"source": failure.source, "cause": failure.cause, "check": failure.advice},
        subject=failure.source,
    )


def _undelivered(channel: str, cause: str) -> Verdict:
    reason = Reason("undelivered", f"{channel}: {cause}")
    details = {"channel": channel, "cause": cause}
    return Verdict(Kind.DELIVERY_FAILED, f"delivery to {channel} fails", ("chair",), None, (reason,), details, channel)
