"""How far a review has come, by the comment that its bot keeps up to date."""

import json
import re
from dataclasses import dataclass
from typing import Any

_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_CODERABBIT_REFUSAL = re.compile(
    r"<!--[^<>]{0,80}(?:review paused|rate limited|skip review|failure) by coderabbit\.ai[^<>]{0,20}-->"
)
_CODERABBIT_AT_WORK = re.compile(r"<!--[^<>]{0,80}review in progress by coderabbit\.ai")
_CODERABBIT_COVERED = ("reviewed", "target_branch_merge_carry_forward")
_CODEX_REVIEWED = re.compile(r"Reviewed commit[\W_]{1,12}([0-9a-f]{7,64})(?![0-9a-z])", re.I)
_GREPTILE_REVIEWED = re.compile(r"Last reviewed commit[^\n]{0,400}?/commit/([0-9a-f]{7,64})\b", re.I)


@dataclass(frozen=True)
class Progress:
    reviewed: str | None = None  # a commit, which may be abbreviated
    at_work: bool = False
    refusal: str | None = None  # in Markdown
    has_findings: bool = False


def unknown(body: str) -> Progress:
    return Progress()


def of_coderabbit(body: str) -> Progress:
    """The visible commit range proves nothing, since refusals quote it too."""
    coverage = _hidden_json("final_review_risk_coverage", body)
    is_covered = coverage.get("kind") in _CODERABBIT_COVERED
    sections = _CODERABBIT_REFUSAL.split(body)
    return Progress(
        reviewed=_commit(coverage.get("coveredCommitId")) if is_covered else None,
        at_work=bool(_CODERABBIT_AT_WORK.search(body)),
        refusal=sections[1] if len(sections) > 1 else None,
    )


def of_codex(body: str) -> Progress:
    state = _hidden_json("codex-review-state:v1", body)
    if "codex-review-state:" not in body:
        return Progress(reviewed=_only(_CODEX_REVIEWED, body))
    code_review = _object(state.get("code_review"))
    security_review = _object(state.get("security_review"))
    statuses = {str(review["status"]) for review in (code_review, security_review) if review.get("status")}
    return Progress(
        reviewed=_commit(code_review.get("commit_sha")) if statuses == {"completed"} else None,
        at_work=bool(statuses - {"completed", "failed"}),
        refusal="Its review failed." if "failed" in statuses else None,
        has_findings=any(review.get("has_unresolved_findings") for review in (code_review, security_review)),
    )


def of_greptile(body: str) -> Progress:
    return Progress(reviewed=_only(_GREPTILE_REVIEWED, body))


def _hidden_json(name: str, body: str) -> dict[str, Any]:
    """Empty unless the name occurs once: a bot may quote the PR, and so a forgery."""
    start = re.search(rf"{name}[^{{}}]{{0,40}}(?={{)", body)
    if not start or len(re.findall(rf"{name}[^{{}}]{{0,40}}{{", body)) > 1:
        return {}
    try:
        return _object(json.JSONDecoder().raw_decode(body, start.end())[0])
    except (ValueError, RecursionError):
        return {}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _commit(value: object) -> str | None:
    return value if isinstance(value, str) and _COMMIT.fullmatch(value) else None


def _only(pattern: re.Pattern[str], body: str) -> str | None:
    commits = set(pattern.findall(body))
    return commits.pop() if len(commits) == 1 else None
