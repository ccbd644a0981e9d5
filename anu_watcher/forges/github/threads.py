"""A pull request's review threads. A finding is a thread: replies, the agent's own among them, are not new work."""

from dataclasses import dataclass
from functools import cached_property

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig, login_of, other_editor, reviewer_of, seconds
from anu_watcher.forges.github.queries import COPILOT_SEVERITY
from anu_watcher.model.finding import Finding, Reading, Reply
from anu_watcher.model.text import nfc, shell_word
from anu_watcher.reviewers import formats
from anu_watcher.reviewers.bots import Reviewer
from anu_watcher.reviewers.roster import Roster

_RESOLVE = "gh api graphql -f query='mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){thread{id}}}' -f id="


@dataclass(frozen=True)
class Thread:
    """One that a trusted reviewer opened."""

    finding: Finding
    reviewer: Reviewer
    review_id: str | None
    posted_at: float

    @cached_property
    def reading(self) -> Reading:
        return formats.read(self.finding.body, self.reviewer.format, self.finding.severity)

    @cached_property
    def title(self) -> str:
        return formats.title_of(self.reading.prose)

    @property
    def asks_nothing(self) -> bool:
        return bool(self.reviewer.writes.asks_nothing.search(self.finding.body)) and not self.finding.edited_by


def read_threads(pull: Json, roster: Roster) -> tuple[list[Thread], list[Finding]]:
    """The trusted reviewers' threads, and everybody else's."""
    trusted = []
    others = []
    for thread in pull["reviewThreads"]["nodes"]:
        # The token's owner sees their own drafts.
        posts = [post for post in thread["comments"]["nodes"] if post["state"] != "PENDING"]
        if not posts:
            continue
        first = posts[0]
        reviewer = reviewer_of(first["author"], roster)
        finding = _finding(thread, posts, reviewer)
        if reviewer:
            review_id = dig(first, "pullRequestReview", "id")
            trusted.append(Thread(finding, reviewer, review_id, seconds(first["createdAt"])))
        else:
            others.append(finding)
    return trusted, others


def _finding(thread: Json, posts: list[Json], reviewer: Reviewer | None) -> Finding:
    first, *replies = posts
    resolver = thread["resolvedBy"]
    return Finding(
        key=thread["id"],
        id=thread["id"],
        origin="thread",
        reviewer=reviewer.login if reviewer else _stranger(first["author"]),
        path=thread["path"],
        body=nfc(first["body"]),
        lines=_lines(thread),
        commit=dig(first, "originalCommit", "oid"),
        severity=(first.get(COPILOT_SEVERITY) or "").lower() or None,
        resolved=thread["isResolved"],
        resolved_by=login_of(resolver) if resolver else None,
        edited_by=other_editor(first),
        url=first["url"],
        replies=tuple(_reply(post) for post in replies),
        resolved_by_reviewer=bool(thread["isResolved"] and reviewer and _is_content(reviewer, posts, resolver)),
        resolve_command=_RESOLVE + shell_word(thread["id"]),
    )


def _reply(post: Json) -> Reply:
    """An edited reply is its editor's word, so that nobody can speak as a chair."""
    author = post["editor"] if other_editor(post) else post["author"]
    return Reply(login_of(author), nfc(post["body"]), post["url"])


def _is_content(reviewer: Reviewer, posts: list[Json], resolver: Json | None) -> bool:
    """Whether the reviewer resolved its thread, or wrote that it is resolved.

    GitHub types a resolver as a User, so a bot shows as `name[bot]`, which no person can be called, or as null.
    Null could be any bot, the agent's own among them, and proves nothing.
    """
    if resolver and resolver["login"].lower() == f"{reviewer.login}[bot]" and not reviewer.also_writes_code:
        return True
    own_posts = (post for post in posts if post["author"] == posts[0]["author"] and not other_editor(post))
    return any(reviewer.writes.resolved.search(post["body"]) for post in own_posts)


def _stranger(author: Json | None) -> str:
    if author and author["__typename"] == "Bot":
        return f"{author['login']}[bot] (id {author['databaseId']})"  # what [[reviewers]] needs, to trust it
    return str(author["login"]) if author else login_of(author)


def _lines(thread: Json) -> tuple[int, int] | None:
    last = thread["originalLine"] or thread["line"]
    if not last or thread["subjectType"] == "FILE" or thread["diffSide"] == "LEFT":
        return None
    return min(thread["originalStartLine"] or last, last), last
