"""The stand-in's repositories and pull requests, over real bare repositories."""

import itertools
import subprocess

from tests.support.github_schema import connection, failing

GEMINI = {"__typename": "Bot", "login": "gemini-code-assist", "databaseId": 176961590}
_ids = itertools.count(1)


def person(login):
    return {"__typename": "User", "login": login, "databaseId": 7}


def _post(body, author, **more):
    post = {"id": f"C_{next(_ids)}", "url": "https://github.example/comment", "body": body, "author": author}
    return post | {"state": "SUBMITTED", "lastEditedAt": None, "editor": None} | more


class Repository:
    def __init__(self, name, bare):
        self.name, self.bare, self.id = name, bare, next(_ids)
        self.pulls, self.statuses = [], []
        self.activity_lags = False
        (hook := bare / "hooks/post-receive").parent.mkdir(exist_ok=True)
        hook.write_text('#!/bin/sh\nwhile read line; do echo "$line $PUSHER" >> activity; done\n')
        hook.chmod(0o755)

    def tip(self, branch):
        try:
            return (self.bare / "refs/heads" / branch).read_text().strip()
        except FileNotFoundError:
            command = ["git", "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}"]
            return subprocess.run(command, cwd=self.bare, capture_output=True, text=True).stdout.strip() or None

    def activity(self, ref):
        pushes = [line.split(" ") for line in (self.bare / "activity").read_text().splitlines()]
        return [
            {"before": old, "after": new, "ref": ref, "activity_type": "push", "actor": {"login": by} if by else None}
            for old, new, pushed, by in reversed(pushes[: len(pushes) - self.activity_lags])
            if pushed == ref
        ]

    def node(self):
        def by_number(info, number):
            if not 0 < number <= len(self.pulls):
                failing("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")(info)
            return self.pulls[number - 1].node()

        def by_branch(info, headRefName, **page):
            return connection([pull.node() for pull in reversed(self.pulls) if pull.branch == headRefName])(
                info, **page
            )

        return {"nameWithOwner": self.name, "pullRequest": by_number, "pullRequests": by_branch}


class PullRequest:
    def __init__(self, repository, branch, fork=None):
        self.repository, self.branch, self.source = repository, branch, fork or repository
        repository.pulls.append(self)
        self.id, self.number = f"PR_{next(_ids)}", len(repository.pulls)
        self.state, self.draft, self.base, self.checks = "OPEN", False, "main", "SUCCESS"
        self.threads, self.reviews, self.comments = [], [], []
        self.overrides = {}  # fields of the GraphQL node
        self.lagging_head = self.lagging_ref = None
        self._head, self._first_base = None, repository.tip("main")

    @property
    def head(self):
        if self.state == "OPEN" or not self._head:
            self._head = self.source.tip(self.branch) or self._head
        return self.lagging_head or self._head

    def close(self, state="CLOSED"):
        self._head, self.state = self.head, state

    def review(self, body="## Code Review\n\nLooks fine.", author=GEMINI):
        self.reviews.append(review := _post(body, author, state="COMMENTED", commit={"oid": self.head}))
        return review

    def thread(self, body, path="app.py", line=6, author=GEMINI, **more):
        thread = {"id": f"T_{next(_ids)}", "isResolved": False, "resolvedBy": None, "path": path, "subjectType": "LINE"}
        thread |= {"diffSide": "RIGHT", "line": line, "originalLine": line, "originalStartLine": None}
        self.threads.append(thread | {"posts": [_post(body, author, originalCommit={"oid": self.head})]} | more)
        return self.threads[-1]

    def reply(self, thread, body, author):
        thread["posts"].append(_post(body, author, originalCommit={"oid": self.head}))

    def resolve(self, thread, by="agent"):
        thread.update(isResolved=True, resolvedBy=person(by))

    def edit(self, post, body, editor):
        post.update(body=body, editor=editor, lastEditedAt="2027-01-02T09:00:00Z")

    def comment(self, body, author=GEMINI):
        self.comments.append(_post(body, author) | {"id": next(_ids)})

    def node(self):
        head, tip = self.head, self.lagging_ref or self.source.tip(self.branch)
        own = [status for sha, status in self.repository.statuses if sha == head][-1:]
        contexts = [{"context": "ci", "state": self.checks}] * bool(self.checks)
        contexts += [{"context": status["context"], "state": status["state"].upper()} for status in own]
        worst = min((each["state"] for each in contexts), key=["FAILURE", "PENDING", "SUCCESS"].index, default=None)
        rollup = {"state": worst, "commit": {"oid": head}}
        rollup["contexts"] = connection([{"__typename": "StatusContext"} | each for each in contexts])
        posts = len(self.reviews) + len(self.comments) + sum(len(thread["posts"]) for thread in self.threads)
        return {
            "__typename": "PullRequest",
            "id": self.id,
            "number": self.number,
            "url": f"https://github.example/{self.repository.name}/pull/{self.number}",
            "state": self.state,
            "isDraft": self.draft,
            "updatedAt": f"2027-01-02T00:00:00.{posts:06}Z",  # resolving, editing and checks leave it alone
            "totalCommentsCount": posts,
            "repository": {"nameWithOwner": self.repository.name},
            "headRepository": {"nameWithOwner": self.source.name},
            "isCrossRepository": self.source is not self.repository,
            "headRefName": self.branch,
            "headRefOid": head,
            "headRef": tip and {"target": {"__typename": "Commit", "oid": tip}},
            "baseRefName": self.base,
            "baseRefOid": self._first_base,  # GitHub's is a snapshot too
            "statusCheckRollup": rollup if contexts else None,
            "reviewThreads": connection([t | {"comments": connection(t["posts"])} for t in self.threads]),
            "reviews": connection(self.reviews),
            "comments": connection(self.comments),
        } | self.overrides
