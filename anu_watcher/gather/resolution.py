"""Reads how a push resolved its conflicts with the base."""

from collections.abc import Iterable, Sequence

from anu_watcher.model.change import Edit
from anu_watcher.model.fix import FixContext
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.reason import Reason
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.head.resolution import Resolution, Side, changed, own_objections, resolution_of, sides_of
from anu_watcher.sources import edits, history
from anu_watcher.system.git import Git


def read_resolution(git: Git, judge: Judge, own: OwnChange, base: str, context: FixContext) -> Resolution:
    if not own.conflicts:
        return Resolution()

    def between(old: str, new: str) -> dict[str, Edit]:
        changes = [change for change in git.changes(old, new, count_lines=True) if change.path in own.conflicts]
        return {edit.change.path: edit for edit in edits.with_text(git, changes)}

    def objections(read: Iterable[Edit]) -> Sequence[Reason]:
        return edits.judge_edits(git, judge, list(read), context).objections

    from_pr = between(context.start, context.head)
    from_base = between(context.fork_point, context.head)
    for path, from_merge in between(own.merged_tree, context.head).items():
        if sides := sides_of(from_merge.before):
            from_pr[path] = from_merge._replace(before=sides[0])
            from_base[path] = from_merge._replace(before=sides[1])

    old_fork = history.fork_point(git, base, context.start)
    pr_side = Side(objections(changed(from_pr).values()), objections(between(old_fork, context.start).values()))
    base_side = Side(
        objections(changed(from_base).values()), objections(between(old_fork, context.fork_point).values())
    )
    return resolution_of(from_pr, from_base, own_objections(pr_side, base_side))
