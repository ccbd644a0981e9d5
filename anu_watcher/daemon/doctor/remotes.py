"""Checks on the tasks' remotes, and on GitHub."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from anu_watcher.daemon.doctor.result import Result, ok, problem, unavailable, warning
from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.forges.github.forge import UNREADABLE
from anu_watcher.forges.remotes import Remotes
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Target
from anu_watcher.sources.listing import Listing
from anu_watcher.sources.mirror import Mirror


def mirrors(remotes: Remotes, targets: Sequence[Target]) -> Iterator[Result]:
    by_remote: dict[str, list[Target]] = defaultdict(list)
    for target in targets:
        by_remote[target.remote].append(target)
    with ThreadPoolExecutor(8) as pool:
        trials = [pool.submit(_try_mirror, remotes.mirror(remote), by_remote[remote]) for remote in sorted(by_remote)]
        for trial in trials:
            yield from trial.result()


def _try_mirror(mirror: Mirror, targets: Sequence[Target]) -> list[Result]:
    """A remote that can be listed may still not be fetched from, so one commit is fetched."""
    try:
        listing = mirror.list_remote()
        branches = [*(target.branch for target in targets), listing.default_branch, *listing.tips]
        branch = next((branch for branch in branches if branch in listing.tips), None)
        if not branch:
            return [warning(f"{mirror.name} has no branches", "Push the base branch to it.")]
        mirror.try_out(branch)
    except Unavailable as error:
        return [unavailable(error, "Check this account's git settings.")]
    plain = [target for target in targets if not target.repo]
    if not plain:
        return [ok(f"{mirror.name} can be fetched")]
    return [ok(f"{mirror.name} can be fetched, and is watched as plain git"), *_missing_bases(listing, plain)]


def _missing_bases(listing: Listing, targets: Sequence[Target]) -> Iterator[Result]:
    for target in targets:
        if (target.base_branch or listing.default_branch) not in listing.tips:
            missing = f"branch {target.base_branch}" if target.base_branch else "default branch"
            yield problem(f"{target.task_id}: its remote has no {missing}", "Set base_branch in the handoff.")


def github(api: GitHubApi, remotes: Remotes, targets: Sequence[Target]) -> Iterator[Result]:
    if not targets:
        yield _unneeded_token(api)
        return
    try:
        marks = remotes.forge(targets[0]).sweep(targets)
        source = api.token().source
    except Unavailable as error:
        yield unavailable(error, "Check github.api_url and the token.")
        return
    for repo in sorted({target.repo or "" for target in targets if marks[target.task_id] == UNREADABLE}):
        yield problem(f"the token cannot find {repo} or its PR", "Give it access, or correct the handoff's repo.")
    budget = api.budget
    if not budget.limit:
        yield ok(f"the token from {source} works, with no rate limit")
        return
    yield ok(f"the token from {source} works, with {budget.remaining:,} of {budget.limit:,} points left this hour")
    if budget.remaining < budget.limit / 10:
        yield warning("less than a tenth of its points are left", "Give the watcher an account that agents do not use.")


def _unneeded_token(api: GitHubApi) -> Result:
    try:
        return ok(f"there is a GitHub token in {api.token().source}; no task needs it yet, so it was not tried")
    except Unavailable as error:
        return warning(f"no task needs GitHub yet, but {error.cause}", error.advice)
