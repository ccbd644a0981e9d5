"""A site's own command, which is shown each micro-fix and can only escalate it."""

import json

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.reason import Reason
from anu_watcher.model.text import excerpt, to_json
from anu_watcher.model.verdict import Kind
from anu_watcher.rules import secrets
from anu_watcher.system.process import run_command

NAME = "the second opinion"


def ask(settings: FindingSettings, finding: Finding) -> list[Reason]:
    question = {
        "id": finding.id,
        "path": finding.path,
        "line": finding.lines and finding.lines[1],
        "severity": finding.severity,
        "reviewer": finding.reviewer,
        "body": finding.body,
    }
    output = run_command(NAME, settings.second_opinion, to_json(question) + "\n", settings.second_opinion_seconds)
    try:
        answer = json.loads(output)
        if answer["classification"] == Kind.CHAIR_REQUIRED:
            return [
                Reason("second_opinion", excerpt(secrets.mask(str(answer.get("reason", "it gave no reason"))), 400))
            ]
        if answer["classification"] == Kind.EXPECTED_FILES_MICRO_FIX:
            return []
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise Unavailable(NAME, "its answer is not a JSON object with a known `classification`")
