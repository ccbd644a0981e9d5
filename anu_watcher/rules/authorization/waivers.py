"""What an approval allows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from anu_watcher.model.reason import Code, Concern, Reason, Tier


@dataclass(frozen=True)
class Waiver:
    code: str
    concern: str
    path: str | None

    @classmethod
    def of(cls, reason: Reason) -> "Waiver":
        return cls(reason.code, reason.concern, reason.path)

    @property
    def label(self) -> str:
        """Names it among the `parts` of a finding's condition, which record what the chair saw."""
        return f"{self.code} {self.concern}"


WIDER_SCOPE = Waiver(Code.SCOPE, Concern.SIZE, None)


def unwaived(objections: Iterable[Reason], waivers: Collection[Waiver]) -> list[Reason]:
    """The objections to a push that the waivers leave standing."""
    return [reason for reason in objections if not _is_waived(reason, waivers)]


def _is_waived(reason: Reason, waivers: Collection[Waiver]) -> bool:
    if reason.tier == Tier.BLOCKING or reason.concern in (Concern.UNREAD, Concern.BROKEN):
        return False
    return any(_covers(waiver, reason) for waiver in waivers)


def _covers(waiver: Waiver, reason: Reason) -> bool:
    if waiver.code == Code.SCOPE and _is_growth(reason):
        return True
    if waiver.code != reason.code:
        return False
    if waiver.concern == reason.concern == Concern.NEW_DEPENDENCY:
        return True  # the manifest is seldom the commented file
    if waiver.path != reason.path:
        return False
    # A comment and a diff describe the same change of contract in different terms.
    return waiver.concern == reason.concern or reason.code == Code.CONTRACT


def _is_growth(reason: Reason) -> bool:
    if reason.code == Code.SCOPE:
        return reason.concern == Concern.SIZE
    return reason.code == Code.OUTSIDE_EXPECTED_FILES
