"""What a pass's last outcome brings beside its verdicts: the forge's write-back, and what to watch until the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.forges.forge import Report
from anu_watcher.gather.target import target_of
from anu_watcher.gather.watched_files import WatchedFiles
from anu_watcher.gather.world import World
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.model.unknown import Unknown
from anu_watcher.model.verdict import Topic
from anu_watcher.model.watch import Watch


@dataclass(frozen=True)
class Conclusion:
    watch: Watch
    posted: dict[str, str]  # what the forge will have been told
    write_back: Sequence[Delivery]
    reviewers: frozenset[str]  # of this PR


def conclude(
    world: World, context: Context, outcome: Outcome, seen: Observation | Unknown, watched: WatchedFiles, version: str
) -> Conclusion:
    state = outcome.state
    target = target_of(context.chain, world.config, state.pull)
    mark = None if isinstance(seen, Unknown) else seen.mark
    if target:
        is_ready = any(condition["topic"] == Topic.READINESS for condition in outcome.conditions)
        target = replace(target, expects_news=outcome.expects_news, is_ready=is_ready)
    pull = None if isinstance(seen, Unknown) else seen.pull
    watch = Watch(version, mark, watched.files, watched.folders, target, context.now, outcome.wake_at)
    write_back, posted = _write_back(world, context, outcome, target, pull)
    reviews = pull.reviews if pull else ()
    return Conclusion(watch, posted, write_back, frozenset(review.reviewer for review in reviews))


def _write_back(
    world: World, context: Context, outcome: Outcome, target: Target | None, pull: Pull | None
) -> tuple[list[Delivery], dict[str, str]]:
    known = outcome.state.pull
    place = context.chain.leader.place
    if not target and place and place.remote:  # a broken handoff must not leave a green status behind
        target = Target(context.leader, place.remote, place.branch, known.posted.get("repo"))
    if not target:
        return [], known.posted
    report = Report(
        context.leader,
        pull=None if known.closed else pull,
        last_head=known.last_head,
        handoffs_readable=context.chain.readable,
        conditions=outcome.conditions,
        vouched=outcome.vouched,
        reviewers_to_ask=outcome.reviewers_to_ask,
    )
    return world.remotes.forge(target).write_back(report, known.posted)
