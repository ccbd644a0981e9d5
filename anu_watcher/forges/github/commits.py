"""Brings a pull request's head and base into the mirror. Git says where they are, since the API can lag by hours."""

import re
import time
from typing import NamedTuple

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Target
from anu_watcher.model.text import nfc
from anu_watcher.sources.mirror import Mirror


class Branches(NamedTuple):
    """Where the API says that a pull request's two ends are."""

    number: int
    repo: str
    head_repo: str | None  # None once a fork is deleted
    is_from_fork: bool
    head_branch: str
    head: str
    base_branch: str
    base: str | None


class Commits(NamedTuple):
    head: str
    base: str
    base_branch: str
    head_from_git: bool


def branches_of(pull: Json) -> Branches:
    return Branches(
        number=pull["number"],
        repo=pull["repository"]["nameWithOwner"],
        head_repo=head_repo_of(pull),
        is_from_fork=pull["isCrossRepository"],
        head_branch=nfc(pull["headRefName"]),
        head=dig(pull, "headRef", "target", "oid") or pull["headRefOid"],
        base_branch=nfc(pull["baseRefName"]),
        base=dig(pull, "baseRef", "target", "oid"),
    )


def head_repo_of(pull: Json) -> str | None:
    name = dig(pull, "headRepository", "nameWithOwner")
    return str(name).casefold() if name else None


def fetch_commits(mirror: Mirror, target: Target, own_repo: str | None, said: Branches, since: float) -> Commits:
    """`own_repo` is the repository that the task's remote is, if it is on GitHub."""
    base_branch = target.base_branch or said.base_branch
    if _is_behind(mirror, said, base_branch):
        since = time.monotonic()
    tips = mirror.refresh(since, said.head_branch, base_branch)

    def elsewhere(repo: str | None, branch: str) -> str | None:
        if not own_repo or not repo:
            return None
        url = re.sub(rf"(?i){re.escape(own_repo)}(?=(\.git)?/?$)", repo, target.remote)
        return mirror.fetch_from(url, f"refs/heads/{branch}")

    head = tips.get(said.head_branch)
    base = tips.get(base_branch)
    if said.is_from_fork:
        remote_is_fork = own_repo == said.head_repo if own_repo else head == said.head
        if not remote_is_fork:
            head = elsewhere(said.head_repo, said.head_branch)
        elif own_repo:
            base = elsewhere(said.repo, base_branch)

    found_head = head or _commit_named_by_api(mirror, target.remote, said)
    if not found_head or not base:
        missing = f"the PR's head {said.head[:8]}" if base else f"the base branch {base_branch}"
        raise Unavailable(mirror.name, f"{missing} cannot be fetched", "Check remote and repo in the handoff")
    return Commits(found_head, base, base_branch, head_from_git=bool(head))


def _is_behind(mirror: Mirror, said: Branches, base_branch: str) -> bool:
    """Whether the API names a tip that the mirror's last fetch did not bring."""
    tips = mirror.tips
    if not tips:
        return False
    is_elsewhere = said.is_from_fork and said.head_branch not in tips
    if not is_elsewhere and tips.get(said.head_branch) != said.head:
        return True
    return base_branch == said.base_branch and tips.get(base_branch) != said.base


def _commit_named_by_api(mirror: Mirror, remote: str, said: Branches) -> str | None:
    if head := mirror.commit(said.head) or mirror.fetch_from(remote, said.head):
        return head
    if mirror.fetch_from(remote, f"refs/pull/{said.number}/head"):
        return mirror.commit(said.head)
    return None
