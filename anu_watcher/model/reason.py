"""Why a rule answered as it did. Policy reads a reason's code, concern and tier, and never its sentence."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Code(StrEnum):
    """The codes that policy acts on. A reason that is only ever shown may have any other."""

    SEVERITY = auto()
    OUTSIDE_EXPECTED_FILES = auto()
    CRITICAL7 = auto()
    CREDENTIAL = auto()
    ADMIN_OVERRIDE = auto()
    CONTRACT = auto()
    SCOPE = auto()
    CARELESS = auto()
    EDITED = auto()
    LANGUAGE = auto()
    SECOND_OPINION = auto()
    CHAIR_REPLIED = auto()
    UNREAD_REVIEW = auto()
    BEFORE_THE_ORDER = auto()
    ROUNDS_EXHAUSTED = auto()
    NO_AUTHORIZATION = auto()


class Concern(StrEnum):
    """The concerns that policy acts on. Others are a cue's concept, such as `data_loss`, or a credential's name."""

    UNREAD = auto()  # a binary, a link, or a file that is too large or cannot be parsed
    BROKEN = auto()  # it parsed before, and no longer does
    SIZE = auto()
    NEW_DEPENDENCY = auto()
    PROTECTED_PATH = auto()
    SECRET_FILE = auto()


class Tier(StrEnum):
    """How grave a credential is."""

    BLOCKING = "BLOCKING"  # a secret's value
    NET_NEW = "NET_NEW"  # a credential or privilege that the accepted head does not use
    EXISTING = "EXISTING"  # one that it does use, which is no objection


@dataclass(frozen=True)
class Reason:
    """The `concern` says which matter within the `code`. An approval covers one concern on one path."""

    code: str
    detail: str
    path: str | None = None
    concern: str = ""
    tier: Tier | None = None

    def shown(self) -> dict[str, str]:
        return {"code": self.code, "detail": self.detail}
