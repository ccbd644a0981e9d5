"""What the daemon would say about a worktree's commits, were they pushed. It needs no database and no network."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.open_pull import judge_diff, judge_head
from anu_watcher.decide.state import ChainState, Stored
from anu_watcher.gather.diff import gather_diff
from anu_watcher.gather.push import PushReader
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.config import Config
from anu_watcher.model.handoff import Handoff
from anu_watcher.model.messages import Marker
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import blank_view
from anu_watcher.rules.authorization.dismissals import Dismissal
from anu_watcher.rules.head.facts import HeadFacts
from anu_watcher.rules.head.state import Authority, HeadState, Step
from anu_watcher.sources.cue_files import load_judge
from anu_watcher.sources.ledger import Ledger
from anu_watcher.system.git import Git


@dataclass(frozen=True)
class Rehearsal:
    base: str
    accepted: str | None  # None while pushes are free
    head: str


def rehearse_push(
    config: Config, git: Git, handoffs: Sequence[Handoff], ledger: Ledger, push: Rehearsal
) -> Sequence[Marker]:
    """The markers that would object. Who pushes, and the second opinion, are left to the real push."""
    chain = Chain(tuple(Task(handoff.task_id, handoff=handoff) for handoff in handoffs))
    steps = (Step(chain.leader.id, None, push.accepted, "", Authority.PINNED),) if push.accepted else ()
    state = ChainState(
        rounds=ledger.rounds,
        head=HeadState(steps, was_pushed=True, admitted=ledger.admitted),
        dismissed={key: Dismissal(parts) for key, parts in ledger.let_stand.items()},
    )
    context = Context(chain, Stored(state, blank_view(chain.leader.id)), config, time.time())
    diff = gather_diff(git, context.hygiene, push.base, push.head)
    context = replace(context, secrets=frozenset(leak.value for leak in diff.leaks))
    conditions = Conditions(context, state, push.head)

    so_far = Assessment(state, {})
    if push.accepted and push.accepted != push.head:
        reader = PushReader(git, load_judge(config.findings), context.hygiene, push.base, context.kept_artifacts)
        pushed = reader.read(push.accepted, push.head, context.allowance(state.rounds))
        facts = HeadFacts(Pull("open", push.head, push.base), push=replace(pushed, pushers=frozenset()))
        so_far = judge_head(facts, so_far, context, conditions)
    judge_diff(diff, so_far, context, conditions)
    return [condition["now"] for condition in conditions.open()]
