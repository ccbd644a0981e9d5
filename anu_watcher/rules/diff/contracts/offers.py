"""One thing that code offers to outsiders."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    FUNCTION = "function"
    NAME = "name"
    EXPORT = "export"
    RESULT = "returned key"
    FLAG = "CLI argument"
    ROUTE = "route"
    KEY = "key"
    SETTING = "setting"
    FIELD = "stored field"
    RESPONSE = "response field"
    VARIABLE = "environment variable"


IMPORTED = frozenset({Kind.FUNCTION, Kind.NAME, Kind.EXPORT, Kind.RESULT})  # seen only by code that imports the file
# A new one of these is a promise too.
FEATURES = frozenset({Kind.EXPORT, Kind.FLAG, Kind.ROUTE, Kind.SETTING, Kind.FIELD, Kind.RESPONSE, Kind.VARIABLE})


@dataclass(frozen=True)
class Shape:
    """How an offer is used. A parameter is optional if it holds `=`."""

    positional: tuple[str, ...] = ()
    named: frozenset[str] = frozenset()
    traits: str = ""  # whatever else must stay the same, such as a type or a default

    def accepts_calls_for(self, old: "Shape") -> bool:
        if self.traits != old.traits or self.positional[: len(old.positional)] != old.positional:
            return False
        extra = [*self.positional[len(old.positional) :], *(self.named - old.named)]
        return old.named <= self.named and all("=" in parameter for parameter in extra)

    def __str__(self) -> str:
        parameters = ", ".join([*self.positional, *sorted(self.named)])
        return f"({parameters}) {self.traits}".strip() if parameters else self.traits or "()"


@dataclass(frozen=True)
class Offer:
    kind: Kind
    name: str
    shape: Shape | None = None  # None where the statement does not show it, as in an import
    owner: str = ""  # the command that has this flag, or the function that responds with this field

    @property
    def identity(self) -> tuple[str, str]:
        """A function that becomes an import or an alias is still the same name."""
        return Kind.NAME if self.kind in (Kind.FUNCTION, Kind.EXPORT) else self.kind, self.name

    def serves(self, old: "Offer") -> bool:
        """Whether the users of an old offer of the same identity are content with this one."""
        return self.shape is None or old.shape is None or self.shape.accepts_calls_for(old.shape)

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"
