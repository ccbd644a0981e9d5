"""What trusted reviewers have posted outside threads: in reviews, in the conversation and in the description."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.nodes import dig, other_editor, reviewer_of, seconds
from anu_watcher.reviewers.bots import Reviewer
from anu_watcher.reviewers.posts import Post, read_post
from anu_watcher.reviewers.roster import Roster


@dataclass(frozen=True)
class Statement:
    id: str
    url: str
    reviewer: Reviewer
    post: Post
    commit: str | None  # the one that it is about
    is_verdict: bool
    is_review_object: bool
    created_at: float
    changed_at: float
    edited_by: str | None = None  # somebody other than the reviewer

    @property
    def verdict_at(self) -> float:
        """A summary keeps its last verdict while it is edited to say something else."""
        if self.is_review_object or self.post.at_work or self.post.notice:
            return self.created_at
        return self.changed_at


def read_statements(pull: Json, roster: Roster) -> Iterator[Statement]:
    for review in pull["reviews"]["nodes"]:
        reviewer = reviewer_of(review["author"], roster)
        if reviewer and review["state"] != "PENDING":
            yield _review(review, reviewer)
    for comment in pull["comments"]["nodes"]:
        if reviewer := reviewer_of(comment["author"], roster):
            yield _comment(comment, reviewer)
    editor = reviewer_of(pull["editor"], roster)
    if editor and editor.writes.writes_description:
        # The rest of the description is the agent's, so only the verdict is taken.
        description = _comment(pull | {"author": pull["editor"]}, editor)
        yield replace(description, post=Post(reviewed=description.commit))


def _review(review: Json, reviewer: Reviewer) -> Statement:
    post = read_post(review["body"], reviewer.format, is_review_object=True)
    edited_by = other_editor(review)
    submitted_at = seconds(review["submittedAt"] or review["createdAt"])
    return Statement(
        id=review["id"],
        url=review["url"],
        reviewer=reviewer,
        post=post,
        commit=dig(review, "commit", "oid"),
        is_verdict=post.is_review and review["state"] != "DISMISSED" and not edited_by,
        is_review_object=True,
        created_at=submitted_at,
        changed_at=submitted_at,
        edited_by=edited_by,
    )


def _comment(comment: Json, reviewer: Reviewer) -> Statement:
    post = read_post(comment["body"], reviewer.format, is_review_object=False)
    edited_by = other_editor(comment)
    return Statement(
        id=comment["id"],
        url=comment["url"],
        reviewer=reviewer,
        post=post,
        commit=post.reviewed,
        is_verdict=bool(post.reviewed) and not edited_by,
        is_review_object=False,
        created_at=seconds(comment["createdAt"]),
        changed_at=seconds(comment["lastEditedAt"] or comment["createdAt"]),
        edited_by=edited_by,
    )
