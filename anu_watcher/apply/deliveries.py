"""What an outcome sends: markers, the ledger, and envelopes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.decide.state import ChainState
from anu_watcher.model.callback import Location
from anu_watcher.model.chain import Place
from anu_watcher.model.config import Recipient
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.messages import Envelope, Marker, Order
from anu_watcher.model.verdict import RULE_OF, Topic
from anu_watcher.outputs import envelopes
from anu_watcher.outputs.location import claims_of, location_of
from anu_watcher.rules import secrets
from anu_watcher.sources.ledger import Ledger
from anu_watcher.sources.worktree import Worktree


def deliveries_of(outcome: Outcome, context: Context, sealed: Sequence[Envelope]) -> Iterator[Delivery]:
    """In order: a marker is on disk, and a round is on record, before any envelope leaves."""
    yield from map(envelopes.marker_delivery, outcome.markers)
    ledger = _ledger(outcome.state, context)
    is_new_task = context.leader not in context.state.terms.by_task and context.chain.readable
    on_record = _ledger(ChainState() if is_new_task else context.state, context)
    if ledger != on_record:
        # The leader's is the one in use. The first task's is for the day when its follow-ups are removed.
        for task in dict.fromkeys((context.leader, context.chain.ids[0])):
            yield envelopes.file_delivery(task, "ledger", task, ledger.as_json())
    for envelope in sealed:
        yield from envelopes.envelope_deliveries(context.config, envelope, context.now)


def _ledger(state: ChainState, context: Context) -> Ledger:
    head = state.head
    about_the_diff = (Topic.WHOLE_DIFF, Topic.HYGIENE)
    let_stand = {key: each.parts for key, each in state.dismissed.items() if key.startswith(about_the_diff)}
    return Ledger(state.rounds, head.base_branch, head.admitted, let_stand, context.is_new_work_in(state))


def seal_mail(outcome: Outcome, context: Context) -> list[Envelope]:
    return [_seal(task, to, markers, outcome, context) for (task, to), markers in outcome.mail.items() if markers]


def _seal(task_id: str, to: Recipient, markers: Sequence[Marker], outcome: Outcome, context: Context) -> Envelope:
    place = next(task.place for task in context.chain.tasks if task.id == task_id)
    location = _where_it_belongs(place, outcome.view["pr_head_sha"], context.config.workspace)
    order = _order(outcome, context) if to == "agent" else None
    sealed = envelopes.envelope(task_id, outcome.view, to, markers, location, order)
    last = outcome.callbacks.get(task_id)
    # The agent needs to know where the task belongs, and the collector what the callback claimed.
    if last and to != "agent" and any(RULE_OF.get(marker["kind"]) == 4 for marker in markers):
        sealed |= secrets.mask_all(claims_of(last.received.callback), context.secrets)
    return sealed


def _where_it_belongs(place: Place | None, head: str | None, workspace: Path) -> Location:
    if not place:
        return location_of(workspace, str(workspace), "", head, "task")
    worktree = Worktree.at(place.worktree)
    return location_of(workspace, place.worktree, place.branch, head, worktree.role if worktree else "task")


def _order(outcome: Outcome, context: Context) -> Order:
    current = context.allowance(outcome.state.rounds).open_round
    order = Order(
        authorization=current.authorization if current else None,
        budget=current.budget - current.spent if current else None,
        expected_files=list(dict.fromkeys(context.scope.expected)),
        forbidden_paths=list(dict.fromkeys(context.scope.forbidden)),
    )
    masked: Order = secrets.mask_all(order, context.secrets)
    return masked
