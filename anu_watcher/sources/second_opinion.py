"""A language model's, or a site's own, reading of a micro-fix or a push. It can only escalate.

Nothing here remembers an answer: the caller asks once for each finding or head.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from difflib import unified_diff
from typing import Any

from anu_watcher.model.change import Change, Edit
from anu_watcher.model.config import FindingSettings
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.model.text import excerpt, to_json
from anu_watcher.model.verdict import Kind
from anu_watcher.rules import secrets
from anu_watcher.sources import edits, language_models
from anu_watcher.system.git import Git
from anu_watcher.system.process import run_command

NAME = "the second opinion"
OPINION = "opinion"  # the concern of every answer
MAX_BODY = 100_000  # characters
MAX_SHOWN_FILE = 250_000
_CONTEXT_LINES = 10


@dataclass(frozen=True)
class Question:
    """What the command is given, with secrets masked. A push has no path, and its diff is the body."""

    id: str
    path: str | None
    line: int | None
    severity: str | None
    reviewer: str | None
    body: str


def about_finding(finding: Finding, known_secrets: Collection[str] = ()) -> Question:
    return Question(
        id=secrets.mask(finding.id, known_secrets),
        path=secrets.mask(finding.path, known_secrets),
        line=finding.lines[1] if finding.lines else None,
        severity=finding.severity and secrets.mask(finding.severity, known_secrets),
        reviewer=finding.reviewer,
        body=secrets.mask(finding.body, known_secrets),
    )


def about_push(git: Git, changes: Sequence[Change], head: str, known_secrets: Collection[str] = ()) -> Question:
    """The unified diff of these changes. A file that cannot be shown is named, with a line that says so."""
    lines = [line for edit in edits.with_text(git, changes) for line in _diff(edit, known_secrets)]
    body = secrets.mask("\n".join(lines), known_secrets)
    return Question(id=head, path=None, line=None, severity=None, reviewer=None, body=body)


def _diff(edit: Edit, known_secrets: Collection[str]) -> Iterator[str]:
    change = edit.change
    old_name = "/dev/null" if change.added else f"a/{change.path}"
    new_name = "/dev/null" if change.deleted else f"b/{change.path}"
    yield f"diff --git a/{change.path} b/{change.path}"
    if change.old_mode != change.new_mode:
        yield f"old mode {change.old_mode}"
        yield f"new mode {change.new_mode}"
    if change.lines is None or max(len(edit.before), len(edit.after)) > MAX_SHOWN_FILE:
        yield "This file changed, and is not shown: it is a binary, or too large."
        return
    # Whole files are masked, since a hunk may hold only the middle of a private key.
    before = _masked_lines(edit.before, change.path, known_secrets)
    after = _masked_lines(edit.after, change.path, known_secrets)
    yield from unified_diff(before, after, old_name, new_name, n=_CONTEXT_LINES, lineterm="")


def _masked_lines(text: str, path: str, known_secrets: Collection[str]) -> list[str]:
    if not text:
        return []
    masked = secrets.mask(text, {*known_secrets, *secrets.find(text, path)})
    return masked.removesuffix("\n").split("\n")


def ask(settings: FindingSettings, question: Question) -> list[Reason]:
    """Blocks until the answer: one reason to escalate, or none. Raises Unavailable when there is no clear answer."""
    if len(question.body) > MAX_BODY:
        detail = f"it is too large for {NAME}: {len(question.body):,} characters, and the limit is {MAX_BODY:,}"
        return [Reason(Code.SECOND_OPINION, detail, question.path, Concern.UNREAD)]
    answer = _answer_in(_run(settings, to_json(asdict(question))))
    if answer["classification"] == Kind.EXPECTED_FILES_MICRO_FIX:
        return []
    why = secrets.mask(str(answer.get("reason", "it gave no reason")))
    return [Reason(Code.SECOND_OPINION, excerpt(why, 400), question.path, OPINION)]


def _run(settings: FindingSettings, question: str) -> str:
    command = settings.second_opinion
    seconds = settings.second_opinion_seconds
    try:
        if isinstance(command, str):
            return language_models.consult(NAME, command, question, seconds)
        return run_command(NAME, command, question + "\n", seconds)
    except Unavailable as failure:
        raise Unavailable(NAME, secrets.mask(failure.cause)) from None


def _answer_in(output: str) -> dict[str, Any]:
    """A model may wrap its answer in prose, or quote one that was planted in the question. So any escalation wins."""
    answers = list(_objects_in(output))
    for answer in answers:
        if answer.get("classification") == Kind.CHAIR_REQUIRED:
            return answer
    for answer in answers:
        is_contradicted = output.count(Kind.CHAIR_REQUIRED) > str(answer).count(Kind.CHAIR_REQUIRED)
        if answer.get("classification") == Kind.EXPECTED_FILES_MICRO_FIX and not is_contradicted:
            return answer
    raise Unavailable(NAME, "its answer is not a JSON object with a known `classification`")


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder()
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, opening.start())
                yield found


def trial(settings: FindingSettings) -> None:
    """Asks about a made-up typo, for `doctor`. Raises Unavailable unless a clear answer comes, whichever it is."""
    body = "The docstring spells `receive` as `recieve`."
    ask(settings, Question(id="doctor", path="app.py", line=1, severity="low", reviewer=None, body=body))
