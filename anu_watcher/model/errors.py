"""The two ways in which the watcher can fail to know something: bad input, and a source that cannot be read."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_FAULTS_SHOWN = 20


class Fault(NamedTuple):
    """One thing that is wrong with an input. Files that are wrong in the same way have equal faults."""

    field: str
    cause: str


class InputError(Exception):
    """A file or argument is wrong, and a person has to mend it.

    `field` and `cause` are its first fault, and `others` the rest. What is particular to one file, such as a name or
    a line number, goes in `detail`, so that many files with one fault can be told as one.
    """

    def __init__(
        self, cause: str, file: Path | str = "", field: str = "", *, detail: str = "", others: Sequence[Fault] = ()
    ) -> None:
        self.cause = cause
        self.file = str(file)
        self.field = field
        self.faults = (Fault(field, cause), *others)
        told = [_labelled(self.file, field, cause, detail)]
        told += [_labelled(*fault) for fault in self.faults[1:_FAULTS_SHOWN]]
        if len(self.faults) > _FAULTS_SHOWN:
            told.append(f"and {len(self.faults) - _FAULTS_SHOWN} more")
        super().__init__("; ".join(told))


def _labelled(*parts: str) -> str:
    return ": ".join(part for part in parts if part)


class Malformed(InputError):
    """The text does not parse, which is also how a half-written file looks."""


class FieldError(ValueError):
    """A model's own objection to one of its fields; validation adds the file."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field


class Unavailable(Exception):
    """A source could not be read. What depends on it is unknown, never clean."""

    def __init__(self, source: str, cause: str, advice: str = "") -> None:
        super().__init__(f"{source}: {cause}" + (f". {advice}" if advice else ""))
        self.source, self.cause, self.advice = source, cause, advice


class TooLarge(Unavailable):
    """A source is past a stated limit, so asking again will not help."""


class Postponed(Unavailable):
    """A service asked us to wait, or cannot be reached at all. It is no fault of the request."""


class Overtaken(Exception):
    """The handoff or the chair's word changed during a pass, which must start again."""
