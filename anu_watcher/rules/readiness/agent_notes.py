"""What the agent says: a question for the chair, or that it has exited. Neither authorizes anything."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from anu_watcher.model.agent_note import AgentNote
from anu_watcher.model.decision import Action, Decision
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition, is_with_agent
from anu_watcher.model.text import digest, excerpt
from anu_watcher.model.verdict import Kind, Topic, Verdict
from anu_watcher.rules import secrets
from anu_watcher.rules.readiness import waits
from anu_watcher.rules.readiness.state import Ask, ReadinessState
from anu_watcher.rules.readiness.waits import Wait


def hear(
    state: ReadinessState, notes: Sequence[AgentNote], conditions: Sequence[Condition], known_secrets: Collection[str]
) -> ReadinessState:
    """Takes in the notes that are new. A question ends by itself with the condition that it disputes."""
    seen = set(state.notes_seen)
    asks = {ask.about: ask for ask in state.asks}
    agent_exit = state.agent_exit
    for note in notes:
        if note.id in seen:
            continue
        text = secrets.mask(note.text, known_secrets)
        if note.kind == "ask":
            for about in _disputed(note.markers, conditions) or [None]:
                asks[about] = Ask(f"{note.id} {digest(about)[:8]}", text, about)
        elif state.last_order and set(state.last_order) <= set(note.markers):
            agent_exit = text
    open_keys = {None, *(condition["key"] for condition in conditions)}
    return replace(
        state,
        asks=tuple(ask for ask in asks.values() if ask.about in open_keys),
        agent_exit=agent_exit,
        notes_seen=tuple(note.id for note in notes),
    )


def _disputed(markers: Sequence[str], conditions: Iterable[Condition]) -> list[str | None]:
    named = tuple(markers)
    return [each["key"] for each in conditions if any(marker_id.endswith(named) for marker_id in each["marker_ids"])]


def masked(state: ReadinessState, known_secrets: Collection[str]) -> ReadinessState:
    """For a secret that was found after the agent had quoted it."""
    asks = tuple(replace(ask, text=secrets.mask(ask.text, known_secrets)) for ask in state.asks)
    return replace(state, asks=asks, agent_exit=state.agent_exit and secrets.mask(state.agent_exit, known_secrets))


def questions(asks: Iterable[Ask], conditions: Iterable[Condition]) -> list[Verdict]:
    by_key = {condition["key"]: condition for condition in conditions}
    verdicts = []
    for ask in asks:
        summary = "the agent asks for more room"
        details: dict[str, object] = {"quoted_agent_text": ask.text}
        if ask.about:
            disputed = by_key[ask.about]["now"]
            summary = f"the agent disputes that {disputed['summary']}"
            details["disputed"] = disputed
        reason = Reason("agent_asks", f"“{excerpt(ask.text, 600)}”")
        verdicts.append(Verdict(Kind.AGENT_ASKS, summary, ("chair",), None, (reason,), details, subject=ask.id))
    return verdicts


def answer(decision: Decision) -> Verdict | None:
    """For the agent, if the chair has granted or declined its request. A dismissal is no answer."""
    if not decision.evidence or decision.evidence["topic"] != Topic.ASKS or decision.action == Action.DISMISS:
        return None
    if decision.action == Action.APPROVE:
        summary = "the chair grants the request"
        reason = Reason("granted", "the next push may change more lines and other files, and is still judged")
    else:
        summary = "the chair declines the request"
        reason = Reason("declined", "the order stands as it is")
    return Verdict(Kind.CHAIR_ANSWERED, summary, ("agent",), reasons=(reason,), details={"note": decision.note})


def after_order(state: ReadinessState, markers: Sequence[str]) -> ReadinessState:
    """A new envelope to the agent starts its clock afresh."""
    return replace(waits.restarted(state, waits.AGENT), last_order=tuple(markers), agent_exit=None)


def wait_on(condition: Condition, state: ReadinessState) -> Wait:
    """Whose move an open condition is."""
    if condition["told"] == ["collector"]:
        complaint = condition["now"]["summary"]
        return Wait(waits.COLLECTOR, "the collector", "the task to be put right", "not_put_right", complaint)
    if not is_with_agent(condition):
        return waits.for_chair()
    details = condition["now"]["details"]
    if details.get("origin") == "file" and details["addressed"]:  # under two accounts, the agent cannot tick it off
        what = "a fixed finding to be resolved in its file"
        return Wait("findings_file", "the reviewer", what, "not_resolved", "a finding is fixed, and still open")
    replies = details.get("replies") or []
    remarks = tuple(Reason("reply", f"{each['author']} replied: “{excerpt(each['text'])}”") for each in replies[-1:])
    wait = waits.for_agent("the agent to answer its order", "no_answer", "the agent has not answered")
    wait = replace(wait, remarks=remarks, details={"has_order": bool(condition["told"])})
    if state.agent_exit:
        ordered = condition["now"]["summary"]
        hopeless = (Reason("agent_exited", f"{state.agent_exit}; still open: {ordered}"),)
        return replace(wait, complaint="the agent has exited with its order open", hopeless=hopeless)
    if remarks:
        return replace(wait, complaint="the order is still open, and its thread has a reply")
    return wait
