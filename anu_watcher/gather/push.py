"""Reads a push for Rule 2: from the mirror for the daemon, and from a worktree for `check`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from anu_watcher.gather.resolution import read_resolution
from anu_watcher.model.change import Change
from anu_watcher.model.fix import FixContext
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.reason import Reason
from anu_watcher.rules.authorization.rounds import Allowance, Round
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.head import fix
from anu_watcher.rules.head.facts import Lineage, Push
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
        elif self.git.merge_bases(self.base, head) == [accepted_fork]:
            old_fork = accepted_fork  # both heads leave the base there, so git need not be asked about the older
        try:
            own = history.own_change(self.git, self.base, accepted, head, old_fork)
        except history.Tangled as tangle:
            return Push(head, lineage, unjudgeable=Reason("conflict", str(tangle)))

        push = Push(head, lineage, merges_base=own.merges_base, resolves_conflict=bool(own.conflicts))
        artifacts = self._artifacts_around(accepted, head, old_fork if lineage == Lineage.DESCENDANT else None)
        if fix.is_cleanup(own, artifacts, self._undone(own, accepted, head), self.hygiene):
            return replace(push, has_own_change=bool(own.paths), only_removes_artifacts=True)
        if fix.is_empty(own, artifacts):
            return replace(push, has_own_change=False)

        spots = tuple(finding.spot for finding in allowance.rounds.ordered)
        context = FixContext(accepted, head, history.fork_point(self.git, self.base, head), spots)
        push = self._judged(push, own, fix.select_fix(own.changes, artifacts, self.hygiene), context)
        if rejected := allowance.rounds.rejected:
            push = replace(push, repeats_rejection=self._repeats(rejected.head, head))
        if current := allowance.open_round:
            push = self._within_round(push, current, context)
        return push

    def _lineage(self, accepted: str, head: str) -> Lineage:
        if self.git.is_ancestor(accepted, head):
            return Lineage.DESCENDANT
        if self.git.is_ancestor(head, accepted):
            return Lineage.ANCESTOR
        return Lineage.REWRITTEN

    def _artifacts_around(self, old: str, head: str, old_fork: str | None = None) -> fix.Artifacts:
        before = self._artifacts_at(old, old_fork)
        pr_diff = history.pr_diff(self.git, self.base, head, count_lines=bool(before))
        return fix.Artifacts(before, self._artifacts_at(head), pr_diff)

    def _artifacts_at(self, head: str, fork_point: str | None = None) -> set[str]:
        fork_point = fork_point or history.fork_point(self.git, self.base, head)
        found = find_artifacts(self.git, self.hygiene, fork_point, head)
        return {change.path for change in found}.difference(self.kept_artifacts)

    def _undone(self, own: OwnChange, accepted: str, head: str) -> set[str]:
        """The paths that a push touched, if it changes nothing in all."""
        if own.paths or own.merges_base:
            return set()
        return history.paths_touched(self.git, self.base, accepted, head)

    def _judged(self, push: Push, own: OwnChange, changes: list[Change], context: FixContext) -> Push:
        judged = edits.judge_fix(self.git, self.judge, changes, context)
        resolution = read_resolution(self.git, self.judge, own, self.base, context)
        return fix.with_fix(push, changes, judged, resolution, self.judge, self.hygiene.scope)

    def _within_round(self, push: Push, current: Round, context: FixContext) -> Push:
        push = fix.added_to(current, replace(push, repeats_refusal=self._repeats(current.refused, push.head)))
        if fix.needs_recount(current, push) and (lines := self._lines_since(current.start, context)) is not None:
            return replace(push, round_lines=lines)
        return push

    def _repeats(self, earlier: str | None, head: str) -> bool:
        """Whether the head adds nothing of the agent's own to that commit."""
        if not earlier or not self.git.commit(earlier):
            return False
        with suppress(history.Tangled):
            return not history.own_change(self.git, self.base, earlier, head).paths
        return False

    def _lines_since(self, start: str, context: FixContext) -> int | None:
        """The lines of all pushes since that commit, as one change. None if a merge hides them."""
        with suppress(history.Tangled):
            own = history.own_change(self.git, self.base, start, context.head)
            if not own.conflicts:
                changes = fix.select_fix(own.changes, self._artifacts_around(start, context.head), self.hygiene)
                return edits.judge_fix(self.git, self.judge, changes, replace(context, start=start)).lines
        return None
