"""The verdict, shown on the pull request. Nothing here names a path on the watcher's host."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from anu_watcher.forges.forge import Report
from anu_watcher.forges.github.api import GitHubApi
from anu_watcher.model.config import Config
from anu_watcher.model.delivery import PULL_REQUEST, Delivery
from anu_watcher.model.status import Condition
from anu_watcher.model.text import digest, printable
from anu_watcher.model.verdict import Kind, Topic
from anu_watcher.reviewers.roster import Roster

Payload = dict[str, Any]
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
_MAX_DESCRIPTION = 140
_ZERO_WIDTH_SPACE = "\u200b"


def changes(
    report: Report, posted: Mapping[str, str], config: Config, roster: Roster
) -> tuple[list[Delivery], dict[str, str]]:
    """What GitHub should be told that differs from what it was told last, and the new record of that."""
    wanted = dict(_comments(report, posted, config, roster))
    if config.github.commit_status:
        wanted |= _statuses(report, posted)
    deliveries = [
        Delivery(report.task_id, PULL_REQUEST, payload, slot=f"{report.task_id} {what}")
        for what, payload in wanted.items()
        if posted.get(what) != digest(payload)
    ]
    now_posted = {**posted, **{what: digest(payload) for what, payload in wanted.items()}}
    if report.pull and report.pull.repo:
        now_posted["repo"] = report.pull.repo
    return deliveries, now_posted


def send(api: GitHubApi, payload: Payload) -> None:
    """A comment is looked up by its tag first, so that a restart at any moment never posts it twice."""
    if "path" in payload:
        api.write("POST", payload["path"], payload["body"])
        return
    issues = f"/repos/{payload['repo']}/issues"
    comments = f"{issues}/{payload['number']}/comments"
    body = f"{payload['text']}\n\n{payload['tag']}"
    for existing in api.items(f"{comments}?per_page=100"):
        if (existing.get("body") or "").rstrip().endswith(payload["tag"]):
            if existing["body"] != body:
                api.write("PATCH", f"{issues}/comments/{existing['id']}", {"body": body})
            return
    api.write("POST", comments, {"body": body})


def _statuses(report: Report, posted: Mapping[str, str]) -> Iterator[tuple[str, Payload]]:
    pull = report.pull
    if pull and pull.repo:
        yield "status", _status(pull.repo, pull.head, report.conditions, report.vouched)
        if pull.queue_commit:  # a merge queue waits for each required status on a commit of its own
            yield "queue status", _status(pull.repo, pull.queue_commit, report.conditions, report.vouched)
    elif not report.handoffs_readable and report.last_head and "status" in posted:
        yield "status", _status(posted["repo"], report.last_head, report.conditions, vouched=False)


def _status(repo: str, commit: str, conditions: Sequence[Condition], vouched: bool) -> Payload:
    """`vouched`: the head is the accepted one, and everything about it could be read."""
    kinds = {condition["marker"]["kind"] for condition in conditions}
    if blocking := sorted(kinds.intersection(_BLOCKING)):
        state = "failure"
        description = ", ".join(blocking)[:_MAX_DESCRIPTION]
    elif vouched:
        state = "success"
        description = "Accepted and clean"
    else:
        state = "pending"
        description = "Not accepted yet, or not readable"
    body = {"state": state, "context": STATUS_CONTEXT, "description": description}
    return {"path": f"/repos/{repo}/statuses/{commit}", "body": body}


def _comments(
    report: Report, posted: Mapping[str, str], config: Config, roster: Roster
) -> Iterator[tuple[str, Payload]]:
    pull = report.pull
    if not pull or not pull.repo or not pull.number:
        return
    tag = digest(pull.id, config.state_dir)
    if config.github.comment and (report.conditions or "comment" in posted):
        yield "comment", _comment(pull.repo, pull.number, tag, _summary(report.conditions, roster.commands()))
    for login in report.reviewers_to_ask:
        command = roster.by_login[login].review_command
        if config.github.request_review and command:
            yield login, _comment(pull.repo, pull.number, digest(tag, login, pull.head), command)


def _comment(repo: str, number: int, tag: str, text: str) -> Payload:
    return {"repo": repo, "number": number, "tag": f"<!-- anu-watcher {tag} -->", "text": text}


def _summary(conditions: Sequence[Condition], commands: Collection[str]) -> str:
    lines = [printable(line) for condition in conditions for line in _describe(condition)]
    if not lines:
        return "**anu-watcher**: nothing is open."
    return f"**anu-watcher**\n\n{_fenced(_disarmed(lines, commands))}"


def _describe(condition: Condition) -> Iterator[str]:
    marker = condition["now"]
    if condition["topic"] not in _ABOUT_THE_REPOSITORY or marker["kind"] == Kind.HANDOFF_STALE:
        yield marker["kind"]
        return
    yield f"{marker['kind']}: {marker['summary']}"
    yield from (f"  - {reason['detail']}" for reason in marker["reasons"][:20] if reason["code"] != "ruling")
    yield from (f"  $ {command}" for command in marker["details"].get("cleanup", []))


def _disarmed(lines: Sequence[str], commands: Collection[str]) -> str:
    """Bots obey a command even inside a fence, so each command, and each mention of its bot, is broken invisibly."""
    mentions = {command.split()[0] for command in commands if command.startswith("@")}
    triggers = "|".join(re.escape(trigger) for trigger in sorted({*commands, *mentions}))
    pattern = re.compile(rf"(?<![\w/])(?:{triggers})(?![\w/])", re.I)
    return pattern.sub(lambda found: found[0][0] + _ZERO_WIDTH_SPACE + found[0][1:], "\n".join(lines))


def _fenced(text: str) -> str:
    """Inside a fence that the text cannot close, nothing is a mention, a link or HTML."""
    text = re.sub("`{20,}", "`" * 20, text)
    if len(text) > _MAX_COMMENT:
        text = text[:_MAX_COMMENT].rpartition("\n")[0] + "\n…"
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{text}\n{fence}"
