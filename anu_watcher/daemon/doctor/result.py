"""One line of the doctor's report."""

from typing import Literal, NamedTuple

from anu_watcher.model.errors import Unavailable


class Result(NamedTuple):
    status: Literal["ok", "warning", "problem"]
    finding: str
    mend: str | None = None


def ok(finding: str) -> Result:
    return Result("ok", finding)


def warning(finding: str, mend: str) -> Result:
    """The watcher works, though perhaps not as its user expects."""
    return Result("warning", finding, mend)


def problem(finding: str, mend: str) -> Result:
    """Some of the watcher's job cannot be done."""
    return Result("problem", finding, mend)


def unavailable(error: Unavailable, mend: str) -> Result:
    """A problem, with `mend` standing in if the error has no advice of its own."""
    return problem(f"{error.source}: {error.cause}", error.advice or mend)
