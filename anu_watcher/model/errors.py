"""The two ways in which the watcher can fail to know something."""

from pathlib import Path


class InputError(Exception):
    """A file or argument is wrong, and a person has to mend it."""

    def __init__(self, cause: str, file: Path | str = "", field: str = "") -> None:
        super().__init__(": ".join(part for part in (str(file), field, cause) if part))
        self.cause, self.file, self.field = cause, str(file), field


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
