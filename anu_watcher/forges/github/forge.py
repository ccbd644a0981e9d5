"""The API says what a pull request is; git says where its branch is now, since the API can lag by hours."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from anu_watcher.forges.forge import Report
from anu_watcher.forges.github import write_back
from anu_watcher.forges.github.api import GITHUB, GitHubApi, Json
from anu_watcher.forges.github.batches import Batches
from anu_watcher.forges.github.conversation import with_conversation
from anu_watcher.forges.github.reader import Key, Reader, mark_of
from anu_watcher.model.config import Config, account
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.model.remote import github_repo
from anu_watcher.model.text import digest, nfc, shell_word
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.mirror import Mirror

UNREADABLE = "unreadable"
ACTIVITY_LAG = 30  # seconds for which GitHub may not know yet who pushed


class GitHub:
    def __init__(self, config: Config, api: GitHubApi, roster: Roster, mirror: Callable[[str], Mirror]) -> None:
        self._api, self._roster, self._mirror = api, roster, mirror
        self._reader = Reader(api, with_contexts=config.github.commit_status)
        self._config = config
        self._polls, self._lookups = Batches(self._reader.marks), Batches(self._reader.candidates)
        self._looked_up: tuple[float, dict[Key, list[Json] | Unavailable]] = (0, {})
        self._outage: tuple[float, Unavailable] | None = None

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        started = time.monotonic()
        try:
            marks = self._polls.read(sorted({target.pr_id for target in targets if target.pr_id and not target.closed}))
            found = self._lookups.read(list(dict.fromkeys(_key(t) for t in targets if not t.pr_id or t.closed)))
        except Unavailable as error:
            self._outage = (started, error)
            raise
        self._looked_up, self._outage = (started, found), None
        seen = {t.task_id: marks[t.pr_id] if t.pr_id and not t.closed else found[_key(t)] for t in targets}
        return {
            task: UNREADABLE if isinstance(v, Unavailable) else v if isinstance(v, str) else digest(v)
            for task, v in seen.items()
        }

    def observe(self, target: Target, since: float) -> Observation:
        if (outage := self._outage) and outage[0] >= since:
            raise Unavailable(outage[1].source, outage[1].cause, outage[1].advice)
        node = self._reader.detail(target.pr_id) if target.pr_id and not target.closed else None
        if not node or node["state"] != "OPEN":
            # A branch may get a new pull request once the old one is closed.
            candidates = self._candidates(target, time.monotonic() if node else since)
            chosen = self._choose(target, candidates, since) or node
            if not chosen or chosen["state"] != "OPEN":
                ended = chosen and Pull("merged" if chosen["state"] == "MERGED" else "closed", chosen["headRefOid"])
                return Observation(digest(candidates), replace(ended, id=chosen["id"]) if ended and chosen else None)
            node = self._reader.detail(chosen["id"])
        if node["state"] != "OPEN":
            raise Unavailable(GITHUB, "the pull request closed while it was read")
        return Observation(mark_of(node), with_conversation(self._fetched(target, node, since), node, self._roster))

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        """Follows every push back from the head, since several can land between two polls."""
        ref = quote(f"refs/heads/{target.branch}", safe="")
        actors, reached = set(), pull.head
        for push in self._api.items(f"/repos/{pull.head_repo or pull.repo}/activity?per_page=100&ref={ref}"):
            if push["after"] != reached:
                continue
            if not push.get("actor"):
                return None
            actors.add(account(push["actor"]["login"]))
            if (reached := push["before"]) == accepted:
                return actors
        return None

    def pusher_lag(self) -> float:
        return ACTIVITY_LAG

    def write_back(self, report: Report, posted: Mapping[str, str]) -> tuple[list[Delivery], dict[str, str]]:
        return write_back.changes(report, posted, self._config, self._roster)

    def _candidates(self, target: Target, since: float) -> list[Json]:
        key, (swept_at, swept) = _key(target), self._looked_up
        found = swept[key] if swept_at >= since and key in swept else self._reader.candidates([key])[key]
        if isinstance(found, Unavailable):
            raise Unavailable(found.source, found.cause, found.advice)
        return found

    def _choose(self, target: Target, candidates: list[Json], since: float) -> Json | None:
        """Neither a stranger's fork nor last year's PR is ours, although its branch has the same name."""
        if target.pr_number:
            return candidates[0]

        def has_our_head(pull: Json) -> bool:
            if pull["id"] == target.pr_id or (target.named_head and pull["headRefOid"].startswith(target.named_head)):
                return True
            return bool(pull["headRefOid"] == self._mirror(target.remote).refresh(since).get(target.branch))

        own_repo = github_repo(target.remote, self._api.url)
        ours = [
            p
            for p in candidates
            if not p["isCrossRepository"] or (own_repo and _head_repo(p) == own_repo) or has_our_head(p)
        ]
        return next((p for p in ours if p["state"] == "OPEN"), None) or next(filter(has_our_head, ours), None)

    def _fetched(self, target: Target, node: Json, since: float) -> Pull:
        mirror, repo = self._mirror(target.remote), node["repository"]["nameWithOwner"]
        said = ((node["headRef"] or {}).get("target") or {}).get("oid") or node["headRefOid"]
        branch, base_branch = nfc(node["headRefName"]), target.base_branch or nfc(node["baseRefName"])
        own_repo = github_repo(target.remote, self._api.url)
        forked, head_repo = node["isCrossRepository"], _head_repo(node)

        def elsewhere(other: str | None, name: str) -> str | None:
            if not own_repo or not other:
                return None
            url = re.sub(f"(?i){re.escape(own_repo)}(?=(\\.git)?/?$)", other, target.remote)
            return mirror.fetch_from(url, f"refs/heads/{name}")

        tips = mirror.refresh(since if mirror.tips.get(branch) == said or not mirror.tips else time.monotonic())
        remote_is_fork = forked and (own_repo == head_repo if own_repo else tips.get(branch) == said)
        head = tips.get(branch) if remote_is_fork or not forked else elsewhere(head_repo, branch)
        base = elsewhere(repo, base_branch) if remote_is_fork and own_repo else tips.get(base_branch)
        from_git = bool(head)
        head = head or mirror.commit(said) or mirror.fetch_from(target.remote, said)
        if not head and mirror.fetch_from(target.remote, f"refs/pull/{node['number']}/head"):
            head = mirror.commit(said)
        if not head or not base:
            missing = f"the PR's head {said[:8]}" if base else f"the base branch {base_branch}"
            raise Unavailable(mirror.name, f"{missing} cannot be fetched", "Check remote and repo in the handoff")
        return Pull(
            "open",
            head,
            base,
            base_branch,
            head_from_git=from_git,
            draft=node["isDraft"],
            id=node["id"],
            repo=repo,
            head_repo=head_repo,
            number=node["number"],
            url=node["url"],
            merge_command=f"gh pr merge {shell_word(node['url'])} --match-head-commit {head}",
        )


def _key(target: Target) -> Key:
    return target.repo or "", target.pr_number or target.branch


def _head_repo(pull: Json) -> str | None:
    return str(pull["headRepository"]["nameWithOwner"]).casefold() if pull["headRepository"] else None
