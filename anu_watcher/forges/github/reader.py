"""Reads pull requests to the end, or says that it could not."""

from collections.abc import Sequence

from anu_watcher.forges.github import queries
from anu_watcher.forges.github.api import GITHUB, GitHubApi, Json
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.finding import MAX_FINDINGS
from anu_watcher.model.text import digest

Key = tuple[str, str | int]  # a repository, and a branch or a number
CHECKS_UNREADABLE = "checksUnreadable"
_ACCESS_ADVICE = "Check repo and pr_number in the handoff, and that the token can read the repository"


class Reader:
    def __init__(self, api: GitHubApi, with_contexts: bool) -> None:
        self._api, self._contexts = api, with_contexts

    def candidates(self, keys: Sequence[Key]) -> dict[Key, list[Json] | Unavailable]:
        """The pull requests with that number or branch, newest first."""
        variables: dict[str, object] = {}
        for index, (repo, key) in enumerate(keys):
            owner, name = repo.split("/")
            variables |= {f"owner{index}": owner, f"name{index}": name, f"key{index}": key}
        data, errors = self._api.graphql(queries.lookup([isinstance(key, int) for _, key in keys]), **variables)
        found: dict[Key, list[Json] | Unavailable] = {}
        for index, each in enumerate(keys):
            said = [error["message"] for error in errors if error["path"][0] == f"r{index}"]
            repository = data.get(f"r{index}") or {}
            pulls = (repository.get("pullRequests") or {}).get("nodes", [repository.get("pullRequest")])
            failed = said or pulls is None or None in pulls
            found[each] = (
                Unavailable(f"{GITHUB} {each[0]}", (said or ["not found"])[0], _ACCESS_ADVICE) if failed else pulls
            )
        return found

    def marks(self, ids: Sequence[str]) -> dict[str, str | Unavailable]:
        data, errors = self._api.graphql(queries.POLL, ids=list(ids), contexts=self._contexts)
        if heavy := next((error for error in errors if error.get("type") == "RESOURCE_LIMITS_EXCEEDED"), None):
            raise Unavailable(GITHUB, heavy["message"])
        if len(nodes := data.get("nodes") or []) != len(ids):
            raise Unavailable(GITHUB, "it answered for too few pull requests")
        found: dict[str, str | Unavailable] = {}
        for index, (pr_id, node) in enumerate(zip(ids, nodes, strict=True)):
            try:
                pull = _whole(node, [error for error in errors if error["path"][1:2] == [index]])
                self._complete(pull, pull["reviewThreads"], "reviewThreads", queries.FLAG)
                found[pr_id] = mark_of(pull)
            except Unavailable as error:
                found[pr_id] = error
        return found

    def detail(self, pr_id: str) -> Json:
        data, errors = self._api.graphql(queries.DETAIL, id=pr_id, contexts=self._contexts)
        pull = _whole(data.get("node"), errors)
        self._complete(pull, pull["reviewThreads"], "reviewThreads", queries.THREAD)
        self._complete(pull, pull["reviews"], "reviews", queries.REVIEW)
        if contexts := (pull["statusCheckRollup"] or {}).get("contexts"):
            self._complete(pull, contexts, "contexts", queries.CONTEXT)
        return pull

    def _complete(self, pull: Json, first: Json | None, connection: str, fields: str) -> None:
        incomplete = Unavailable(GITHUB, f"its list of {connection} was incomplete, or changed while it was read")
        if not first or first["nodes"] is None:
            raise incomplete
        if first["totalCount"] > MAX_FINDINGS:
            raise TooLarge(GITHUB, f"the PR has more than {MAX_FINDINGS:,} {connection}", "Split the PR")
        page = first
        while page["pageInfo"]["hasNextPage"]:
            query = queries.next_page(connection, fields)
            data, errors = self._api.graphql(query, id=pull["id"], after=page["pageInfo"]["endCursor"])
            more = _whole(data.get("node"), errors)
            page = (more.get("statusCheckRollup") or more).get(connection) or {}
            if not page.get("nodes") or more["headRefOid"] != pull["headRefOid"] or len(first["nodes"]) > MAX_FINDINGS:
                raise incomplete
            first["nodes"] += page["nodes"]
        if len(first["nodes"]) != page["totalCount"] or None in first["nodes"]:
            raise incomplete


def _whole(node: Json | None, errors: Sequence[Json]) -> Json:
    """A token that may not read checks still reads the rest. Any other error spoils the pull request."""
    denied = [e for e in errors if "statusCheckRollup" in e["path"] and "not accessible" in e["message"].lower()]
    if others := [error for error in errors if error not in denied]:
        raise Unavailable(GITHUB, others[0]["message"], _ACCESS_ADVICE)
    if not node:
        raise Unavailable(GITHUB, "the pull request is gone", _ACCESS_ADVICE)
    return node | {"statusCheckRollup": None, CHECKS_UNREADABLE: True} if denied else node


def mark_of(pull: Json) -> str:
    """The same from a poll and from a full read."""
    rollup = pull["statusCheckRollup"] or {}
    return digest(
        [pull[name] for name in ("state", "isDraft", "updatedAt", "totalCommentsCount", "headRefOid", "headRef")],
        [pull["baseRefName"], pull["baseRefOid"], pull.get(CHECKS_UNREADABLE)],
        [rollup.get("state"), rollup.get("commit"), (rollup.get("contexts") or {}).get("totalCount")],
        [(thread["id"], thread["isResolved"]) for thread in pull["reviewThreads"]["nodes"]],
    )
