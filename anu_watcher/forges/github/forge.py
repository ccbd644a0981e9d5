"""GitHub as a forge. The API says what a pull request is, and git says where its branch is now."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from anu_watcher.forges.forge import SWEEPS_PER_REREAD, Pace, Report
from anu_watcher.forges.github import queries, stack, write_back
from anu_watcher.forges.github.api import GITHUB, GitHubApi, Json
from anu_watcher.forges.github.batches import Batches
from anu_watcher.forges.github.checks import read_checks
from anu_watcher.forges.github.commits import Branches, Commits, branches_of, fetch_commits, head_repo_of
from anu_watcher.forges.github.conversation import with_conversation
from anu_watcher.forges.github.marks import Mark, green_counts, mark_of
from anu_watcher.forges.github.nodes import dig
from anu_watcher.forges.github.reader import Key, Poll, Reader
from anu_watcher.forges.github.recent import Recent
from anu_watcher.model.config import Config, account
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.model.text import digest, shell_word
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.remote_names import github_repo

UNREADABLE = "unreadable"
ACTIVITY_LAG = 30  # seconds for which GitHub may not know yet who pushed


@dataclass(frozen=True)
class _FullRead:
    mark: Mark
    pull: Pull
    branches: Branches
    linked_ids: tuple[str, ...]  # the comments and the parent that are part of its mark


class GitHub:
    def __init__(self, config: Config, api: GitHubApi, roster: Roster, mirror: Callable[[str], Mirror]) -> None:
        self._config = config
        self._api = api
        self._roster = roster
        self._mirror = mirror
        self._reader = Reader(api)
        self._polls = Batches(self._poll, queries.MOST_IDS, price=lambda poll: poll.points)
        self._lookups = Batches(self._reader.candidates, queries.MOST_IDS)
        self._polled: Recent[str, Mark | Unavailable] = Recent()
        self._looked_up: Recent[Key, list[Json] | Unavailable] = Recent()
        self._full_reads: Recent[str, _FullRead] = Recent()
        self._outages: Recent[str, Unavailable] = Recent()  # by task

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        started = time.monotonic()
        for target in targets:
            self._mirror(target.remote).follow(*filter(None, (target.branch, target.base_branch)))
        try:
            polled = {poll.pr_id: mark for poll, mark in self._polls.read(_polls_of(targets)).items()}
            looked_up = self._lookups.read(_keys_to_look_up(targets))
        except Unavailable as error:
            self._outages.keep({target.task_id: error for target in targets}, started)
            raise
        self._polled.keep(polled, started)
        self._looked_up.keep(looked_up, started)

        marks = {}
        for target in targets:
            self._outages.forget(target.task_id)
            pr_id = _open_id(target)
            marks[target.task_id] = _as_mark(polled[pr_id] if pr_id else looked_up[_key(target)])
        return marks | self._put_off(targets, polled)

    def pace(self, targets: Sequence[Target], poll_seconds: float) -> Pace:
        waiting = [target for target in targets if target.expects_news]
        rereads = len(_polls_of(targets)) / SWEEPS_PER_REREAD
        return self._api.budget.pace(self._cost(targets) + rereads, self._cost(waiting), poll_seconds)

    def observe(self, target: Target, since: float) -> Observation:
        if outage := self._outages.get(target.task_id, since):
            raise _again(outage)
        pr_id = _open_id(target)
        if not pr_id:
            return self._look_up(target, None, since)
        if observation := self._with_moved_base(target, pr_id, since):
            return observation
        node = self._reader.detail(pr_id)
        if node["state"] != "OPEN":
            return self._look_up(target, node, since)
        return self._read_in_full(target, node, since)

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        """Follows every push back from the head, since several can land between two polls."""
        ref = quote(f"refs/heads/{target.branch}", safe="")
        actors = set()
        reached = pull.head
        for push in self._api.items(f"/repos/{pull.head_repo or pull.repo}/activity?per_page=100&ref={ref}"):
            if push["after"] != reached:
                continue
            if not push.get("actor"):
                return None
            actors.add(account(push["actor"]["login"]))
            reached = push["before"]
            if reached == accepted:
                return actors
        return None

    def pusher_lag(self) -> float:
        return ACTIVITY_LAG

    def write_back(self, report: Report, posted: Mapping[str, str]) -> tuple[list[Delivery], dict[str, str]]:
        return write_back.changes(report, posted, self._config, self._roster)

    def _put_off(self, targets: Sequence[Target], polled: Mapping[str, Mark | Unavailable]) -> dict[str, str]:
        """The old marks of the tasks whose moved base must wait for a later sweep.

        After a restart there is no earlier read to reuse, so these take turns rather than spend the budget at once.
        """
        costly = {}
        for target in targets:
            pr_id = _open_id(target)
            if not pr_id or not target.last_mark or target.is_ready or self._full_reads.get(pr_id):
                continue
            mark = polled[pr_id]
            if isinstance(mark, Mark) and mark.differs_only_in_base(target.last_mark):
                costly[target.task_id] = target.last_mark
        return dict(list(costly.items())[self._api.budget.spare_reads() :])

    def _cost(self, targets: Sequence[Target]) -> int:
        return self._polls.requests_for(_polls_of(targets)) + self._lookups.requests_for(_keys_to_look_up(targets))

    def _poll(self, polls: Sequence[Poll]) -> dict[Poll, Mark | Unavailable]:
        reads = {poll: self._full_reads.get(poll.pr_id) for poll in polls}
        return self._reader.marks({poll: read.linked_ids if read else () for poll, read in reads.items()})

    def _with_moved_base(self, target: Target, pr_id: str, since: float) -> Observation | None:
        """The last full read, if a sweep has just shown that nothing but the base has changed since."""
        read = self._full_reads.get(pr_id)
        mark = self._polled.get(pr_id, since)
        if not read or not isinstance(mark, Mark):
            return None
        if not mark.differs_only_in_base(str(read.mark)):
            return None
        branches = read.branches._replace(base=mark.base_tip)
        commits = self._fetch(target, branches, since)
        if commits.head != read.pull.head:
            return None
        pull = replace(read.pull, base=commits.base, base_branch=commits.base_branch)
        self._full_reads.keep({pr_id: replace(read, mark=mark, pull=pull, branches=branches)}, time.monotonic())
        return Observation(str(mark), pull)

    def _read_in_full(self, target: Target, node: Json, since: float) -> Observation:
        started = time.monotonic()
        branches = branches_of(node)
        commits = self._fetch(target, branches, since)
        parent = stack.unmerged_parent(node)
        pull = Pull(
            state="open",
            head=commits.head,
            base=commits.base,
            base_branch=commits.base_branch,
            merges_into=branches.base_branch,
            head_from_git=commits.head_from_git,
            draft=node["isDraft"],
            id=node["id"],
            repo=branches.repo,
            head_repo=branches.head_repo,
            number=branches.number,
            title=node["title"],
            url=node["url"],
            compare_url=f"{node['repository']['url']}/compare/",
            merge_command=f"gh pr merge {shell_word(node['url'])} --match-head-commit {commits.head}",
            checks=read_checks(node, commits.head, self._roster, self._reader.check_outputs),
            unmerged_parent=stack.name_of(parent) if parent else None,
            queue_commit=dig(node, "mergeQueueEntry", "headCommit", "oid"),
        )
        pull, linked = with_conversation(pull, node, self._roster, self._config.github.request_review)
        if parent:
            linked.append(parent)
        read = _FullRead(mark_of(node, linked), pull, branches, tuple(each["id"] for each in linked))
        self._full_reads.keep({node["id"]: read}, started)
        self._polled.forget(node["id"])  # it is older than this read
        return Observation(str(read.mark), pull)

    def _fetch(self, target: Target, branches: Branches, since: float) -> Commits:
        own_repo = github_repo(target.remote, self._api.url)
        return fetch_commits(self._mirror(target.remote), target, own_repo, branches, since)

    def _look_up(self, target: Target, just_closed: Json | None, since: float) -> Observation:
        """Finds the branch's pull request. It may get a new one once the old one is closed."""
        if just_closed:
            self._full_reads.forget(just_closed["id"])
        candidates = self._candidates(target, time.monotonic() if just_closed else since)
        chosen = self._choose(target, candidates, since) or just_closed
        if not chosen:
            return Observation(_as_mark(candidates))
        if chosen["state"] == "MERGED":
            return Observation(_as_mark(candidates), Pull("merged", chosen["headRefOid"], id=chosen["id"]))
        if chosen["state"] != "OPEN":
            return Observation(_as_mark(candidates), Pull("closed", chosen["headRefOid"], id=chosen["id"]))
        node = self._reader.detail(chosen["id"])
        if node["state"] != "OPEN":
            raise Unavailable(GITHUB, "the pull request closed while it was read")
        return self._read_in_full(target, node, since)

    def _candidates(self, target: Target, since: float) -> list[Json]:
        key = _key(target)
        found = self._looked_up.get(key, since)
        if found is None:
            found = self._reader.candidates([key])[key]
        if isinstance(found, Unavailable):
            raise _again(found)
        return found

    def _choose(self, target: Target, candidates: list[Json], since: float) -> Json | None:
        """Neither a stranger's fork nor last year's PR is ours, although its branch has the same name."""
        if target.pr_number:
            return candidates[0]
        own_repo = github_repo(target.remote, self._api.url)

        def has_our_head(pull: Json) -> bool:
            head: str = pull["headRefOid"]
            if pull["id"] == target.pr_id or (target.named_head and head.startswith(target.named_head)):
                return True
            return head == self._mirror(target.remote).tip(target.branch, since)

        def is_from_our_repository(pull: Json) -> bool:
            return not pull["isCrossRepository"] or bool(own_repo and head_repo_of(pull) == own_repo)

        for pull in candidates:
            if pull["state"] == "OPEN" and (is_from_our_repository(pull) or has_our_head(pull)):
                return pull
        return next(filter(has_our_head, candidates), None)


def _open_id(target: Target) -> str | None:
    return None if target.closed else target.pr_id


def _polls_of(targets: Sequence[Target]) -> list[Poll]:
    """One for each open pull request. A ready one waits for no check, so it matters only that none stops passing."""
    counts: dict[str, str | None] = {}
    for target in targets:
        if pr_id := _open_id(target):
            is_settled = target.is_ready and pr_id not in counts  # two tasks may name one pull request
            counts[pr_id] = green_counts(target.last_mark or "") if is_settled else None
    return [Poll(pr_id, counts[pr_id]) for pr_id in sorted(counts)]


def _key(target: Target) -> Key:
    return target.repo or "", target.pr_number or target.branch


def _keys_to_look_up(targets: Sequence[Target]) -> list[Key]:
    return list(dict.fromkeys(_key(target) for target in targets if not _open_id(target)))


def _as_mark(seen: Mark | list[Json] | Unavailable) -> str:
    if isinstance(seen, Unavailable):
        return UNREADABLE
    return str(seen) if isinstance(seen, Mark) else digest(seen)


def _again(error: Unavailable) -> Unavailable:
    """A copy, since several threads may raise one failure."""
    return Unavailable(error.source, error.cause, error.advice)
