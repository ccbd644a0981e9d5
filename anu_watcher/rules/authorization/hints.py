"""Tells the chair when a standing setting would have spared a question."""

import re
from collections.abc import Sequence

from anu_watcher.model.paths import is_prose, is_test
from anu_watcher.model.reason import Code, Reason

_CHANGELOG = re.compile(r"(^|/)(\.?change(log|s|sets?)|news|history)\b", re.IGNORECASE)
JUDGING_REWRITES = {"spared_by": 'head_advance.rewrites = "judge"'}


def spared_by_always_expected(reasons: Sequence[Reason]) -> dict[str, str]:
    """Details for a verdict whose only objection is to tests, docs or a changelog outside the task."""
    if reasons and all(map(_is_routine_file, reasons)):
        return {"spared_by": "listing such files in findings.always_expected"}
    return {}


def _is_routine_file(reason: Reason) -> bool:
    if reason.code != Code.OUTSIDE_EXPECTED_FILES or not reason.path:
        return False
    return is_test(reason.path) or is_prose(reason.path) or bool(_CHANGELOG.search(reason.path))
