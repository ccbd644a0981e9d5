"""What a sweep compares to tell that a pull request has changed."""

from collections.abc import Sequence
from typing import NamedTuple

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig
from anu_watcher.model.text import digest

_FIELDS = (
    "state",
    "isDraft",
    "title",
    "updatedAt",
    "totalCommentsCount",
    "reviewDecision",
    "headRefOid",
    "headRef",
    "baseRefName",
    "mergeQueueEntry",
)
_GREEN = "green:"


class Mark(NamedTuple):
    """The base is apart, because its move changes nothing that a full read would bring."""

    content: str
    check_counts: str  # apart too, since asking for them costs as much as all the rest
    base_tip: str | None

    def __str__(self) -> str:
        return f"{self.content} {self.check_counts} {self.base_tip}"

    def differs_only_in_base(self, earlier: str) -> bool:
        return earlier != str(self) and earlier.startswith(f"{self.content} {self.check_counts} ")


def mark_of(pull: Json, linked: Sequence[Json | None], check_counts: str | None = None) -> Mark:
    """The same from a poll and from a full read. `check_counts` stands in for counts that were not asked for.

    `linked` are the nodes whose change the pull request itself does not show: an awaited bot's comments, and a parent.
    """
    rollup = pull["statusCheckRollup"]
    content = digest(
        [pull[name] for name in _FIELDS],
        dig(rollup, "state"),
        dig(rollup, "commit"),
        [(thread["id"], thread["isResolved"]) for thread in pull["reviewThreads"]["nodes"]],
        [node and (node.get("lastEditedAt"), node.get("state")) for node in linked],
    )
    return Mark(content, check_counts or _check_counts(rollup), dig(pull, "baseRef", "target", "oid"))


def green_counts(mark: str) -> str | None:
    """The mark's counts of checks, if GitHub's summary was green. Any run that does not pass then changes that."""
    return next((part for part in mark.split() if part.startswith(_GREEN)), None)


def _check_counts(rollup: Json | None) -> str:
    contexts = dig(rollup, "contexts")
    counts = digest(dig(contexts, "checkRunCountsByState"), dig(contexts, "statusContextCountsByState"))
    is_green = dig(rollup, "state") == "SUCCESS"
    return _GREEN + counts if is_green else counts
