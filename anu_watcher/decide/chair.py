"""Takes in what the chair has said since the last pass: by command, or by editing a handoff."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Note, Outcome
from anu_watcher.decide.state import ChainState, Dismissal
from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import Kind, Topic, Verdict
from anu_watcher.rules.authorization import amendments
from anu_watcher.rules.authorization.rounds import APPROVAL, STANDING, Rejection, Round
from anu_watcher.rules.findings.state import Case
from anu_watcher.rules.readiness.state import Repair


def hear_chair(context: Context) -> Outcome | None:
    """None if there is nothing new."""
    decisions = list(context.stored.decisions.values())
    state = context.state
    for decision in decisions:
        state = _decided(state, decision, context)
    said = [each for each in decisions if each.action != Action.RECHECK]
    rulings = [_sentence(each) for each in said if each.action != Action.RESEND]
    state = replace(state, rulings=(*state.rulings, *rulings))

    conditions = Conditions(context, state, context.stored.view["pr_head_sha"])
    for decision in filter(_answers_the_agent, decisions):
        conditions.announce(_answer(decision))
    if any(decision.action == Action.RESEND or _answers_the_agent(decision) for decision in decisions):
        conditions.tell_agent_again()
    has_lapsed = False
    if context.chain.readable:
        state = _amended(state, context, conditions)
        has_lapsed = bool(state.rounds.current and not context.allowance(state.rounds).open_round)
    if has_lapsed:
        state = replace(state, rounds=replace(state.rounds, current=None))
    if not decisions and state == context.state:
        return None

    actions = {decision.action for decision in decisions}
    # An order that is still undelivered when its authorization ends must never arrive.
    withdraws_orders = has_lapsed or Action.REVOKE in actions
    if withdraws_orders and context.stored.has_undelivered_orders:
        conditions.forget_telling_agent()
    return conditions.outcome(
        conditions.noting_orders(state),
        notes=[Note("decision", _sentence(each)) for each in said],
        hears_decisions=True,
        withdraws_orders=withdraws_orders,
        retries_deliveries=Action.RECHECK in actions,
    )


def _sentence(decision: Decision) -> str:
    return f"{decision.by} {decision.summary} at {decision.at}"


def _decided(state: ChainState, decision: Decision, context: Context) -> ChainState:
    seen = decision.evidence
    if seen and seen["topic"] == Topic.ASKS:
        state = _ask_settled(state, seen, is_granted=decision.action == Action.APPROVE, context=context)
    elif decision.action == Action.AUTHORIZE:
        revoked = tuple(name for name in state.rounds.revoked if name != decision.subject)
        terms = replace(state.terms, granted=(*state.terms.granted, decision.subject))
        state = replace(state, terms=terms, rounds=replace(state.rounds, revoked=revoked))
    elif decision.action == Action.REVOKE:
        state = _revoked(state, context)
    elif decision.action == Action.APPROVE_HEAD:
        approved = state.head.approved_heads | {decision.subject: decision.by}
        state = replace(state, head=replace(state.head, approved_heads=approved))
    elif decision.action == Action.REJECT:
        state = replace(state, rounds=replace(state.rounds, rejected=Rejection(decision.subject, decision.note)))
    elif seen and decision.action == Action.APPROVE:
        state = _approved(state, seen)
    elif seen and decision.action == Action.DISMISS:
        state = _dismissed(state, seen)
    return _without_asks_about(state, seen) if seen else state


def _revoked(state: ChainState, context: Context) -> ChainState:
    # A handoff that is broken just now still had authorizations.
    names = {STANDING, *state.terms.authorization_ids, *(grant.id for grant in context.chain.authorizations)}
    revoked = tuple(sorted({*state.rounds.revoked, *names}))
    rounds = replace(state.rounds, revoked=revoked, current=None, paid_heads=(), ordered=())
    state = replace(state, rounds=rounds, readiness=replace(state.readiness, repairs={}))
    unanswered = (key for key, case in state.findings.cases.items() if not (case.addressed or case.is_over))
    return _with_cases(state, unanswered, Case.withdrawn)


def _approved(state: ChainState, seen: Condition) -> ChainState:
    """Orders the fix of whatever the condition names. Where there is nothing to fix, it accepts it as it is."""
    accepted = state.head.accepted
    topic = seen["topic"]
    if topic == Topic.FINDINGS:
        return _with_cases(state, [seen["subject"]], lambda case: case.with_approval(seen["parts"], accepted))
    if topic == Topic.FIXED:
        return _with_cases(state, seen["parts"], lambda case: case.with_approval((), accepted))
    if topic == Topic.REPAIRS:
        repairs = state.readiness.repairs | {seen["now"]["kind"]: Repair(seen["subject"], approved=True)}
        return replace(state, readiness=replace(state.readiness, repairs=repairs))
    if threads := seen["now"]["details"].get("threads"):
        forwarded = state.findings.forwarded | {thread["finding_id"]: thread["version"] for thread in threads}
        return replace(state, findings=replace(state.findings, forwarded=forwarded))
    return _dismissed(state, seen)


def _dismissed(state: ChainState, seen: Condition) -> ChainState:
    topic = seen["topic"]
    if topic in (Topic.FINDINGS, Topic.FIXED):
        keys = seen["parts"] if topic == Topic.FIXED else [seen["subject"]]
        return _with_cases(state, keys, Case.with_dismissal)
    if topic == Topic.SILENCE:
        excused = tuple(dict.fromkeys((*state.readiness.excused, *seen["parts"])))
        state = replace(state, readiness=replace(state.readiness, excused=excused))
    earlier = state.dismissed.get(seen["key"], Dismissal())
    head = seen["now"]["head_sha"] if topic == Topic.HEAD else None
    return replace(state, dismissed=state.dismissed | {seen["key"]: Dismissal((*earlier.parts, *seen["parts"]), head)})


def _with_cases(state: ChainState, keys: Iterable[str], change: Callable[[Case], Case]) -> ChainState:
    cases = state.findings.cases
    changed = {key: change(cases[key]) for key in keys if key in cases}
    return replace(state, findings=replace(state.findings, cases=cases | changed))


def _ask_settled(state: ChainState, seen: Condition, is_granted: bool, context: Context) -> ChainState:
    """Granting a request lifts the limit on lines and files for the agent's next accepted push."""
    asks = tuple(ask for ask in state.readiness.asks if ask.id != seen["subject"])
    state = replace(state, readiness=replace(state.readiness, asks=asks))
    accepted = state.head.accepted
    if not is_granted or not accepted:
        return state
    allowance = context.allowance(state.rounds)
    rounds = state.rounds
    current = allowance.round_for_push(accepted) or Round(APPROVAL, accepted, allowance.lines_per_item)
    if not allowance.open_round:
        rounds = rounds.spending(current)
    return replace(state, rounds=replace(rounds, current=replace(current, widened=True, refused=None)))


def _without_asks_about(state: ChainState, seen: Condition) -> ChainState:
    """A decision on a condition also answers the agent's question about it."""
    asks = tuple(ask for ask in state.readiness.asks if ask.about != seen["key"])
    return replace(state, readiness=replace(state.readiness, asks=asks))


def _answers_the_agent(decision: Decision) -> bool:
    return bool(decision.evidence and decision.evidence["topic"] == Topic.ASKS and decision.action != Action.DISMISS)


def _answer(decision: Decision) -> Verdict:
    if decision.action == Action.APPROVE:
        summary = "the chair grants the request"
        reason = Reason("granted", "the next push may change more lines and other files, and is still judged")
    else:
        summary = "the chair declines the request"
        reason = Reason("declined", "the order stands as it is")
    return Verdict(Kind.CHAIR_ANSWERED, summary, ("agent",), reasons=(reason,), details={"note": decision.note})


def _amended(state: ChainState, context: Context, conditions: Conditions) -> ChainState:
    changes = amendments.compare(state.terms, context.chain.handoffs)
    rulings = list(changes.follow_ups)
    for task, reasons in changes.amendments.items():
        conditions.announce(amendments.amended(reasons), task)
        rulings += (f"amendment: {reason.detail}" for reason in reasons)
    rounds = state.rounds
    is_fresh = changes.terms.authorization_ids - state.terms.authorization_ids - rounds.used.keys()
    if state.terms.by_task and is_fresh and rounds.current and rounds.current.answered:
        # The chair gave a new allowance, not more of the spent one.
        rounds = replace(rounds, current=None, sent_back=None)
    return replace(state, terms=changes.terms, rounds=rounds, rulings=(*state.rulings, *rulings))
