"""What an agent's own change amounts to: nothing, a cleanup, or a *fix*, which is judged."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from anu_watcher.model.change import Change
from anu_watcher.model.fix import JudgedFix
from anu_watcher.model.merge import OwnChange
from anu_watcher.model.paths import matching
from anu_watcher.model.scope import Scope
from anu_watcher.rules.authorization.rounds import Round
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.head.facts import Lineage, Push
from anu_watcher.rules.head.resolution import Resolution
from anu_watcher.rules.hygiene.artifacts import Hygiene


@dataclass(frozen=True)
class Artifacts:
    """Rule 3's artifacts on either side of a push, without those that the chair lets stay."""

    before: set[str]
    after: set[str]
    pr_diff: Mapping[str, Change]  # the whole PR after the push, by path

    @property
    def has_former(self) -> bool:
        """Whether a file stays in the PR and has stopped being an artifact, as a clean merge of the base can make it.

        Rule 2 never read it, so all of it is judged now.
        """
        return not (self.before - self.after).isdisjoint(self.pr_diff)


def is_cleanup(own: OwnChange, artifacts: Artifacts, undone: Collection[str], hygiene: Hygiene) -> bool:
    """Whether the push only takes back artifacts. `undone` are paths that came and went between two polls."""
    if artifacts.has_former:
        return False
    if not own.paths:
        return any(hygiene.artifact_pattern(path, True) for path in undone)
    are_artifacts = not own.conflicts and own.paths <= artifacts.before
    return are_artifacts and own.paths.isdisjoint(artifacts.pr_diff)


def is_empty(own: OwnChange, artifacts: Artifacts) -> bool:
    return not own.paths and not artifacts.has_former


def select_fix(own: Iterable[Change], artifacts: Artifacts, hygiene: Hygiene) -> list[Change]:
    """Leaves out artifacts, which are Rule 3's, and stray paths that are put back as the base has them."""

    def is_judged(path: str) -> bool:
        if hygiene.is_allowed_report(path):
            return False
        if path in artifacts.pr_diff:
            return path not in artifacts.after or hygiene.scope.artifact_pr
        return path not in artifacts.before and bool(matching(hygiene.scope.expected, path))

    never_read = [artifacts.pr_diff[path] for path in artifacts.before if path in artifacts.pr_diff]
    by_path = {change.path: change for change in (*own, *never_read)}
    return [change for path, change in by_path.items() if is_judged(path)]


def with_fix(
    push: Push, fix: Sequence[Change], judged: JudgedFix, resolution: Resolution, judge: Judge, scope: Scope
) -> Push:
    """The push with all that speaks against its fix: its content, its resolution of conflicts, and its paths."""
    changes = (*fix, *resolution.changes)
    objections = [*judged.objections, *resolution.objections]
    for change in changes:
        objections += judge.path_reasons(change.path, scope, comments_only=change.path in judged.comments_only)
    places = list(judged.sensitive_places)
    places += (f"{path} (its syntax was not checked)" for path in judged.unparsed)
    places += (f"{path} (the base's side of a conflict was dropped)" for path in resolution.overruling)
    return replace(
        push,
        fix=changes,
        objections=tuple(dict.fromkeys(objections)),
        round_lines=judged.lines + resolution.lines,
        sensitive_places=tuple(places),
    )


def added_to(current: Round, push: Push) -> Push:
    """The push with the lines of its round's earlier pushes. That is an upper bound: they may be the same lines."""
    return replace(push, round_lines=current.spent + push.round_lines)


def needs_recount(current: Round, push: Push) -> bool:
    """Whether to count the round as one change, so that it does not matter when a poll happened."""
    return push.round_lines > current.budget and bool(current.spent) and push.lineage == Lineage.DESCENDANT
