"""Reads a push for Rule 2: from the mirror for the daemon, and from a worktree for `check`."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from anu_watcher.gather.resolution import read_resolution
from anu_watcher.model.change import Change
from anu_watcher.model.fix import FixContext, JudgedFix
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.reason import Reason
from anu_watcher.rules.authorization.rounds import Allowance
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.head.facts import Lineage, Push
from anu_watcher.rules.head.fix import select_fix
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.sources import edits, history
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.system.git import Git


@dataclass(frozen=True)
class PushReader:
    git: Git
    judge: Judge
    hygiene: Hygiene
    base: str
    kept_artifacts: Collection[str] = ()  # the chair lets these stay, so changes to them are judged

    def read(self, accepted: str, head: str, allowance: Allowance, accepted_fork: str = "") -> Push:
        """`accepted_fork` is where the accepted head left its base, if that is remembered."""
        lineage = self._lineage(accepted, head)
        if lineage == Lineage.ANCESTOR:
            return Push(head, lineage)
        old_fork = None
        if lineage == Lineage.REWRITTEN:
            old_fork = accepted_fork or next(iter(self.git.merge_bases(self.base, accepted)), None)
        try:
            own = history.own_change(self.git, self.base, accepted, head, old_fork)
        except history.Tangled as tangle:
            return Push(head, lineage, unjudgeable=Reason("conflict", str(tangle)))

        push = Push(head, lineage, merges_base=own.merges_base)
        if self._has_former_artifacts(accepted, head):
            return self._judged(push, own, accepted, allowance)
        if self._only_removes_artifacts(own, accepted, head):
            return replace(push, has_own_change=bool(own.paths), only_removes_artifacts=True)
        if not own.paths:
            return replace(push, has_own_change=False)
        return self._judged(push, own, accepted, allowance)

    def _lineage(self, accepted: str, head: str) -> Lineage:
        if self.git.is_ancestor(accepted, head):
            return Lineage.DESCENDANT
        if self.git.is_ancestor(head, accepted):
            return Lineage.ANCESTOR
        return Lineage.REWRITTEN

    def _artifacts(self, head: str) -> set[str]:
        found = find_artifacts(self.git, self.hygiene, history.fork_point(self.git, self.base, head), head)
        return {change.path for change in found}.difference(self.kept_artifacts)

    def _has_former_artifacts(self, accepted: str, head: str) -> bool:
        """Even a clean merge of the base can make a file that Rule 2 never read stop being an artifact."""
        former = self._artifacts(accepted) - self._artifacts(head)
        return bool(former) and not former.isdisjoint(history.pr_diff(self.git, self.base, head))

    def _only_removes_artifacts(self, own: OwnChange, accepted: str, head: str) -> bool:
        if own.paths:
            are_artifacts = not own.conflicts and own.paths <= self._artifacts(accepted)
            return are_artifacts and own.paths.isdisjoint(history.pr_diff(self.git, self.base, head))
        # An artifact may have come and gone between two polls.
        undone = () if own.merges_base else history.paths_touched(self.git, self.base, accepted, head)
        return any(self.hygiene.artifact_pattern(path, True) for path in undone)

    def _judged(self, push: Push, own: OwnChange, accepted: str, allowance: Allowance) -> Push:
        spots = tuple(finding.spot for finding in allowance.rounds.ordered)
        context = FixContext(accepted, push.head, history.fork_point(self.git, self.base, push.head), spots)
        fix = self._fix(own, accepted, push.head)
        judged = self._judge(fix, context)
        objections = list(judged.objections)
        lines = judged.lines
        places = [*judged.sensitive_places, *(f"{path} (its syntax was not checked)" for path in judged.unparsed)]
        if own.conflicts:
            old_fork = history.fork_point(self.git, self.base, accepted)
            resolution = read_resolution(self.git, self.judge, own, old_fork, context)
            fix += resolution.changes
            objections += resolution.objections
            lines += sum(change.lines or 0 for change in resolution.changes)
            places += (f"{path} (the base's side of a conflict was dropped)" for path in resolution.overruling)
        for change in fix:
            comments_only = change.path in judged.comments_only
            objections += self.judge.path_reasons(change.path, self.hygiene.scope, comments_only=comments_only)
        return replace(
            push,
            resolves_conflict=bool(own.conflicts),
            repeats_refusal=self._repeats_refusal(push.head, allowance),
            fix=tuple(fix),
            objections=tuple(dict.fromkeys(objections)),
            round_lines=self._round_lines(push, lines, context, allowance),
            sensitive_places=tuple(places),
        )

    def _fix(self, own: OwnChange, old: str, head: str) -> list[Change]:
        before = self._artifacts(old)
        pr_diff = history.pr_diff(self.git, self.base, head, count_lines=bool(before))
        return select_fix(own.changes, pr_diff, before, self._artifacts(head), self.hygiene)

    def _judge(self, changes: Sequence[Change], context: FixContext) -> JudgedFix:
        return edits.judge_fix(self.git, self.judge, changes, context)

    def _repeats_refusal(self, head: str, allowance: Allowance) -> bool:
        refused = allowance.open_round and allowance.open_round.refused
        if not refused or not self.git.commit(refused):
            return False
        with suppress(history.Tangled):
            return not history.own_change(self.git, self.base, refused, head).paths
        return False

    def _round_lines(self, push: Push, lines: int, context: FixContext, allowance: Allowance) -> int:
        """A line that several pushes change counts once, so that it does not matter when a poll happened."""
        current = allowance.open_round
        if not current:
            return lines
        at_most = current.spent + lines
        if at_most <= current.budget or not current.spent or push.lineage != Lineage.DESCENDANT:
            return at_most
        with suppress(history.Tangled):
            own = history.own_change(self.git, self.base, current.start, push.head)
            if not own.conflicts:
                whole_round = self._fix(own, current.start, push.head)
                return self._judge(whole_round, replace(context, start=current.start)).lines
        return at_most
