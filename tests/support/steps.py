"""The steps of a pass, at which a test can make something else happen."""

from unittest.mock import patch

from anu_watcher import reconcile
from anu_watcher.apply import outcome
from anu_watcher.decide import standing
from anu_watcher.gather import snapshot

# Every pass on an open PR takes these, outside any transaction, so a command can land at each.
BETWEEN_COMMITS = {
    "observe": reconcile,
    "hear_chair": reconcile,
    "settle_intents": reconcile,
    "gather_head": reconcile,
    "move_head": reconcile,
    "gather": reconcile,
    "gather_diff": snapshot,
    "gather_findings": snapshot,
    "gather_readiness": snapshot,
    "gather_location": snapshot,
    "gather_agent": snapshot,
    "decide": standing,
    "conclude": reconcile,
}
STEPS = BETWEEN_COMMITS | {"write_head": outcome, "views_of": outcome, "seal_mail": outcome}


class before:
    """While this is entered, the action runs just before the step is first taken."""

    def __init__(self, step, action):
        self.was_reached = False
        self._action = action
        self._original = getattr(STEPS[step], step)
        self._patch = patch.object(STEPS[step], step, self._interrupted)

    def __enter__(self):
        self._patch.start()
        return self

    def __exit__(self, *_):
        self._patch.stop()

    def _interrupted(self, *args, **options):
        if not self.was_reached:
            self.was_reached = True
            self._action()
        return self._original(*args, **options)


def fail():
    raise RuntimeError("an injected fault")


def without_waiting():
    """Commands only record their decisions. They would otherwise wait for the very pass that they interrupt."""
    return patch("anu_watcher.cli.recording._await_pass", lambda folders, tasks: tasks)
