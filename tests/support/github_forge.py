"""The real GitHub forge against the stand-in, without the daemon. One repository serves many quick tests."""

import itertools
import time
from dataclasses import replace

from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.forges.github.forge import GitHub as Forge
from anu_watcher.forges.github.token import Tokens
from anu_watcher.model.config import Config, GitHubSettings, ReviewerSettings
from anu_watcher.model.pull import Target
from anu_watcher.reviewers.roster import Roster
from anu_watcher.sources.mirror import Mirror
from tests.support.github import GitHub
from tests.support.sandbox import APP, Checkout, Repo

_numbers = itertools.count(1)


def _let_through(request):
    return None


class ForgeBench:
    def __init__(self, root):
        self.repo = Repo(root, "app")
        self.hub = GitHub()
        self._tokens = Tokens()
        self.api = GitHubApi(self.hub.url, self._tokens)
        self.mirror = Mirror(root / "mirrors", str(self.repo.remote), lambda url: ([], {}))
        self.repo.git("worktree", "add", "--quiet", "-b", "work", root / "work", "main")
        self.work = Checkout(root / "work", "work")
        self.work.push({"app.py": APP})
        self.reset()

    def reset(self):
        """GitHub and the forge start afresh. The branches stay as they are."""
        self.hub.repositories.clear()
        self.hub.requests.clear()
        was_intercepted = self.hub.intercept is not _let_through
        self.hub.intercept = _let_through
        self.hub.lacks_copilot_severity = False
        self.hub.largest_batch = 100
        self.repository = self.hub.host("acme/app", self.repo.remote)
        if was_intercepted:
            self.api.close()
            self.api = GitHubApi(self.hub.url, self._tokens)  # the last one may have been told to wait
        self.configure()
        self.pr = self.open()

    def configure(self, *reviewers, **github):
        config = Config(github=GitHubSettings(api_url=self.hub.url, **github))
        roster = Roster([ReviewerSettings(**entry) for entry in reviewers])
        self.forge = Forge(config, self.api, roster, lambda remote: self.mirror)

    def open(self, branch="work", base="main"):
        pr = self.hub.open(self.repository, branch)
        pr.base = base
        pr.target = Target(f"task-{next(_numbers)}", str(self.repo.remote), branch, "acme/app", pr_id=pr.id)
        return pr

    def branch(self, name):
        self.work.git("push", "--quiet", "--force", "origin", f"main:refs/heads/{name}")
        return name

    def observe(self, pr=None, since=None):
        """Without `since`, git is asked only if the API names a new commit."""
        return self.forge.observe((pr or self.pr).target, since or time.monotonic() - 3600)

    def pull(self):
        return self.observe().pull

    def swept_mark(self):
        return self.forge.sweep([self.pr.target])[self.pr.target.task_id]

    def targets(self, count, waiting=0):
        targets = [self.open().target for _ in range(count)]
        return [replace(target, expects_news=index < waiting) for index, target in enumerate(targets)]

    def close(self):
        self.api.close()
        self.hub.close()
