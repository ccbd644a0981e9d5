"""Plain git, where the branch is the pull request."""

from collections.abc import Mapping, Sequence

from anu_watcher.forges.forge import Report
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.pull import Observation, Pull, Target
from anu_watcher.sources.mirror import Mirror


class PlainGit:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def sweep(self, targets: Sequence[Target]) -> dict[str, str]:
        listing = self._mirror.list_remote()
        return {each.task_id: _mark(each, listing.tips, each.base_branch or listing.default_branch) for each in targets}

    def observe(self, target: Target, since: float) -> Observation:
        tips = self._mirror.refresh(since)
        base_branch = target.base_branch or self._mirror.default_branch()
        mark, head = _mark(target, tips, base_branch), tips.get(target.branch)
        if not head and not target.last_head:
            return Observation(mark)
        if not base_branch or not (base := tips.get(base_branch)):
            cause = f"the remote has no branch {base_branch}" if base_branch else "the remote has no default branch"
            raise Unavailable(f"the base of {target.task_id}", cause, "Set base_branch in the handoff")
        if head and self._mirror.merge_bases(base, head) != [head]:
            return Observation(mark, Pull("open", head, base, base_branch))
        last = target.last_head and self._mirror.commit(target.last_head)
        last_was_merged = bool(last and self._mirror.is_ancestor(last, base))
        if not head and last and last_was_merged:
            return Observation(mark, Pull("merged", self._merged_head(last, base)))
        if not head:
            return Observation(mark, Pull("closed", target.last_head or ""))
        if last_was_merged or not self._on_mainline(head, base):
            return Observation(mark, Pull("merged", head))
        # It has no commits of its own: not yet, or not any more.
        return Observation(mark, Pull("open", head, base, base_branch) if target.last_head else None)

    def pushers(self, target: Target, pull: Pull, accepted: str) -> set[str] | None:
        return None

    def pusher_lag(self) -> float:
        return 0

    def write_back(self, report: Report, posted: Mapping[str, str]) -> tuple[list[Delivery], dict[str, str]]:
        return [], dict(posted)

    def _merged_head(self, last_seen: str, base: str) -> str:
        """The branch may have been pushed again, merged and deleted between two polls. The merge commit tells."""
        after = {last_seen, *self._mirror.ask("rev-list", "--ancestry-path", f"{last_seen}..{base}").text.split()}
        mainline = self._mirror.ask("rev-list", "--first-parent", "--parents", f"{last_seen}..{base}").text
        merges = (line.split()[1:] for line in mainline.split("\n"))
        return next((p for parents in merges for p in parents[1:] if p in after and parents[0] not in after), last_seen)

    def _on_mainline(self, commit: str, base: str) -> bool:
        newer = self._mirror.ask("rev-list", "--first-parent", "--parents", base, f"^{commit}").text
        return not newer or newer.rpartition("\n")[2].split()[1:2] == [commit]


def _mark(target: Target, tips: dict[str, str], base_branch: str | None) -> str:
    head = tips.get(target.branch)
    return f"{head} {tips.get(base_branch or '')}" if head else "absent"
