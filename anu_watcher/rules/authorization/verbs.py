"""What the chair means by approving, rejecting or dismissing a marker. Each rule's `chair.py` then takes it in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from anu_watcher.model.decision import Action
from anu_watcher.model.errors import InputError
from anu_watcher.model.status import Condition
from anu_watcher.model.verdict import Kind, Topic

_ORDERS_A_FIX = (Topic.FINDINGS, Topic.FIXED, Topic.REPAIRS)
_ACCEPTS = (Topic.WHOLE_DIFF, Topic.UNREAD_REVIEWS, Topic.ASKS)  # as they are, since there is nothing to fix


class Meaning(NamedTuple):
    action: Action
    summary: str
    subject: str = ""


def of_a_head(sha: str) -> Meaning:
    return Meaning(Action.APPROVE_HEAD, f"approved the head {sha[:8]}", sha)


def of_a_marker(action: Action, condition: Condition, as_written: Mapping[str, Any]) -> Meaning:
    """Raises InputError where the verb means nothing. `as_written` is the marker that the chair named."""
    kind = condition["now"]["kind"]
    said = f"“{condition['now']['summary']}”"
    is_push = kind in (Kind.HEAD_ADVANCE_UNAUTHORIZED, Kind.HEAD_DIVERGED)
    if as_written["id"] != condition["marker"]["id"] and not is_push:
        raise InputError(f"that condition has grown since; `anu-watcher inbox` shows it as {condition['marker']['id']}")
    if action == Action.DISMISS:
        if condition["topic"] in (Topic.INPUT, Topic.SOURCE):
            raise InputError("what cannot be read cannot be dismissed; it ends when its cause is mended")
        return Meaning(action, f"dismissed {said}")
    if action == Action.REJECT:
        if is_push:
            head = condition["now"]["head_sha"] or ""
            return Meaning(action, f"sent the push to {head[:8]} back", head)
        if kind == Kind.AGENT_ASKS:
            return Meaning(action, f"declined {said}")
        raise InputError(f"a {kind} is no push or request; `anu-watcher dismiss` sets it aside")
    if is_push:  # a marker stands for the head that it names, not for whatever was pushed since
        return of_a_head(as_written["head_sha"])
    return _approval(condition, said)


def _approval(condition: Condition, said: str) -> Meaning:
    details = condition["now"]["details"]
    if condition["topic"] == Topic.FINDINGS:
        return Meaning(Action.APPROVE, f"approved the fix of finding {details['finding_id']}")
    if condition["topic"] in _ORDERS_A_FIX or "threads" in details:
        return Meaning(Action.APPROVE, f"ordered a fix for {said}")
    if condition["topic"] in _ACCEPTS:
        return Meaning(Action.APPROVE, f"approved {said}")
    if details.get("has_order"):
        return Meaning(Action.RESEND, "sent the agent its order again")
    raise InputError(f"a {condition['now']['kind']} has nothing to approve; `anu-watcher dismiss` sets it aside")
