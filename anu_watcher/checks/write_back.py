"""Queues what GitHub should be told, and only when it differs from what it was told last."""

from typing import Any

from anu_watcher.checks.context import Pass
from anu_watcher.model.parcel import PULL_REQUEST, Parcel
from anu_watcher.model.text import digest
from anu_watcher.outputs import pull_request


def queue(run: Pass) -> None:
    settings, memory, pull = run.config.github, run.memory, run.pull
    conditions = run.board.open()
    if not run.chain.readable and settings.commit_status and memory.last_head and "status" in memory.posted:
        _post(run, "status", pull_request.status(memory.posted["repo"], memory.last_head, conditions, vouched=False))
    if not pull or not pull.repo or not pull.number:
        return
    memory.posted["repo"] = pull.repo
    if settings.commit_status:
        vouched = pull.head == memory.head and not run.in_doubt
        _post(run, "status", pull_request.status(pull.repo, pull.head, conditions, vouched))
    tag = digest(pull.id, run.config.state_dir)
    if settings.comment and (conditions or "comment" in memory.posted):
        _post(run, "comment", pull_request.comment(pull.repo, pull.number, tag, pull_request.summary(conditions)))
    if settings.request_review and any(step.new == pull.head and step.old for step in run.steps):
        for login in sorted(
            {login for login, _ in pull.reviews} - {login for login, sha in pull.reviews if sha == pull.head}
        ):
            if command := run.world.roster.by_login[login].review_command:
                _post(run, login, pull_request.comment(pull.repo, pull.number, digest(tag, login, pull.head), command))


def _post(run: Pass, what: str, payload: dict[str, Any]) -> None:
    if run.memory.posted.get(what) != (version := digest(payload)):
        run.memory.posted[what] = version
        run.parcels.append(Parcel(run.task.id, PULL_REQUEST, payload, slot=f"{run.memory.pr_id} {what}"))
