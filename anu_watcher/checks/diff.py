"""Rule 3, and Rule 1's hold on the whole PR. Both judge the PR's real head, accepted or not."""

from anu_watcher.checks.context import Pass
from anu_watcher.model.errors import TooLarge
from anu_watcher.model.pull import Pull
from anu_watcher.model.verdict import Topic
from anu_watcher.rules import whole_diff
from anu_watcher.rules.hygiene.decide import decide
from anu_watcher.sources import history
from anu_watcher.sources.artifacts import find_artifacts
from anu_watcher.sources.leaks import leaks
from anu_watcher.sources.mirror import Mirror


def check(run: Pass, pull: Pull, mirror: Mirror) -> None:
    diff = history.pr_diff(mirror, pull.base, pull.head).values()
    fork = history.fork_point(mirror, pull.base, pull.head)
    found = find_artifacts(mirror, run.hygiene, fork, pull.head)
    run.board.answer(Topic.HYGIENE, decide(found, run.chain.scope, fork, pull.head))
    try:
        secrets = whole_diff.check_secrets(leaks(mirror, pull.base, pull.head))
    except TooLarge as refusal:
        secrets = whole_diff.unscanned(refusal.cause, pull.head)
    admitted = {path for step in run.memory.steps for path in step.admits}
    run.board.answer(Topic.WHOLE_DIFF, [*whole_diff.check_files(diff, run.hygiene, admitted), *secrets])
