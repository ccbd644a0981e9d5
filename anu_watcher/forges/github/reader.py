"""Reads pull requests to the end, or says that it could not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import digits
from typing import NamedTuple

from anu_watcher.forges.github import queries
from anu_watcher.forges.github.api import GITHUB, GitHubApi, Json
from anu_watcher.forges.github.marks import Mark, mark_of
from anu_watcher.forges.github.nodes import dig
from anu_watcher.forges.github.queries import Connection
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.finding import MAX_FINDINGS

Key = tuple[str, str | int]  # a repository, and a branch or a number
_Slot = tuple[str, str]  # a list of a poll, and an id in it
CHECKS_UNREADABLE = "checksUnreadable"
_ABOUT_CHECKS = {"statusCheckRollup", "refUpdateRule", "rules"}
_ACCESS_ADVICE = "Check repo and pr_number in the handoff, and that the token can read the repository"


class Poll(NamedTuple):
    pr_id: str
    check_counts: str | None = None  # those of its last mark, if they need not be asked for

    @property
    def points(self) -> float:
        connections = 1 if self.check_counts else 2
        return connections / queries.CONNECTIONS_A_POINT


class Reader:
    def __init__(self, api: GitHubApi) -> None:
        self._api = api
        self._has_copilot_severity = True

    def candidates(self, keys: Sequence[Key]) -> dict[Key, list[Json] | Unavailable]:
        """The pull requests with each number or branch, newest first."""
        variables: dict[str, object] = {}
        for index, (repo, branch_or_number) in enumerate(keys):
            owner, name = repo.split("/")
            variables |= {f"owner{index}": owner, f"name{index}": name, f"key{index}": branch_or_number}
        query = queries.lookup([isinstance(branch_or_number, int) for _, branch_or_number in keys])
        data, errors = self._api.graphql(query, **variables)

        found: dict[Key, list[Json] | Unavailable] = {}
        for index, key in enumerate(keys):
            causes = [error["message"] for error in errors if error["path"][0] == f"r{index}"]
            pulls = _pulls_of(data.get(f"r{index}"))
            if causes or pulls is None:
                found[key] = Unavailable(f"{GITHUB} {key[0]}", next(iter(causes), "not found"), _ACCESS_ADVICE)
            else:
                found[key] = pulls
        return found

    def marks(self, linked_ids: Mapping[Poll, Sequence[str]]) -> dict[Poll, Mark | Unavailable]:
        """Polls each pull request that is a key, with the nodes that are linked to it."""
        others = [other for ids in linked_ids.values() for other in ids]
        pages = [others[start : start + queries.MOST_IDS] for start in range(0, len(others), queries.MOST_IDS)]
        lists = {f"linked{index}": page for index, page in enumerate(pages)}
        lists["ids"] = [poll.pr_id for poll in linked_ids]
        if counted := [poll.pr_id for poll in linked_ids if not poll.check_counts]:
            lists["counted"] = counted
        nodes, errors = self._nodes(queries.poll(len(pages), bool(counted)), lists)

        found: dict[Poll, Mark | Unavailable] = {}
        for poll, ids in linked_ids.items():
            try:
                pull = _whole(nodes["ids", poll.pr_id], errors["ids", poll.pr_id])
                if not poll.check_counts and pull["statusCheckRollup"]:
                    counts = _whole(nodes["counted", poll.pr_id], errors["counted", poll.pr_id])
                    # Where the checks cannot be read, a full read gets no summary of them either.
                    rollup = counts["statusCheckRollup"]
                    pull["statusCheckRollup"] = rollup and pull["statusCheckRollup"] | rollup
                self._complete(pull, queries.THREAD_FLAGS)
                found[poll] = mark_of(pull, [nodes["linked", other] for other in ids], poll.check_counts)
            except Unavailable as error:
                found[poll] = error
        return found

    def _nodes(
        self, query: str, lists: Mapping[str, Sequence[str]]
    ) -> tuple[dict[_Slot, Json | None], dict[_Slot, list[Json]]]:
        """The node for each id of each list, and the errors that name it."""
        data, all_errors = self._api.graphql(query, **lists)
        slots = {name: [(name.rstrip(digits), each) for each in ids] for name, ids in lists.items()}
        errors: dict[_Slot, list[Json]] = defaultdict(list)
        for error in all_errors:
            if error.get("type") == "RESOURCE_LIMITS_EXCEEDED":
                raise Unavailable(GITHUB, error["message"])
            match error["path"]:
                case [name, int(index), *_]:
                    errors[slots[name][index]].append(error)
        nodes: dict[_Slot, Json | None] = {}
        for name in lists:
            if len(data.get(name) or ()) != len(slots[name]):
                raise Unavailable(GITHUB, "it answered for too few pull requests")
            nodes.update(zip(slots[name], data[name], strict=True))
        return nodes, errors

    def detail(self, pr_id: str) -> Json:
        """The pull request, with every page of every list."""
        pull = self._node(queries.DETAIL, id=pr_id)
        for connection in (queries.THREADS, queries.REVIEWS, queries.COMMENTS, queries.REVIEW_REQUESTS):
            self._complete(pull, connection)
        for thread in pull["reviewThreads"]["nodes"]:
            self._complete(thread, queries.THREAD_POSTS)
        for connection in (queries.CHECKS, queries.BRANCH_RULES):
            if dig(pull, *connection.path) and not pull.get(CHECKS_UNREADABLE):
                self._complete(pull, connection)
        return pull

    def check_outputs(self, ids: Sequence[str]) -> dict[str, Json]:
        """What check runs have printed. One that cannot be read is left out, since it has failed all the same."""
        if not ids:
            return {}
        data, _ = self._api.graphql(queries.CHECK_OUTPUT, ids=list(ids[: queries.MOST_IDS]))
        return {node["id"]: node for node in data.get("nodes") or () if node}

    def _node(self, query: str, **variables: object) -> Json:
        if not self._has_copilot_severity:
            query = query.replace(queries.COPILOT_SEVERITY, "")
        try:
            data, errors = self._api.graphql(query, **variables)
        except Unavailable as error:
            if queries.COPILOT_SEVERITY not in error.cause or queries.COPILOT_SEVERITY not in query:
                raise
            self._has_copilot_severity = False
            return self._node(query, **variables)
        return _whole(data.get("node"), errors)

    def _complete(self, owner: Json, connection: Connection) -> None:
        """Adds the later pages to the owner's first page."""
        name = connection.path[-1]
        incomplete = Unavailable(GITHUB, f"its list of {name} was incomplete, or changed while it was read")
        page = dig(owner, *connection.path)
        if not page or page["nodes"] is None:
            raise incomplete
        if page["totalCount"] > MAX_FINDINGS:
            raise TooLarge(GITHUB, f"the PR has more than {MAX_FINDINGS:,} {name}", "Split the PR")
        nodes = page["nodes"]
        while page["pageInfo"]["hasNextPage"]:
            more = self._node(connection.next_page(), id=owner["id"], after=page["pageInfo"]["endCursor"])
            page = dig(more, *connection.path)
            if not dig(page, "nodes") or more.get("headRefOid") != owner.get("headRefOid") or len(nodes) > MAX_FINDINGS:
                raise incomplete
            nodes += page["nodes"]
        if len(nodes) != page["totalCount"] or None in nodes:
            raise incomplete


def _pulls_of(repository: Json | None) -> list[Json] | None:
    if repository and "pullRequest" in repository:
        pulls = [repository["pullRequest"]]
    else:
        pulls = dig(repository, "pullRequests", "nodes")
    return None if pulls is None or None in pulls else pulls


def _whole(node: Json | None, errors: Sequence[Json]) -> Json:
    """A token that may not read checks still reads the rest. Any other error spoils the pull request."""
    for error in errors:
        if not _ABOUT_CHECKS & set(error["path"]) or "not accessible" not in error["message"].lower():
            raise Unavailable(GITHUB, error["message"], _ACCESS_ADVICE)
    if not node:
        raise Unavailable(GITHUB, "the pull request is gone", _ACCESS_ADVICE)
    # A check can be read without the workflow that it belongs to.
    if any("workflowRun" not in error["path"] for error in errors):
        return node | {CHECKS_UNREADABLE: True}
    return node
