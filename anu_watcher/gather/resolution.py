"""Reads how a push resolved its conflicts with the base."""

from collections.abc import Sequence
from typing import NamedTuple

from anu_watcher.model.change import Change, Edit
from anu_watcher.model.fix import FixContext
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.reason import Reason
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.head.resolution import Side, own_lines, own_objections, sides_of
from anu_watcher.sources import edits
from anu_watcher.system.git import Git


class Resolution(NamedTuple):
    changes: list[Change]  # the conflicted files, each with the lines that are the agent's own
    objections: list[Reason]
    overruling: list[str]  # files in which nothing is left of the base's side


def read_resolution(git: Git, judge: Judge, own: OwnChange, old_fork: str, context: FixContext) -> Resolution:
    def between(old: str, new: str) -> dict[str, Edit]:
        changes = [change for change in git.changes(old, new, count_lines=True) if change.path in own.conflicts]
        return {edit.change.path: edit for edit in edits.with_text(git, changes)}

    def objections(read: Sequence[Edit]) -> Sequence[Reason]:
        return edits.judge_edits(git, judge, read, context).objections

    from_pr = between(context.start, context.head)
    from_base = between(context.fork_point, context.head)
    for path, from_merge in between(own.merged_tree, context.head).items():
        if sides := sides_of(from_merge.before):
            from_pr[path], from_base[path] = (from_merge._replace(before=side) for side in sides)

    pr_side, base_side = (
        Side(objections(_changed(against)), objections(list(between(old_fork, tip).values())))
        for against, tip in ((from_pr, context.start), (from_base, context.fork_point))
    )
    changes = [_counted(from_pr[path], from_base[path]) for path in from_pr if path in from_base]
    differing = {edit.change.path for edit in _changed(from_pr)}
    overruling = [edit.change.path for edit in _changed(from_base) if edit.change.path not in differing]
    return Resolution(changes, own_objections(pr_side, base_side), overruling)


def _changed(by_path: dict[str, Edit]) -> list[Edit]:
    return [edit for edit in by_path.values() if edit.change.lines is None or edit.before != edit.after]


def _counted(from_pr: Edit, from_base: Edit) -> Change:
    if from_pr.change.lines is None or from_base.change.lines is None:
        return from_base.change._replace(lines=None)
    return from_base.change._replace(lines=own_lines((from_pr.before, from_base.before), from_pr.after))
