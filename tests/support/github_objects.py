"""The stand-in's repositories and pull requests, over real bare repositories."""

import itertools
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime

from tests.support.github_schema import connection, failing

_ids = itertools.count(1)


def person(login):
    return {"__typename": "User", "login": login, "databaseId": 7}


def bot(login, account_id):
    return {"__typename": "Bot", "login": login, "databaseId": account_id}


GEMINI = bot("gemini-code-assist", 176961590)
CODERABBIT = bot("coderabbitai", 136622811)
CODEX = bot("chatgpt-codex-connector", 199175422)
CURSOR = bot("cursor", 206951365)
COPILOT = bot("copilot-pull-request-reviewer", 175728472)
GREPTILE = bot("greptile-apps", 165735046)
CUBIC = bot("cubic-dev-ai", 191113872)
QODO = bot("qodo-code-review", 151058649)
SOURCERY = bot("sourcery-ai", 58596630)
SEER = bot("sentry", 39604003)
CLAUDE = bot("claude", 209825114)
DEVIN = bot("devin-ai-integration", 158243242)
WORKFLOW = bot("github-actions", 41898282)


def _now(ago=0):
    """Finer than GitHub's seconds, so that a quick test keeps its order."""
    return datetime.fromtimestamp(time.time() - ago, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _ref(tip):
    return tip and {"target": {"__typename": "Commit", "oid": tip}}


def _status(name, state, creator=None, description=None):
    return {
        "__typename": "StatusContext",
        "context": name,
        "state": state,
        "description": description,
        "targetUrl": f"https://ci.example/{name}",
        "createdAt": "2027-01-02T09:00:00Z",
        "creator": creator,
    }


def _state_of(context):
    return context.get("state") or context["conclusion"] or context["status"]


class Repository:
    def __init__(self, name, bare):
        self.name = name
        self.bare = bare
        self.id = next(_ids)
        self.pulls = []
        self.statuses = []  # (commit, body), as the watcher posted them
        self.required_checks = []  # on main, by branch protection
        self.ruleset_checks = []  # on main, by a ruleset
        self.protected = []  # other branches
        self.activity_lags = False
        hook = bare / "hooks/post-receive"
        hook.parent.mkdir(exist_ok=True)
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
        if self.activity_lags:
            pushes.pop()
        return [
            {"before": old, "after": new, "ref": ref, "activity_type": "push", "actor": {"login": by} if by else None}
            for old, new, pushed, by in reversed(pushes)
            if pushed == ref
        ]

    def node(self):
        def by_number(info, number):
            if not 0 < number <= len(self.pulls):
                failing("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")(info)
            return self.pulls[number - 1].node()

        def by_branch(info, headRefName, **page):
            pulls = [pull.node() for pull in reversed(self.pulls) if pull.branch == headRefName]
            return connection(pulls)(info, **page)

        return {
            "nameWithOwner": self.name,
            "url": f"https://github.example/{self.name}",
            "defaultBranchRef": {"name": "main"},
            "pullRequest": by_number,
            "pullRequests": by_branch,
        }

    def ref_node(self, branch):
        def pulls_from_it(info, **page):
            pulls = [pull.node() for pull in reversed(self.pulls) if pull.branch == branch and pull.source is self]
            return connection(pulls)(info, **page)

        ref = _ref(self.tip(branch))
        if not ref:
            return None
        protection = None
        rules = []
        if branch in self.protected or (branch == "main" and self.required_checks):
            protection = {"pattern": branch, "allowsDeletions": False}
            protection["requiredStatusCheckContexts"] = self.required_checks
        if branch == "main" and self.ruleset_checks:
            parameters = {"__typename": "RequiredStatusChecksParameters"}
            parameters["requiredStatusChecks"] = [{"context": name} for name in self.ruleset_checks]
            rules.append({"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters})
        return ref | {"refUpdateRule": protection, "rules": connection(rules), "associatedPullRequests": pulls_from_it}


class PullRequest:
    def __init__(self, repository, branch, fork=None):
        repository.pulls.append(self)
        self.repository = repository
        self.source = fork or repository
        self.branch = branch
        self.id = f"PR_{next(_ids)}"
        self.number = len(repository.pulls)
        self.title = "Add totals"
        self.state = "OPEN"
        self.draft = False
        self.base = "main"
        self.checks = "SUCCESS"  # the state of a status named "ci" on whichever commit is the head, or None
        self.threads = []
        self.reviews = []
        self.comments = []
        self.requested = []  # accounts with an open review request
        self.queue_commit = None
        self.description = self._post("", person("agent"))
        self.overrides = {}  # fields of the GraphQL node
        self.lagging_head = None
        self.lagging_ref = None
        self._contexts = []  # (commit, check run or status)
        self._head = None
        self._first_base = repository.tip("main")

    @property
    def head(self):
        if self.state == "OPEN" or not self._head:
            self._head = self.source.tip(self.branch) or self._head
        return self.lagging_head or self._head

    def close(self, state="CLOSED"):
        self._head = self.head
        self.state = state

    def review(self, body="## Code Review\n\nLooks fine.", author=GEMINI, state="COMMENTED", ago=0):
        review = self._post(body, author, ago) | {"state": state, "commit": {"oid": self.head}}
        review["submittedAt"] = review["createdAt"]
        self.reviews.append(review)
        self.requested = [account for account in self.requested if account != author]
        return review

    def thread(self, body, path="app.py", line=6, author=GEMINI, review=None, severity=None, **more):
        """`review` is the one that it is part of, and `severity` is Copilot's."""
        first = self._thread_post(body, author) | {"pullRequestReview": review, "copilotCodeReviewSeverity": severity}
        thread = {
            "__typename": "PullRequestReviewThread",
            "id": self._new_id(),
            "isResolved": False,
            "resolvedBy": None,
            "path": path,
            "subjectType": "LINE",
            "diffSide": "RIGHT",
            "line": line,
            "originalLine": line,
            "originalStartLine": None,
            "posts": [first],
        } | more
        self.threads.append(thread)
        return thread

    def reply(self, thread, body, author):
        thread["posts"].append(self._thread_post(body, author))
        return thread["posts"][-1]

    def resolve(self, thread, by="agent"):
        """`by` is a person's login, a bot, or None for a resolver that GitHub does not name."""
        login = f"{by['login']}[bot]" if isinstance(by, dict) else by
        thread.update(isResolved=True, resolvedBy=login and person(login))

    def edit(self, post, body, editor):
        post.update(body=body, editor=editor, lastEditedAt=_now())

    def comment(self, body, author=GEMINI, ago=0):
        comment = self._post(body, author, ago) | {"__typename": "IssueComment", "databaseId": next(_ids)}
        self.comments.append(comment)
        return comment

    def status(self, name, state, creator=None, description=None):
        """A commit status on the present head, in place of any of that name."""
        self._contexts = [(commit, each) for commit, each in self._contexts if each.get("context") != name]
        self._contexts.append((self.head, _status(name, state, creator, description)))

    def check_run(self, name, conclusion, workflow="CI", app="github-actions", annotations=(), **more):
        """One more run on the present head. It is running if `conclusion` is None. Annotations: (path, line, text)."""
        notes = [
            {"annotationLevel": "FAILURE", "path": path, "message": text, "location": {"start": {"line": line}}}
            for path, line, text in annotations
        ]
        workflow_run = {"event": "pull_request", "workflow": {"id": workflow}} if app == "github-actions" else None
        run = {
            "__typename": "CheckRun",
            "id": self._new_id(),
            "name": name,
            "status": "COMPLETED" if conclusion else "IN_PROGRESS",
            "conclusion": conclusion,
            "startedAt": _now(),
            "completedAt": conclusion and _now(),
            "detailsUrl": f"https://ci.example/{name}",
            "permalink": "https://github.example/run",
            "annotations": connection(notes),
            "checkSuite": {"id": f"{app} {workflow}", "app": {"slug": app}, "workflowRun": workflow_run},
        } | more
        self._contexts.insert(0, (self.head, run))  # GitHub's order is not chronological either
        return run

    def find(self, node_id):
        """The node with that id: this pull request, or something on it."""
        if node_id == self.id:
            return self.node()
        parts = [*self.comments, *self._thread_nodes(), *(context for _, context in self._contexts)]
        return next((part for part in parts if part.get("id") == node_id), None)

    def node(self):
        head = self.head
        posts = len(self.reviews) + len(self.comments) + sum(len(thread["posts"]) for thread in self.threads)
        changes = posts + len(self.requested) + sum(review["state"] == "DISMISSED" for review in self.reviews)
        return {
            **self.description,
            "__typename": "PullRequest",
            "id": self.id,
            "number": self.number,
            "title": self.title,
            "url": f"https://github.example/{self.repository.name}/pull/{self.number}",
            "state": self.state,
            "isDraft": self.draft,
            # Resolving a thread, editing a comment and finishing a check all leave it alone.
            "updatedAt": f"{(self.description['lastEditedAt'] or '2027-01-02T00:00:00.')[:-1]}{changes:06}Z",
            "totalCommentsCount": posts,
            "mergeable": "UNKNOWN",  # GitHub works it out lazily
            "mergeQueueEntry": self.queue_commit and {"headCommit": {"oid": self.queue_commit}},
            "repository": lambda info: self.repository.node(),
            "headRepository": {"nameWithOwner": self.source.name},
            "isCrossRepository": self.source is not self.repository,
            "headRefName": self.branch,
            "headRefOid": head,
            "headRef": _ref(self.lagging_ref or self.source.tip(self.branch)),
            "baseRefName": self.base,
            "baseRefOid": self._first_base,  # GitHub's is a snapshot too
            "baseRef": lambda info: self.repository.ref_node(self.base),
            "statusCheckRollup": self._rollup(head),
            "reviewThreads": connection(self._thread_nodes()),
            "reviews": connection(self.reviews),
            "comments": connection(self.comments),
            "reviewRequests": connection([{"requestedReviewer": account} for account in self.requested]),
        } | self.overrides

    def _new_id(self):
        return f"{self.id}/{next(_ids)}"

    def _post(self, body, author, ago=0):
        return {
            "id": self._new_id(),
            "url": "https://github.example/comment",
            "body": body,
            "author": author,
            "createdAt": _now(ago),
            "lastEditedAt": None,
            "editor": None,
        }

    def _thread_post(self, body, author):
        return self._post(body, author) | {"state": "SUBMITTED", "originalCommit": {"oid": self.head}}

    def _thread_nodes(self):
        return [thread | {"comments": connection(thread["posts"])} for thread in self.threads]

    def _rollup(self, head):
        """Like GitHub's, it keeps superseded runs and counts them in its state."""
        contexts = [context for commit, context in self._contexts if commit == head]
        if self.checks:
            contexts.append(_status("ci", self.checks))
        ours = [status for commit, status in self.repository.statuses if commit == head]
        if ours:
            contexts.append(_status(ours[-1]["context"], ours[-1]["state"].upper()))
        if not contexts:
            return None

        def counts(kind):
            states = Counter(_state_of(context) for context in contexts if context["__typename"] == kind)
            return [{"state": state, "count": count} for state, count in sorted(states.items())]

        def page(info, **arguments):
            totals = {
                "checkRunCountsByState": counts("CheckRun"),
                "statusContextCountsByState": counts("StatusContext"),
            }
            return connection(contexts)(info, **arguments) | totals

        unfinished = {"PENDING", "IN_PROGRESS"}
        states = {_state_of(context) for context in contexts} - {"SUCCESS", "NEUTRAL", "SKIPPED"}
        state = "SUCCESS"
        if states:
            state = "PENDING" if states <= unfinished else "FAILURE"
        return {"state": state, "commit": {"oid": head}, "contexts": page}
