"""Takes in what the chair has said since the last pass, and hands each decision to the `chair.py` of its rule."""

from dataclasses import replace

from anu_watcher.decide.conditions import Conditions
from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Note, Outcome
from anu_watcher.decide.state import ChainState
from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.authorization import amendments, dismissals
from anu_watcher.rules.authorization import chair as rounds_rule
from anu_watcher.rules.findings import chair as findings_rule
from anu_watcher.rules.head import chair as head_rule
from anu_watcher.rules.readiness import agent_notes
from anu_watcher.rules.readiness import chair as readiness_rule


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
    answers = list(filter(None, map(agent_notes.answer, decisions)))
    for answer in answers:
        conditions.announce(answer)
    actions = {decision.action for decision in decisions}
    if answers or Action.RESEND in actions:
        conditions.tell_agent_again()
    has_lapsed = False
    if context.chain.readable:
        state = _amended(state, context, conditions)
        rounds = rounds_rule.without_lapsed_round(context.allowance(state.rounds))
        has_lapsed = rounds != state.rounds
        state = replace(state, rounds=rounds)
    if not said and state == context.state:
        return None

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
    if seen:
        state = replace(state, readiness=readiness_rule.settle_asks(state.readiness, seen))
    match decision.action:
        case Action.AUTHORIZE:
            rounds, terms = rounds_rule.authorize(state.rounds, state.terms, decision.subject)
            return replace(state, rounds=rounds, terms=terms)
        case Action.REVOKE:
            return _revoked(state, context)
        case Action.APPROVE_HEAD:
            return replace(state, head=head_rule.approve(state.head, decision.subject, decision.by))
        case Action.REJECT if seen and seen["topic"] == Topic.HEAD:
            return replace(state, rounds=head_rule.reject(state.rounds, decision.subject, decision.note))
        case Action.APPROVE if seen:
            return _approved(state, seen, context)
        case Action.DISMISS if seen:
            return _dismissed(state, seen)
    return state


def _revoked(state: ChainState, context: Context) -> ChainState:
    in_handoffs = (grant.id for grant in context.chain.authorizations)
    return replace(
        state,
        rounds=rounds_rule.revoke(state.rounds, state.terms, in_handoffs),
        findings=findings_rule.revoke(state.findings),
        readiness=readiness_rule.revoke(state.readiness),
    )


def _approved(state: ChainState, seen: Condition, context: Context) -> ChainState:
    """Orders the fix of whatever the condition names. Where there is nothing to fix, it accepts it as it is."""
    accepted = state.head.accepted
    match seen["topic"]:
        case Topic.FINDINGS:
            findings = findings_rule.approve(state.findings, [seen["subject"]], seen["parts"], accepted)
            return replace(state, findings=findings)
        case Topic.FIXED:
            return replace(state, findings=findings_rule.approve(state.findings, seen["parts"], (), accepted))
        case Topic.REPAIRS:
            readiness = readiness_rule.approve_repair(state.readiness, seen["now"]["kind"], seen["subject"])
            return replace(state, readiness=readiness)
        case Topic.ASKS:
            return replace(state, rounds=rounds_rule.grant_room(context.allowance(state.rounds), accepted))
    if threads := seen["now"]["details"].get("threads"):
        versions = {thread["finding_id"]: thread["version"] for thread in threads}
        return replace(state, findings=findings_rule.forward(state.findings, versions))
    return _dismissed(state, seen)


def _dismissed(state: ChainState, seen: Condition) -> ChainState:
    match seen["topic"]:
        case Topic.FINDINGS:
            return replace(state, findings=findings_rule.dismiss(state.findings, [seen["subject"]]))
        case Topic.FIXED:
            return replace(state, findings=findings_rule.dismiss(state.findings, seen["parts"]))
        case Topic.ASKS:
            return state
        case Topic.SILENCE:
            state = replace(state, readiness=readiness_rule.excuse(state.readiness, seen["parts"]))
    dismissal = dismissals.dismiss(seen, state.dismissed.get(seen["key"]))
    return replace(state, dismissed=state.dismissed | {seen["key"]: dismissal})


def _amended(state: ChainState, context: Context, conditions: Conditions) -> ChainState:
    changes = amendments.compare(state.terms, context.chain.handoffs)
    rulings = list(changes.follow_ups)
    for task, reasons in changes.amendments.items():
        conditions.announce(amendments.amended(reasons), task)
        rulings += map(amendments.ruling, reasons)
    rounds = rounds_rule.after_amendment(state.rounds, state.terms, changes.terms)
    return replace(state, terms=changes.terms, rounds=rounds, rulings=(*state.rulings, *rulings))
