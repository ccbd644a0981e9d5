"""Rule 2's facts: the heads that the handoff, the chair and a callback name, and the push between."""

from contextlib import suppress
from dataclasses import replace

from anu_watcher.decide.context import Context
from anu_watcher.gather.push import PushReader
from anu_watcher.gather.world import World
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.handoff import newest_value
from anu_watcher.model.pull import Pull, Target
from anu_watcher.model.reason import Reason
from anu_watcher.rules.findings.posted import no_longer_open
from anu_watcher.rules.findings.whole_diff import strays
from anu_watcher.rules.head.bases import Bases
from anu_watcher.rules.head.facts import ChairsHead, HeadFacts, Lineage, Push
from anu_watcher.sources import history
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.mirror import Mirror
from anu_watcher.sources.worktree import Worktree


def gather_head(world: World, context: Context, target: Target, pull: Pull | None) -> HeadFacts:
    """`pull` is the open pull request, if there is one. It reads no further than Rule 2 will look."""
    mirror = world.remotes.mirror(target.remote)
    facts = HeadFacts(pull, doing_new_work=context.is_doing_new_work)
    if written := _in_handoff(context, mirror, pull):
        return replace(facts, in_handoff=written)
    if not context.enforced_head:
        facts = replace(facts, finished_at=_finished_at(context, mirror, pull))
    accepted = context.state.head.accepted
    if not pull or not accepted:
        return facts
    if pull.head == accepted:
        return replace(facts, fork_point=history.fork_point(mirror, pull.base, accepted))
    if approved := _approved(context, mirror, pull, accepted):
        return replace(facts, approved=approved)
    if facts.doing_new_work:
        return facts
    return replace(
        facts,
        push=_push(world, context, target, pull, accepted),
        finished_findings=no_longer_open(
            context.state.rounds.ordered, pull, context.chain.tasks, context.state.findings
        ),
        pusher_lag=world.remotes.forge(target).pusher_lag(),
    )


def _in_handoff(context: Context, mirror: Mirror, pull: Pull | None) -> ChairsHead | None:
    """The handoff's `head_sha`, unless it is the accepted head or an old copy of an earlier one."""
    state = context.state.head
    handoffs = context.chain.handoffs[-1:] if state.accepted else context.chain.handoffs
    written = newest_value(handoffs, "head_sha")
    if not written or state.has_accepted(written):
        return None
    sha = _full_id(written, context, mirror, pull)
    if not sha and pull:
        raise InputError("names no commit that the remote or the worktree has", context.chain.file, "head_sha")
    if not sha:
        return None
    return ChairsHead(sha, descends=bool(pull and state.accepted and mirror.surely_descends(state.accepted, sha)))


def _finished_at(context: Context, mirror: Mirror, pull: Pull | None) -> str | None:
    last = context.stored.callbacks.get(context.leader)
    if not last or not last.finished_at:
        return None
    return _full_id(last.finished_at, context, mirror, pull)


def _full_id(sha: str, context: Context, mirror: Mirror, pull: Pull | None) -> str | None:
    if pull and pull.head.startswith(sha):
        return pull.head
    if pull and (found := mirror.commit(sha)):
        return found
    with suppress(Unavailable):
        if (worktree := _worktree(context)) and (found := worktree.commit(sha)):
            return found
    return sha if len(sha) in (40, 64) else None


def _worktree(context: Context) -> Worktree | None:
    place = context.chain.leader.place
    return Worktree.at(place.worktree) if place else None


def _approved(context: Context, mirror: Mirror, pull: Pull, accepted: str) -> ChairsHead | None:
    """The PR's head if the chair accepted it, or else a head on the way to it that the chair did."""
    approvals = context.state.head.approved_heads

    def is_on_the_way(sha: str) -> bool:
        return mirror.surely_descends(sha, pull.head) and not mirror.surely_descends(sha, accepted)

    sha = pull.head if pull.head in approvals else next(filter(is_on_the_way, reversed(approvals)), None)
    if not sha:
        return None

    def outside_the_task(head: str) -> set[str]:
        fork_point = history.fork_point(mirror, pull.base, head)
        artifacts = find_artifacts(mirror, context.hygiene, fork_point, head)
        return {reason.path or "" for reason in strays(mirror.changes(fork_point, head), artifacts, context.hygiene)}

    new_strays = outside_the_task(sha) - outside_the_task(accepted) if mirror.commit(accepted) else set()
    return ChairsHead(sha, mirror.surely_descends(accepted, sha), approvals[sha], tuple(new_strays))


def _push(world: World, context: Context, target: Target, pull: Pull, accepted: str) -> Push:
    mirror = world.remotes.mirror(target.remote)
    if not mirror.surely_descends(accepted, pull.head):
        if not mirror.commit(accepted):
            return _from_unfetched_head(context, pull, accepted)
        mirror.is_ancestor(accepted, pull.head)  # it fails on a damaged mirror, which must not look like a rewrite

    allowance = context.allowance(context.state.rounds)
    reader = PushReader(mirror, world.classifier.judge, context.hygiene, pull.base, context.kept_artifacts)
    push = reader.read(accepted, pull.head, allowance, context.state.head.fork_point)
    if push.merges_base and (objection := read_bases(context, target, pull, mirror).objection_to_merging):
        return replace(push, unjudgeable=objection)
    if push.has_own_change and allowance.pushers_of(allowance.round_for_push(accepted)) is not None:
        pushers = world.remotes.forge(target).pushers(target, pull, accepted)
        push = replace(push, pushers=None if pushers is None else frozenset(pushers))
    if world.asks_second_opinion and push.fix:
        push = replace(push, opinion=world.opinions.of(context.state.key).get(push.head))
    return push


def _from_unfetched_head(context: Context, pull: Pull, accepted: str) -> Push:
    """Only the worktree can tell a head that is still to be pushed from one that was thrown away."""
    worktree = _worktree(context)
    if (
        worktree
        and worktree.commit(accepted)
        and worktree.commit(pull.head)
        and worktree.is_ancestor(pull.head, accepted)
    ):
        return Push(pull.head, Lineage.ANCESTOR)
    return Push(pull.head, Lineage.REWRITTEN, Reason("rewritten", f"the remote no longer has {accepted[:8]}"))


def read_bases(context: Context, target: Target, pull: Pull, mirror: Mirror) -> Bases:
    bases = Bases(pull.base_branch, context.state.head.base_branch, target.base_branch)
    return replace(bases, default=mirror.default_branch()) if bases.is_retargeted else bases
