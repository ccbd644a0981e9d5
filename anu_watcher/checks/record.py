"""Both ends of a pass: loading what is remembered, and committing what changed together with the outbox."""

import time
from collections.abc import Iterator
from contextlib import suppress

from anu_watcher.checks.board import Board
from anu_watcher.checks.context import Pass, World
from anu_watcher.model.chain import Chain
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import InputError, Overtaken
from anu_watcher.model.memory import Memory, Rounds, Watch
from anu_watcher.model.status import View, blank_view, state_of
from anu_watcher.model.text import timestamp
from anu_watcher.model.validation import validate
from anu_watcher.model.verdict import RULE_OF, Topic
from anu_watcher.outputs import envelopes
from anu_watcher.rules import secrets
from anu_watcher.rules.rounds import STANDING
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import parse_json, read_file
from anu_watcher.system.log import log


def begin(world: World, chain: Chain) -> Pass:
    records, leader, now = world.records, chain.leader, time.time()
    memory = recall(world, chain)
    views = records.views(chain.ids)
    view = next((views[task] for task in reversed(chain.ids) if task in views), blank_view(leader.id))
    board = Board(leader.id, records.conditions(chain.ids), memory.dismissed, now)
    board.head = view["pr_head_sha"]
    return Pass(world, chain, now, memory, board, view, records.callbacks(chain.ids))


def recall(world: World, chain: Chain) -> Memory:
    """What is known of the chain's PR, also through a handoff that its follow-up has replaced."""
    records, place, key = world.records, chain.leader.place, chain.leader.chain_key
    own = records.memories(chain.ids)
    if not place or not place.remote:
        return own[0] if own else Memory(rounds=_rounds_from_ledger(world, chain))
    memory = next(
        (each for each in own or records.memories(records.family(chain.leader.id)) if each.branch == key), None
    )
    if not memory and not own:
        return Memory(branch=key, rounds=_rounds_from_ledger(world, chain))
    # Another branch is another PR, but used rounds and revocations follow a task wherever it goes.
    memory = memory or Memory(own[0].revision, key, terms=own[0].terms, granted=own[0].granted)
    for other in (each.rounds for each in own if each.branch != key):
        memory.rounds.used |= {name: max(used, memory.rounds.used.get(name, 0)) for name, used in other.used.items()}
        memory.rounds.revoked = sorted({*memory.rounds.revoked, *other.revoked})
    return memory


def _rounds_from_ledger(world: World, chain: Chain) -> Rounds:
    """The ledger is a copy outside the database, so that losing that never gives rounds back."""
    for task in reversed(chain.ids):
        file = world.config.folder("ledger") / f"{task}.json"
        try:
            with suppress(FileNotFoundError):
                return validate(Rounds, parse_json(read_file(file), file))
        except InputError:
            return Rounds(revoked=[STANDING, *(grant.id for grant in chain.authorizations)])
    return Rounds()


def commit(run: Pass, watch: Watch | None) -> None:
    """With no `watch`, the pass judged only a callback."""
    records, outbox, chain, memory = run.world.records, run.world.outbox, run.chain, run.memory
    with records.database.transaction():
        if watch and records.decisions(chain.ids).keys() != run.decisions.keys():
            raise Overtaken
        stored = next(iter(records.memories(chain.ids)), Memory())
        memory.revision += memory != stored
        for task in chain.tasks:
            columns: dict[str, object] = {"view": _view(run, task.id), "place": task.place, "memory": memory}
            columns["callback"] = run.callbacks.get(task.id)
            columns |= {"watch": watch if task is chain.leader else None} if watch else {}
            columns |= {"intents": None} if watch and chain.readable else {}
            records.save(task.id, run.now, **columns)
        records.replace_conditions(chain.ids, run.board.open())
        records.drop_decisions(list(run.decisions))
        if run.withdraws_orders:
            outbox.withdraw_orders(chain.ids)
        # The ledger goes first: a round is on record before its order can leave.
        for task_id in (
            chain.ids if memory.rounds != stored.rounds or (watch and chain.readable and not stored.terms) else ()
        ):
            outbox.add(envelopes.file_parcel(task_id, "ledger", task_id, memory.rounds))
        _publish(run)


def commit_departure(run: Pass) -> None:
    """For a task that has no handoff."""
    records = run.world.records
    with records.database.transaction():
        records.replace_conditions(run.chain.ids, run.board.open())
        records.drop_decisions(list(records.decisions(run.chain.ids)))
        records.stop_watching(run.task.id, run.now)
        _publish(run)


def _publish(run: Pass) -> None:
    records = run.world.records
    for parcel in (*map(envelopes.marker_parcel, run.board.markers), *_envelopes(run), *run.parcels):
        run.world.outbox.add(parcel)
    for event, summary in run.notes:
        entry = {"task_id": run.task.id, "kind": event, "created_at": timestamp(run.now), "summary": summary}
        records.add_to_timeline(run.task.id, run.now, entry)
    for marker in run.board.markers:
        records.add_to_timeline(marker["task_id"], run.now, marker)


def tell_the_log(run: Pass) -> None:
    for event, summary in run.notes:
        log(event, "warning" if event == "unknown" else "info", task=run.task.id, head=run.memory.head, message=summary)
    troubles = {each["marker"]["id"] for each in run.board.open() if each["topic"] != Topic.READINESS}
    for marker in run.board.markers:
        level, about = "warning" if marker["id"] in troubles else "info", marker["task_id"]
        log(
            marker["kind"],
            level,
            task=about,
            rule=marker["rule"],
            head=marker["head_sha"],
            id=marker["id"],
            message=marker["summary"],
        )


def _view(run: Pass, task: str) -> View:
    """An earlier task of a chain stands as its leader does, unless it has trouble of its own."""
    view: View = {**run.view, "task_id": task, "led_by": None if task == run.task.id else run.task.id}
    view["head_sha"], view["failed"] = run.memory.head, run.has_failed and task == run.task.id
    if run.chain.readable:
        view["rounds_left"] = run.allowance.rounds_left
    bearing = (
        c
        for c in run.board.open()
        if task == run.task.id or c["task_id"] in (task, run.task.id) or c["topic"] == Topic.INPUT
    )
    view["state"] = state_of(view, bearing)
    return view


def _envelopes(run: Pass) -> Iterator[Delivery]:
    tasks, current = {task.id: task for task in run.chain.tasks}, run.memory.rounds.current
    for (task_id, to), markers in run.board.mail.items():
        place, last = tasks[task_id].place, run.callbacks.get(task_id)
        worktree = Worktree.at(place.worktree) if place else None
        claims = (
            last.received.callback if last and any(RULE_OF.get(marker["kind"]) == 4 for marker in markers) else None
        )
        location = envelopes.location_of(
            run.config, place, worktree.role if worktree else "task", run.board.head, claims
        )
        sealed = envelopes.envelope(
            task_id, to, markers, secrets.mask_all(location), current.budget if current else None
        )
        yield from envelopes.envelope_parcels(run.config, sealed, run.now)
