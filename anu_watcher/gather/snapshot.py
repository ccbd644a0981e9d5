"""Joins each rule's facts into one snapshot."""

from dataclasses import replace

from anu_watcher.decide.callbacks import newest_callbacks
from anu_watcher.decide.context import Context
from anu_watcher.decide.snapshot import OpenPull, Snapshot
from anu_watcher.gather.diff import gather_diff
from anu_watcher.gather.findings import gather_findings
from anu_watcher.gather.location import Disk, gather_location
from anu_watcher.gather.readiness import gather_agent, gather_file_reviews, gather_readiness
from anu_watcher.gather.world import World, attempt
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.model.unknown import Unknown
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.health import HealthFacts
from anu_watcher.rules.location.facts import LocationFacts
from anu_watcher.rules.location.state import needs_worktree, to_judge

_NO_REMOTE = Unavailable("the task's remote", "it is not known", "Give the worktree an origin, or the handoff a remote")


def observe(world: World, target: Target | None, since: float) -> Observation | Unknown:
    """The one read that may wait for a network."""
    if not target:
        return Unknown(_NO_REMOTE)
    return attempt(world.remotes.forge(target).observe, target, since)


def gather(
    world: World,
    context: Context,
    target: Target | None,
    seen: Observation | Unknown,
    head: HeadFacts | Unknown,
    since: float,
    disk: Disk,
) -> Snapshot:
    if not context.chain.readable:
        return Snapshot()
    if isinstance(seen, Unknown) or not target:
        is_closed = bool(context.state.pull.closed)
        unknown = seen if isinstance(seen, Unknown) else None
        return Snapshot(target, unknown, locations=gather_locations(context, disk, is_closed))
    pull = seen.pull
    is_closed = pull is not None and pull.state != "open"
    return Snapshot(
        target,
        pull=pull if is_closed or not pull else _gather_open(world, context, target, pull),
        head=head,
        locations=gather_locations(context, disk, is_closed),
        agent=attempt(gather_agent, world, context, target, pull, since),
    )


def _gather_open(world: World, context: Context, target: Target, pull: Pull) -> OpenPull:
    mirror = world.remotes.mirror(target.remote)
    diff = attempt(gather_diff, mirror, context.hygiene, pull.base, pull.head, context.stored.view["pr_head_sha"])
    file_reviews = gather_file_reviews(context, pull)
    readiness = attempt(gather_readiness, world, context, target, pull, file_reviews)
    if isinstance(diff, Unknown):  # a finding may quote a secret that could not be looked for
        return OpenPull(pull, diff, diff, file_reviews, readiness)
    context = replace(context, secrets=context.secrets | {leak.value for leak in diff.leaks})
    return OpenPull(pull, diff, attempt(gather_findings, world, context, mirror, pull), file_reviews, readiness)


def gather_locations(context: Context, disk: Disk, is_closed: bool) -> dict[str, LocationFacts | Unknown]:
    callbacks = newest_callbacks(context)
    locations: dict[str, LocationFacts | Unknown] = {}
    for task in context.chain.tasks:
        if not task.handoff or not task.place:
            continue
        last = to_judge(callbacks.get(task.id), context.stored.callbacks.get(task.id), is_closed)
        is_in_use = needs_worktree(task.id == context.leader, is_closed)
        place = task.place
        locations[task.id] = attempt(
            gather_location, context.config, disk, last, place.worktree, place.branch, is_in_use
        )
    return locations


def gather_health(world: World, context: Context, snapshot: Snapshot) -> HealthFacts:
    ids = context.chain.ids
    has_bad_input = bool(snapshot.unknowns) or any(task.problems for task in context.chain.tasks)
    return HealthFacts(
        undelivered=world.outbox.failures(ids),
        sources_reported=world.records.sources_reported(besides=ids),
        faults_reported=world.records.faults_reported(besides=ids) if has_bad_input else (),
        opinion_failure=world.opinion_failures.get(context.state.key),
    )
