"""Turns verdicts into markers. A condition fires when it begins, again if it grows, and is cleared when it ends."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, cast

from anu_watcher.decide.context import Context
from anu_watcher.decide.outcome import Outcome
from anu_watcher.decide.state import ChainState
from anu_watcher.model.config import Recipient
from anu_watcher.model.messages import Marker
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import digest, timestamp
from anu_watcher.model.verdict import PER_TASK, RULE_OF, Kind, Topic, Verdict
from anu_watcher.rules import secrets
from anu_watcher.rules.authorization.dismissals import is_still_dismissed
from anu_watcher.rules.readiness import agent_notes


def condition_key(topic: Topic, verdict: Verdict, task: str = "") -> str:
    return f"{_prefix(topic, task)}{verdict.kind} {verdict.subject}"


def _prefix(topic: Topic, task: str) -> str:
    return f"{topic} {task if topic in PER_TASK else ''} "


def _has_grown(verdict: Verdict, known: Condition | None) -> bool:
    return known is None or not set(verdict.parts) <= set(known["parts"])


class Conditions:
    """A chain's open conditions, as one decision changes them. It works on a copy, which `outcome` hands back."""

    def __init__(self, context: Context, state: ChainState, head: str | None) -> None:
        self._context = context
        self._head = head
        self._dismissed = dict(state.dismissed)
        self._markers: list[Marker] = []
        self._mail: dict[tuple[str, Recipient], list[Marker]] = defaultdict(list)
        self._open: dict[str, dict[str, Condition]] = defaultdict(dict)  # by prefix, then by key
        self.answered: set[Topic] = set()
        for condition in context.stored.conditions:
            if condition["topic"] not in PER_TASK:  # a follow-up takes these over, without announcing them again
                condition = {**condition, "task_id": context.leader}
            self._open[_prefix(condition["topic"], condition["task_id"])][condition["key"]] = condition

    def open(self, topics: Collection[Topic] = frozenset(Topic)) -> list[Condition]:
        return [each for group in self._open.values() for each in group.values() if each["topic"] in topics]

    def is_dismissed(self, topic: Topic, verdict: Verdict, task: str = "") -> bool:
        dismissal = self._dismissed.get(condition_key(topic, verdict, task))
        return dismissal is not None and is_still_dismissed(verdict, dismissal)

    def is_news(self, topic: Topic, verdict: Verdict, task: str = "") -> bool:
        """Whether answering with it would write a marker."""
        return _has_grown(verdict, self.known(topic, verdict, task)) and not self.is_dismissed(topic, verdict, task)

    def known(self, topic: Topic, verdict: Verdict, task: str = "") -> Condition | None:
        return self._open[_prefix(topic, task)].get(condition_key(topic, verdict, task))

    def dismissed_subjects(self, topic: Topic) -> list[str]:
        return [key.rpartition(" ")[2] for key in self._dismissed if key.startswith(_prefix(topic, ""))]

    def answer(self, topic: Topic, verdicts: Sequence[Verdict], task: str = "") -> None:
        """These conditions hold, and every other one on the topic is over."""
        self.answered.add(topic)
        prefix = _prefix(topic, task)
        if not (verdicts or self._dismissed or self._open.get(prefix)):
            return
        holding = {condition_key(topic, verdict, task): verdict for verdict in verdicts}
        for key in [key for key in self._dismissed if key.startswith(prefix) and key not in holding]:
            del self._dismissed[key]  # should it return, it is a new question
        holding = {key: each for key, each in holding.items() if not self.is_dismissed(topic, each, task)}
        before = self._open[prefix]
        for key, condition in before.items():
            if key not in holding:
                self._clear(condition)
        owner = task or self._context.leader
        self._open[prefix] = {
            key: self._hold(key, topic, each, owner, before.get(key)) for key, each in holding.items()
        }

    def suspend(self, topic: Topic) -> None:
        """Ends the topic's conditions but keeps its dismissals, so that a PR that reopens asks nothing twice."""
        for condition in self._open.pop(_prefix(topic, ""), {}).values():
            self._clear(condition)

    def announce(self, verdict: Verdict, task: str = "") -> None:
        """Something that happened, and does not stay open."""
        marker = self._new_marker(verdict, task or self._context.leader)
        for recipient in verdict.to:
            self._mail[marker["task_id"], recipient].append(marker)

    def has_mail(self, to: Recipient, topic: Topic) -> bool:
        """Whether this decision tells them of a condition on the topic."""
        sent = {marker["id"] for marker in self._mail.get((self._context.leader, to), ())}
        return any(condition["marker"]["id"] in sent for condition in self.open([topic]))

    def forget_telling_agent(self) -> None:
        """Whatever is still the agent's when its topic is next answered goes into a new envelope."""
        for group in self._open.values():
            for key, condition in group.items():
                group[key] = {**condition, "told": [each for each in condition["told"] if each != "agent"]}

    def tell_agent_again(self) -> None:
        for condition in self.open():
            mail = self._mail[condition["task_id"], "agent"] if "agent" in condition["told"] else None
            if mail is not None and condition["marker"]["id"] not in (marker["id"] for marker in mail):
                mail.append(condition["marker"])

    def noting_orders(self, state: ChainState) -> ChainState:
        """The state once the agent has been sent what this decision has for it."""
        ids = [marker["id"] for (_, to), markers in self._mail.items() if to == "agent" for marker in markers]
        if not ids:
            return state
        return replace(state, readiness=agent_notes.after_order(state.readiness, ids))

    def outcome(self, state: ChainState, **more: Any) -> Outcome:
        stored = self._context.stored
        state = replace(state, dismissed=self._dismissed)
        outcome = Outcome(state, tuple(self.open()), stored.callbacks, stored.view, self._markers, dict(self._mail))
        return replace(outcome, **more)

    def _hold(self, key: str, topic: Topic, verdict: Verdict, task: str, known: Condition | None) -> Condition:
        version = digest(verdict, task, self._head, sorted(map(secrets.fingerprint, self._context.secrets)))
        if not known or _has_grown(verdict, known):
            marker = latest = self._new_marker(verdict, task)
            ids = [*known["marker_ids"], marker["id"]] if known else [marker["id"]]
            told: list[Recipient] = []
        elif known.get("version") == version and known["told"] == list(verdict.to):
            return known
        else:
            marker = self._masked(known["marker"])
            latest = self._marker(verdict, task, marker["id"], marker["created_at"])
            ids = known["marker_ids"]
            told = known["told"]
        for recipient in verdict.to:
            if recipient not in told and not verdict.is_known:
                # Whoever hears of it only now gets it as it stands, with any replies since.
                self._mail[task, recipient].append(latest)
        return Condition(
            task_id=task,
            topic=topic,
            key=key,
            subject=verdict.subject,
            parts=list(verdict.parts),
            told=list(verdict.to),
            marker_ids=ids,
            marker=marker,
            now=latest,
            version=version,
        )

    def _clear(self, condition: Condition) -> None:
        ended = condition["marker"]
        for marker_id in condition["marker_ids"]:
            verdict = Verdict(
                Kind.CLEARED,
                f"over: {ended['summary']}",
                reasons=(Reason("cleared", f"{ended['kind']} no longer holds"),),
                details={"clears": marker_id, "kind": ended["kind"]},
            )
            self._new_marker(verdict, condition["task_id"])["rule"] = ended["rule"]

    def _new_marker(self, verdict: Verdict, task: str) -> Marker:
        now = self._context.now
        microseconds = int(now * 1e6) + len(self._markers)  # so that ids sort by time, and in order
        marker_id = f"{microseconds:013x}{digest(task, verdict.kind, verdict.subject, microseconds)[:4]}"
        self._markers.append(self._marker(verdict, task, marker_id, timestamp(now)))
        return self._markers[-1]

    def _marker(self, verdict: Verdict, task: str, marker_id: str, created_at: str) -> Marker:
        marker = {
            "schema_version": 1,
            "id": marker_id,
            "task_id": task,
            "kind": verdict.kind,
            "rule": RULE_OF.get(verdict.kind),
            "created_at": created_at,
            "head_sha": verdict.head or self._head,
            "summary": verdict.summary,
            "reasons": [reason.shown() for reason in verdict.reasons],
            "details": verdict.details,
        }
        return self._masked(cast(Marker, marker))

    def _masked(self, marker: Marker) -> Marker:
        said = {"summary": marker["summary"], "reasons": marker["reasons"], "details": marker["details"]}
        return cast(Marker, marker | secrets.mask_all(said, self._context.secrets))
