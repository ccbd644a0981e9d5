"""Turns verdicts into markers. A condition fires when it begins, again if it grows, and is cleared when it ends."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from anu_watcher.model.config import Recipient
from anu_watcher.model.messages import Marker
from anu_watcher.model.reason import Reason
from anu_watcher.model.status import Condition
from anu_watcher.model.text import timestamp
from anu_watcher.model.verdict import PER_TASK, RULE_OF, Kind, Topic, Verdict
from anu_watcher.outputs.envelopes import new_id
from anu_watcher.rules import secrets


class Board:
    def __init__(
        self, leader: str, conditions: Iterable[Condition], dismissed: dict[str, list[str]], now: float
    ) -> None:
        self._leader, self._dismissed, self._now = leader, dismissed, now
        self.head: str | None = None  # the one that this pass judges
        self.markers: list[Marker] = []
        self.mail: dict[tuple[str, Recipient], list[Marker]] = defaultdict(list)
        self._open: dict[str, Condition] = {}
        for condition in conditions:
            # A follow-up takes over what is open on the PR, without announcing it again.
            task = condition["task_id"] if condition["topic"] in PER_TASK else leader
            self._open[condition["key"]] = {**condition, "task_id": task}

    def open(self, *topics: Topic) -> list[Condition]:
        return [condition for condition in self._open.values() if not topics or condition["topic"] in topics]

    def answer(self, topic: Topic, verdicts: Sequence[Verdict], task: str | None = None) -> None:
        """These conditions hold, and every other one on the topic is clear."""
        prefix = f"{topic} {task if topic in PER_TASK else ''} "
        holding = {f"{prefix}{verdict.kind} {verdict.subject}": verdict for verdict in verdicts}
        for key in [key for key in self._dismissed if key.startswith(prefix)]:
            if key not in holding:
                del self._dismissed[key]  # should it return, it is a new question
            elif {*holding[key].parts, *[self.head] * (topic == Topic.HEAD)} <= {*self._dismissed[key]}:
                del holding[key]
        for key in [key for key in self._open if key.startswith(prefix) and key not in holding]:
            self._clear(self._open.pop(key))
        for key, verdict in holding.items():
            self._hold(key, topic, verdict, task or self._leader)

    def announce(self, verdict: Verdict, task: str | None = None) -> None:
        """Something that happened, and does not stay open."""
        self.markers.append(marker := self._marker(verdict, task or self._leader, new_id()))
        for recipient in verdict.to:
            self.mail[marker["task_id"], recipient].append(marker)

    def tell_again(self, recipient: Recipient) -> None:
        """Their envelope was withdrawn, so whatever is still theirs goes into a new one."""
        for condition in self.open(Topic.FINDINGS, Topic.HYGIENE):
            condition["told"] = [told for told in condition["told"] if told != recipient]

    def _hold(self, key: str, topic: Topic, verdict: Verdict, task: str) -> None:
        known = self._open.get(key)
        if known and {*verdict.parts} <= {*known["parts"]}:
            marker, ids, told = known["marker"], known["marker_ids"], known["told"]
            now = self._marker(verdict, task, marker["id"])
        else:
            self.markers.append(now := self._marker(verdict, task, new_id()))
            marker, ids, told = now, [*(known["marker_ids"] if known else []), now["id"]], []
        for recipient in verdict.to:
            if recipient not in told:
                self.mail[task, recipient].append(marker)
        now = {**now, "created_at": marker["created_at"]}
        self._open[key] = Condition(
            task_id=task,
            topic=topic,
            key=key,
            subject=verdict.subject,
            parts=list(verdict.parts),
            told=list(verdict.to),
            marker_ids=ids,
            marker=marker,
            now=now,
        )

    def _clear(self, condition: Condition) -> None:
        marker = condition["marker"]
        for marker_id in condition["marker_ids"]:
            details = {"clears": marker_id, "kind": marker["kind"]}
            reason = Reason("cleared", f"{marker['kind']} no longer holds")
            self.announce(
                Verdict(Kind.CLEARED, f"over: {marker['summary']}", reasons=(reason,), details=details),
                condition["task_id"],
            )
            self.markers[-1]["rule"] = marker["rule"]

    def _marker(self, verdict: Verdict, task: str, marker_id: str) -> Marker:
        said = {
            "summary": verdict.summary,
            "reasons": [reason.shown() for reason in verdict.reasons],
            "details": verdict.details,
        }
        heading = {
            "schema_version": 1,
            "id": marker_id,
            "task_id": task,
            "kind": verdict.kind,
            "rule": RULE_OF.get(verdict.kind),
            "created_at": timestamp(self._now),
            "head_sha": verdict.head or self.head,
        }
        return cast(Marker, heading | secrets.mask_all(said))
