"""Plain git, where the branch is the pull request."""

from collections.abc import Mapping, Sequence

from anu_watcher.forges.forge import Pace, Report
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.sources import merges
from anu_watcher.sources.mirror import Mirror


class PlainGit:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def pace(self, targets: Sequence[Target], poll_seconds: float) -> Pace:
        return Pace(all_seconds=poll_seconds, waiting_seconds=poll_seconds, reread_seconds=3600)

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        listing = self._mirror.list_remote()
        marks = {}
        for target in targets:
            base_branch = target.base_branch or listing.default_branch or ""
            self._mirror.follow(target.branch, base_branch)
            marks[target.task_id] = _mark(listing.tips.get(target.branch), listing.tips.get(base_branch))
        return marks

    def observe(self, target: Target, since: float) -> Observation:
        base_branch = target.base_branch or self._mirror.default_branch(since) or ""
        tips = self._mirror.refresh(since, target.branch, base_branch)
        head = tips.get(target.branch)
        base = tips.get(base_branch)
        mark = _mark(head, base)
        if not head and not target.last_head:
            return Observation(mark)
        if not base:
            cause = f"the remote has no branch {base_branch}" if base_branch else "the remote has no default branch"
            raise Unavailable(f"the base of {target.task_id}", cause, "Set base_branch in the handoff")
        if not head:
            return Observation(mark, self._deleted(target.last_head or "", base))
        if self._is_merged(head, target.last_head, base):
            return Observation(mark, Pull("merged", head))
        if not target.last_head and self._mirror.merge_bases(base, head) == [head]:
            return Observation(mark)  # it has no commits of its own yet
        return Observation(mark, Pull("open", head, base, base_branch))

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        return None

    def pusher_lag(self) -> float:
        return 0

    def write_back(self, report: Report, posted: Mapping[str, str]) -> tuple[list[Delivery], dict[str, str]]:
        return [], dict(posted)

    def _is_merged(self, head: str, last_head: str | None, base: str) -> bool:
        if self._mirror.merge_bases(base, head) != [head]:
            return merges.was_squashed(self._mirror, head, base)
        # The base holds the head. So it does if the branch was just made, or if its work was thrown away.
        if not merges.is_on_mainline(self._mirror, head, base):
            return True
        last = last_head and self._mirror.commit(last_head)
        return bool(last and (self._mirror.is_ancestor(last, base) or merges.was_squashed(self._mirror, last, base)))

    def _deleted(self, last_head: str, base: str) -> Pull:
        last = self._mirror.commit(last_head)
        if last and self._mirror.is_ancestor(last, base):
            return Pull("merged", merges.merged_head(self._mirror, last, base))
        if last and merges.was_squashed(self._mirror, last, base):
            return Pull("merged", last)
        return Pull("closed", last_head)


def _mark(head: str | None, base: str | None) -> str:
    return f"{head} {base}" if head else "absent"
