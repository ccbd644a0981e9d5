"""The verdict, shown on the pull request. Nothing here names a path on the watcher's host."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from anu_watcher.forges.forge import Report
from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.model.config import Config
from anu_watcher.model.delivery import PULL_REQUEST, Delivery
from anu_watcher.model.status import Condition
from anu_watcher.model.text import digest, printable
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.reviewers.roster import Roster

STATUS_CONTEXT = "anu-watcher"
_BLOCKING = (
    Kind.HEAD_ADVANCE_UNAUTHORIZED,
    Kind.HEAD_DIVERGED,
    Kind.HANDOFF_STALE,
    Kind.PR_DIFF_CONTAMINATED,
    Kind.CHAIR_REQUIRED,
)
_ABOUT_THE_REPOSITORY = (Topic.HEAD, Topic.FINDINGS, Topic.WHOLE_DIFF, Topic.HYGIENE, Topic.READINESS, Topic.SILENCE)
_MAX_COMMENT = 60_000


def changes(
    report: Report, posted: Mapping[str, str], config: Config, roster: Roster
) -> tuple[list[Delivery], dict[str, str]]:
    """What GitHub should be told that differs from what it was told last, and the new record of that."""
    settings, pull, conditions = config.github, report.pull, report.conditions
    now_posted = dict(posted)
    wanted = {}
    if not report.handoffs_readable and settings.commit_status and report.last_head and "status" in posted:
        wanted["status"] = status(posted["repo"], report.last_head, conditions, vouched=False)
    if pull and pull.repo and pull.number:
        now_posted["repo"] = pull.repo
        if settings.commit_status:
            wanted["status"] = status(pull.repo, pull.head, conditions, report.vouched)
        tag = digest(pull.id, config.state_dir)
        if settings.comment and (conditions or "comment" in posted):
            wanted["comment"] = comment(pull.repo, pull.number, tag, summary(conditions))
        for login in report.reviewers_to_ask:
            if settings.request_review and (command := roster.by_login[login].review_command):
                wanted[login] = comment(pull.repo, pull.number, digest(tag, login, pull.head), command)
    deliveries = [
        Delivery(report.task_id, PULL_REQUEST, payload, slot=f"{report.task_id} {what}")
        for what, payload in wanted.items()
        if posted.get(what) != digest(payload)
    ]
    return deliveries, now_posted | {what: digest(payload) for what, payload in wanted.items()}


def status(repo: str, head: str, conditions: Sequence[Condition], vouched: bool) -> dict[str, Any]:
    """`vouched`: the head is the accepted one, and everything about it could be read."""
    kinds = sorted({kind for condition in conditions if (kind := condition["marker"]["kind"]) in _BLOCKING})
    if kinds:
        state, description = "failure", ", ".join(kinds)[:140]
    else:
        state, description = (
            ("success", "Accepted and clean") if vouched else ("pending", "Not accepted yet, or not readable")
        )
    body = {"state": state, "context": STATUS_CONTEXT, "description": description}
    return {"path": f"/repos/{repo}/statuses/{head}", "body": body}


def summary(conditions: Sequence[Condition]) -> str:
    lines: list[str] = []
    for condition in conditions:
        marker = condition["now"]
        if condition["topic"] not in _ABOUT_THE_REPOSITORY or marker["kind"] == Kind.HANDOFF_STALE:
            lines.append(marker["kind"])
            continue
        lines.append(f"{marker['kind']}: {marker['summary']}")
        lines += (f"  - {reason['detail']}" for reason in marker["reasons"][:20] if reason["code"] != "ruling")
        lines += (f"  $ {command}" for command in marker["details"].get("cleanup", []))
    # Inside a fence that the text cannot close, nothing is a mention, a link or HTML.
    text = re.sub("`{20,}", "`" * 20, "\n".join(map(printable, lines)))
    text = text if len(text) <= _MAX_COMMENT else text[:_MAX_COMMENT].rpartition("\n")[0] + "\n…"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"**anu-watcher**\n\n{fence}text\n{text}\n{fence}" if lines else "**anu-watcher**: nothing is open."


def comment(repo: str, number: int, tag: str, text: str) -> dict[str, Any]:
    return {"repo": repo, "number": number, "tag": f"<!-- anu-watcher {tag} -->", "text": text}


def send(api: GitHubApi, payload: dict[str, Any]) -> None:
    """A comment is looked up by its tag first, so that a restart at any moment never posts it twice."""
    if "path" in payload:
        return api.write("POST", payload["path"], payload["body"])
    issues, body = f"/repos/{payload['repo']}/issues", f"{payload['text']}\n\n{payload['tag']}"
    comments = f"{issues}/{payload['number']}/comments"
    for existing in api.items(f"{comments}?per_page=100"):
        if (existing.get("body") or "").rstrip().endswith(payload["tag"]):
            if existing["body"] != body:
                api.write("PATCH", f"{issues}/comments/{existing['id']}", {"body": body})
            return None
    return api.write("POST", comments, {"body": body})
