"""Which part of an agent's own change Rule 2 judges."""

from collections.abc import Collection, Iterable, Mapping

from anu_watcher.model.change import Change
from anu_watcher.model.paths import matching
from anu_watcher.model.reason import Code
from anu_watcher.rules.hygiene.artifacts import Hygiene

MENDABLE = frozenset({Code.SCOPE, Code.OUTSIDE_EXPECTED_FILES, Code.CONTRACT, Code.CARELESS, Code.BEFORE_THE_ORDER})


def select_fix(
    own: Iterable[Change],
    pr_diff: Mapping[str, Change],
    artifacts_before: Collection[str],
    artifacts_now: Collection[str],
    hygiene: Hygiene,
) -> list[Change]:
    """Leaves out artifacts, which are Rule 3's, and stray paths that are put back as the base has them."""

    def is_judged(path: str) -> bool:
        if hygiene.is_allowed_report(path):
            return False
        if path in pr_diff:
            return path not in artifacts_now or hygiene.scope.artifact_pr
        return path not in artifacts_before and bool(matching(hygiene.scope.expected, path))

    fix = {change.path: change for change in own if is_judged(change.path)}
    # A file that has stopped being an artifact was never read, so all of it is judged now.
    fix |= {path: pr_diff[path] for path in artifacts_before if path in pr_diff and is_judged(path)}
    return list(fix.values())
