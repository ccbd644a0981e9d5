"""Folds in what the chair has said since the last pass: by command, or by editing a handoff."""

from collections.abc import Sequence

from anu_watcher.checks.context import Pass
from anu_watcher.model.memory import Decision
from anu_watcher.model.reason import Reason
from anu_watcher.model.verdict import Kind, Verdict
from anu_watcher.rules import amendments
from anu_watcher.rules.amendments import AUTHORIZATION
from anu_watcher.rules.rounds import STANDING


def apply(run: Pass) -> None:
    run.decisions = run.world.records.decisions(run.chain.ids)
    for decision in run.decisions.values():
        _apply(run, decision)
        if decision.action != "recheck":
            run.notes.append(("decision", said := f"{decision.by} {decision.summary} at {decision.at}"))
            run.memory.rulings.append(said)
    _withdraw_orders(run)


def _apply(run: Pass, decision: Decision) -> None:
    memory, subject = run.memory, decision.subject
    case = memory.cases.get(subject)
    match decision.action:
        case "authorize":
            memory.granted.append(subject)
            memory.rounds.revoked = [name for name in memory.rounds.revoked if name != subject]
        case "revoke":
            # A handoff that is broken just now still had authorizations.
            seen = (term for terms in memory.terms.values() for term in terms if term.startswith(AUTHORIZATION))
            names = {
                STANDING,
                *(grant.id for grant in run.chain.authorizations),
                *(t.removeprefix(AUTHORIZATION) for t in seen),
            }
            memory.rounds.revoked, memory.rounds.current = sorted({*memory.rounds.revoked, *names}), None
            for each in (each for each in memory.cases.values() if not each.addressed):
                each.approved, each.ordered_under, each.out_of_rounds = None, None, False
            run.withdraws_orders = True
        case "approve_head":
            memory.approved_heads[subject] = decision.by
        case "approve_finding" if case:
            case.approved = sorted({*(case.approved or ()), *decision.parts})
            case.needs_push, case.out_of_rounds = case.finding.resolved, False
            case.addressed, case.approved_at = False, memory.head
        case "dismiss" if case:
            case.dismissed = True
        case "dismiss":
            memory.dismissed[subject] = [*memory.dismissed.get(subject, []), *decision.parts]
        case "recheck":
            run.world.outbox.retry_now(run.chain.ids)


def note_amendments(run: Pass) -> None:
    memory = run.memory
    known = {term: value for terms in memory.terms.values() for term, value in terms.items()}
    for handoff in run.chain.handoffs:
        terms = amendments.terms_of(handoff)
        if known and handoff.task_id not in memory.terms:
            memory.rulings.append(f"the follow-up {handoff.task_id} expects {terms.get('expected_files', 'nothing')}")
        # A follow-up brings its own scope, but an authorization that it repeats must stay as it was.
        inherited = {term: known[term] for term in terms if term in known and term.startswith(AUTHORIZATION)}
        if reasons := amendments.changes(memory.terms.get(handoff.task_id, terms | inherited), terms, memory.granted):
            amended(run, handoff.task_id, reasons)
        memory.terms[handoff.task_id] = terms
    fresh = (
        g for g in run.chain.authorizations if AUTHORIZATION + g.id not in known and g.id not in memory.rounds.used
    )
    if known and any(fresh) and memory.rounds.current and memory.rounds.current.answered:
        memory.rounds.current = None  # the chair gave a new allowance, not more of the spent one


def amended(run: Pass, task: str, reasons: Sequence[Reason]) -> None:
    changed = list(dict.fromkeys(reason.code for reason in reasons))
    summary = f"the handoff's {', '.join(changed)} changed"
    run.board.announce(
        Verdict(Kind.HANDOFF_AMENDED, summary, reasons=tuple(reasons), details={"changed": changed}), task
    )
    run.memory.rulings += (f"amendment: {reason.detail}" for reason in reasons)


def _withdraw_orders(run: Pass) -> None:
    """An order that is still undelivered when its authorization ends must never arrive."""
    if run.chain.readable and run.memory.rounds.current and not run.allowance.open_round:
        run.memory.rounds.current, run.withdraws_orders = None, True
    if run.withdraws_orders and run.world.outbox.has_orders(run.chain.ids):
        run.board.tell_again("agent")
