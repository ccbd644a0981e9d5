"""Readiness's facts: which reviews count, whether the PR would merge, and whether the agent's work is in it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from anu_watcher.decide.callbacks import newest_callbacks
from anu_watcher.decide.context import Context
from anu_watcher.gather.head import read_bases
from anu_watcher.gather.world import World
from anu_watcher.model.callback import Received
from anu_watcher.model.chain import chain_key
from anu_watcher.model.pull import Pull, Review, Target
from anu_watcher.rules.findings.posted import posted_findings
from anu_watcher.rules.findings.state import task_of
from anu_watcher.rules.head.state import Step
from anu_watcher.rules.readiness import repairs, reviews
from anu_watcher.rules.readiness.facts import AgentFacts, Coverage, FileReviews, ReadinessFacts
from anu_watcher.rules.readiness.state import FileReview
from anu_watcher.sources import activity, history
from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.worktree import Worktree

_HEADS_KEPT = 20


def gather_file_reviews(context: Context, pull: Pull) -> FileReviews:
    state = context.state.readiness
    pushed_by = dict(list(state.pushed_by.items())[-_HEADS_KEPT:])
    pushed_by[pull.head] = pushed_by.pop(pull.head, context.now)
    by_task = dict(state.file_reviews)
    for task in context.chain.tasks:
        file = task.findings_file
        old = by_task.get(task.id, FileReview())
        if not file or (file.version, file.written_at) == (old.version, old.written_at):
            continue
        if task.place and file.written_at < pushed_by[pull.head]:
            pushed_by[pull.head] = min(pushed_by[pull.head], activity.pushed_by(task.place, pull.head) or context.now)
        findings = context.state.findings
        news = posted_findings(pull, [task], findings).keys() - findings.cases.keys()
        has_news = any(task_of(key) == task.id for key in news)
        by_task[task.id] = reviews.review_in_file(file, old, has_news, pushed_by)
    return FileReviews(by_task, pushed_by)


def gather_readiness(world: World, context: Context, target: Target, pull: Pull, files: FileReviews) -> ReadinessFacts:
    mirror = world.remotes.mirror(target.remote)
    in_files = (files.by_task[task.id].head for task in context.chain.tasks if task.findings_file)
    verdicts = [*pull.reviews, *(Review(reviews.FILE_REVIEWER, head) for head in in_files if head)]
    steps = reviews.reviewable(context.state.head.steps) if context.enforced_head else ()
    return ReadinessFacts(
        coverage=tuple(_coverage(verdicts, steps, mirror, pull)),
        conflicts=history.conflicts(mirror, pull.base, pull.head),
        diff_is_empty=not history.pr_diff(mirror, pull.base, pull.head),
        unmerged_parent=pull.unmerged_parent or _unmerged_task(world, target, pull),
        meant_base=_meant_base(context, target, pull, mirror),
        known_reviewers=world.records.reviewers_of(target.remote) if pull.notices else frozenset(),
    )


def _meant_base(context: Context, target: Target, pull: Pull, mirror: Mirror) -> str | None:
    if pull.merges_into not in (None, pull.base_branch):
        return pull.base_branch
    bases = read_bases(context, target, pull, mirror)
    return bases.pinned if bases.is_retargeted else None


def _coverage(verdicts: Sequence[Review], steps: Sequence[Step], mirror: Mirror, pull: Pull) -> Iterator[Coverage]:
    commits_by_reviewer: dict[str, list[str]] = {}
    for review in verdicts:
        commits_by_reviewer.setdefault(review.reviewer, []).append(review.commit)
    for reviewer, commits in commits_by_reviewer.items():
        found = reviews.at_accepted_head(reviewer, commits, steps)
        if steps and steps[-1].new == pull.head and (not found or found.fixes_after):
            found = _between_polls(reviewer, commits, steps, mirror, pull.base) or found
        if found:
            yield found


def _between_polls(
    reviewer: str, commits: list[str], steps: Sequence[Step], mirror: Mirror, base: str
) -> Coverage | None:
    """A review of a push that no poll saw lies inside a step. None if a newer one is of an accepted head."""
    for commit in reversed(commits[-reviews.TRIED_BETWEEN_POLLS :]):
        if reviews.at_accepted_head(reviewer, [commit], steps):
            return None
        full = mirror.commit(commit)
        index = len(steps)
        while full and index and mirror.surely_descends(full, steps[index - 1].new):
            index -= 1
        if full and 0 < index < len(steps) and mirror.surely_descends(steps[index - 1].new, full):
            rest_is_a_fix = True
            with suppress(history.Tangled):
                rest_is_a_fix = bool(history.own_change(mirror, base, full, steps[index].new).paths)
            return Coverage(reviewer, full, rest_is_a_fix + reviews.count_fixes(steps[index + 1 :]))
    return None


def _unmerged_task(world: World, target: Target, pull: Pull) -> str | None:
    """The watched task whose branch is this PR's base, unless that task is merged."""
    parent = world.workspace.chain_on(chain_key(target.remote, pull.base_branch))
    if not parent or world.chains.state_of(parent).pull.closed == "merged":
        return None
    return parent.leader.id


def gather_agent(world: World, context: Context, target: Target, pull: Pull | None, since: float) -> AgentFacts:
    place = context.chain.leader.place
    active_at = activity.last_active(place) if place else 0
    finish = repairs.finish_to_check(newest_callbacks(context).values(), pull)
    if not finish:
        return AgentFacts(active_at=active_at)
    mirror = world.remotes.mirror(target.remote)
    head = pull.head if pull else mirror.tip(target.branch, since)
    return AgentFacts(finish, _is_pushed(finish, head, context, mirror), active_at)


def _is_pushed(finish: Received, head: str | None, context: Context, mirror: Mirror) -> bool:
    sha = finish.callback.git_head or ""
    state = context.state
    if finish.id == state.readiness.delivered_callback or (state.head.was_pushed and state.head.has_accepted(sha)):
        return True
    if not head or head.startswith(sha):
        return bool(head)
    # The mirror may never have fetched a head that was merged at once.
    place = context.chain.leader.place
    worktree = Worktree.at(place.worktree) if place else None
    for git in filter(None, (mirror, worktree)):
        if git.git_dir.is_dir() and (commit := git.commit(sha)) and git.commit(head):
            return git.is_ancestor(commit, head)
    return False
