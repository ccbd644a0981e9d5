"""How a task is shown by `status` and `explain`."""

from collections.abc import Sequence

from anu_watcher.decide.assessment import Assessment
from anu_watcher.decide.context import Context
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.handoff import newest_value
from anu_watcher.model.pull import Pull
from anu_watcher.model.status import View, WaitView
from anu_watcher.model.text import timestamp
from anu_watcher.rules import secrets
from anu_watcher.rules.readiness.waits import TimedWait


def view_of(assessment: Assessment, pull: Pull | None, failures: Sequence[Unavailable], context: Context) -> View:
    """What could not be read on this pass stays as it was last seen."""
    view = context.stored.view.copy()
    if pull:
        view["pr_head_sha"] = pull.head
        view["pr_url"] = pull.url or view["pr_url"]
        view["title"] = pull.title or view["title"]
    view["title"] = newest_value(context.chain.handoffs, "title") or view["title"]
    view["phase"] = assessment.phase
    view["unknown"] = str(failures[0]) if failures else None
    view["waits"] = list(map(_wait_view, assessment.timed))
    view["proofs"] = [{"name": each.name, "met": not each.waits, "detail": each.detail} for each in assessment.proofs]
    if assessment.was_read:
        view["ending"] = assessment.ending
        view["waiting_for"] = list(dict.fromkeys(wait.what for wait in assessment.waits))
        threads = pull.other_threads if pull else ()
        view["other_threads"] = [{"author": each.reviewer, "path": each.path, "url": each.url} for each in threads]
    if context.secrets or view != context.stored.view:  # the stored one is masked already
        view = secrets.mask_all(view, context.secrets) | {"task_id": view["task_id"]}
    if assessment.was_read:
        view["checked_at"] = timestamp(context.now)
    return view


def _wait_view(timed: TimedWait) -> WaitView:
    wait = timed.wait
    return WaitView(owner=wait.owner, what=wait.what, since=timestamp(timed.since), deadline=timestamp(timed.deadline))
