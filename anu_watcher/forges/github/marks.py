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


class Mark(NamedTuple):
    """The base is apart, because its move changes nothing that a full read would bring."""

    content: str
    base_tip: str | None

    def __str__(self) -> str:
        return f"{self.content} {self.base_tip}"

    def differs_only_in_base(self, earlier: str) -> bool:
        return earlier != str(self) and earlier.startswith(f"{self.content} ")


def mark_of(pull: Json, linked: Sequence[Json | None]) -> Mark:
    """The same from a poll and from a full read.

    `linked` are the nodes whose change the pull request itself does not show: an awaited bot's comments, and a parent.
    """
    rollup = pull["statusCheckRollup"]
    content = digest(
        [pull[name] for name in _FIELDS],
        dig(rollup, "state"),
        dig(rollup, "commit"),
        dig(rollup, "contexts", "checkRunCountsByState"),
        dig(rollup, "contexts", "statusContextCountsByState"),
        [(thread["id"], thread["isResolved"]) for thread in pull["reviewThreads"]["nodes"]],
        [node and (node.get("lastEditedAt"), node.get("state")) for node in linked],
    )
    return Mark(content, dig(pull, "baseRef", "target", "oid"))
