"""Whether a pull request is stacked on another."""

import re

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig

_LONG_LIVED = re.compile(
    r"main|master|trunk|dev|develop|development|next|beta|canary|stable|staging|qa|uat|prod|production|releases?(?:/.+)?"
)
_PROTECTING_RULES = ("DELETION", "PULL_REQUEST", "MERGE_QUEUE")


def unmerged_parent(pull: Json) -> Json | None:
    """The pull request whose branch is this one's base, while it is open or if it was abandoned."""
    if _has_long_lived_base(pull):
        return None
    from_base = dig(pull, "baseRef", "associatedPullRequests", "nodes") or ()
    parents: list[Json] = [parent for parent in from_base if parent and not parent["isCrossRepository"]]
    for parent in parents:
        if parent["state"] == "OPEN":
            return parent
    if parents and all(parent["state"] == "CLOSED" for parent in parents):
        return parents[0]
    return None


def name_of(parent: Json) -> str:
    if parent["state"] == "CLOSED":
        return f"#{parent['number']} (closed without merging)"
    return f"#{parent['number']}"


def _has_long_lived_base(pull: Json) -> bool:
    """A pull request from such a branch is a release, which collects others and does not hold them back."""
    base = pull["baseRefName"]
    if base == dig(pull, "repository", "defaultBranchRef", "name") or _LONG_LIVED.fullmatch(base):
        return True
    protection = dig(pull, "baseRef", "refUpdateRule")
    if protection and not protection["allowsDeletions"] and protection["pattern"].strip("*/"):
        return True
    return any(dig(rule, "type") in _PROTECTING_RULES for rule in dig(pull, "baseRef", "rules", "nodes") or ())
