"""What is particular to each review bot. Severity labels and the places of findings are read alike for all."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from anu_watcher.reviewers import progress

_NOTHING = re.compile("(?!)")
_ANYTHING = re.compile("")


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


@dataclass(frozen=True)
class Format:
    """How a bot writes. A pattern on *words* sees lower-case words, without markup or punctuation."""

    # In a finding:
    always_rates: bool = False
    dots: Mapping[str, str] = field(default_factory=dict)  # a sign in the first line, and the severity that it means
    other_labels: re.Pattern[str] = _NOTHING  # words that stand beside the severity
    security: re.Pattern[str] = _NOTHING
    resolved: re.Pattern[str] = _NOTHING  # what the bot adds once it is content
    asks_nothing: re.Pattern[str] = _NOTHING
    boilerplate_folds: re.Pattern[str] = _NOTHING  # the first words of their summary
    boilerplate_lines: re.Pattern[str] = _NOTHING  # the start of a paragraph
    boilerplate_spans: tuple[tuple[str, str], ...] = ()  # the HTML comments before and after

    # In a review or a comment:
    review_mark: re.Pattern[str] = _ANYTHING  # without it, a review is other work of the same account
    other_work: re.Pattern[str] = _NOTHING
    announces: re.Pattern[str] = _NOTHING  # words that count the findings; several counts on one line add up
    has_findings: re.Pattern[str] = _NOTHING  # words that say that there are some
    summary_mark: re.Pattern[str] = _NOTHING  # of the one comment that it edits in place
    listed_title: re.Pattern[str] = _NOTHING  # a fold's summary that names an open finding
    repeats_findings: bool = False  # its summaries list findings that have threads
    writes_description: bool = False  # its summary may be part of the PR's description
    clean_check: re.Pattern[str] = _NOTHING  # the title of its check run, where that may be its only clean verdict
    read_progress: Callable[[str], progress.Progress] = progress.unknown


FORMATS = {
    "gemini": Format(
        always_rates=True,
        boilerplate_folds=_any_of("references", "rules", "style guide", "참고", "참조", "参照", "参考"),
    ),
    "coderabbit": Format(
        other_labels=_any_of(
            "potential issue|refactor suggestion|verification agent|codebase verification|assertive",
            "functional correctness|data integrity(?: and)? integration|stability(?: and)? availability",
            "maintainability(?: and)? code quality|performance(?: and)? scalability",
            "quick win|heavy lift|poor tradeoff|low value",
        ),
        resolved=_any_of(r"(?m:^)✅ (?:Addressed|Confirmed as addressed)", "<review_comment_addressed>"),
        boilerplate_folds=_any_of(
            "prompt (?:for|to fix)|fix all issues|analysis chain|supported by static analysis|scripts? executed",
            "tools$|learnings|committable suggestion|review (?:details|info)",
        ),
        boilerplate_lines=_any_of("✅", "As per coding guidelines", "Based on learnings", "_Sources?: "),
        boilerplate_spans=(("ai-agent-prompt:start", "ai-agent-prompt:end"), ("walkthrough_start", "walkthrough_end")),
        announces=_any_of(r"actionable comments posted (\d+)"),
        has_findings=_any_of("some comments are outside the diff", "inline review comments failed to post"),
        summary_mark=_any_of(r"by coderabbit\.ai", "final_review_risk_coverage"),
        read_progress=progress.of_coderabbit,
    ),
    "codex": Format(
        always_rates=True,
        security=_any_of("codex-security-review-finding", "Codex Security Review"),
        boilerplate_folds=_any_of(r"(?:\S+ )?about codex"),
        boilerplate_lines=_any_of(r"Useful\? React"),
        review_mark=_any_of("Codex Review"),
        has_findings=_any_of("here are some automated review suggestions"),
        summary_mark=_any_of("codex-pull-request-review-summary", "codex-review-state"),
        read_progress=progress.of_codex,
    ),
    "cursor": Format(
        always_rates=True,
        security=_any_of("Agentic Security Review"),
        boilerplate_folds=_any_of("additional locations"),
        boilerplate_lines=_any_of("Reviewed by", "Triggered by", "Fix in (?:Cursor|Web)"),
        review_mark=_any_of(r"BUGBOT_REVIEW\b"),
        other_work=_any_of("Agentic Security Review"),
        announces=_any_of(r"found (\d+) (?:potential )?(?:issue|bug)"),
    ),
    "copilot": Format(
        announces=_any_of(r"generated (\d+) (?:new )?comment"),
        has_findings=_any_of("^changes recommended"),
        repeats_findings=True,
    ),
    "greptile": Format(
        always_rates=True,
        boilerplate_folds=_any_of("prompt to fix"),
        announces=_any_of(r"files? reviewed (\d+) comment"),
        summary_mark=_any_of("greptile_summary"),
        repeats_findings=True,
        writes_description=True,
        read_progress=progress.of_greptile,
    ),
    "cubic": Format(
        always_rates=True,
        boilerplate_folds=_any_of("prompt for ai agents"),
        resolved=_any_of(r"(?m:^)✅ Addressed in"),
        review_mark=_any_of("cubic:review-summary", r"issues? found"),
        announces=_any_of(r"(\d+) issues? found"),
        repeats_findings=True,
    ),
    "qodo": Format(
        always_rates=True,
        security=_any_of(r"<code>[^<>]{0,20}Security</code>"),
        resolved=_any_of(r"(?m:^)(?:<summary>)?\s{0,4}\d{1,3}\\?\.\s{1,4}(?:<s>|<del>|~~)"),
        boilerplate_folds=_any_of("agent prompt"),
        announces=_any_of(r"\b(?:bugs|rule violations|requirement gaps) (\d+)"),
        summary_mark=_any_of("Code Review by Qodo"),
        listed_title=_any_of(r"\d+\\?\.\s+([^<~\s][^<]*)"),
        repeats_findings=True,
    ),
    "sourcery": Format(
        security=_any_of(r"\A\W{0,8}(?:\w+ \()?security\b"),
        boilerplate_folds=_any_of("prompt for ai agents"),
        announces=_any_of(r"found (\d+) (?:security )?issue"),
        repeats_findings=True,
    ),
    "seer": Format(
        always_rates=True,
        resolved=_any_of(r"\A[\W_]{0,8}Resolved in"),
        boilerplate_folds=_any_of("prompt for ai agent"),
        boilerplate_lines=_any_of("Did we get this right"),
    ),
    "claude": Format(
        always_rates=True,
        dots={"🔴": "high", "🟡": "low", "🟣": "low"},
        other_labels=_any_of("important", "pre existing"),
        boilerplate_folds=_any_of("why this was flagged"),
        clean_check=_any_of(r"(?:code review (?:found )?)?\W*no (?:issues|bugs)(?: found)?\W*"),
        repeats_findings=True,
    ),
    "devin": Format(
        always_rates=True,
        dots={"🔴": "high", "🟡": "medium"},
        asks_nothing=_any_of(r'\A\s*<!-- devin-review-comment \{[^{}]{0,2000}?"(?:ANALYSIS_|kind": ?"analysis")'),
        boilerplate_folds=_any_of("prompt for agents"),
        boilerplate_lines=_any_of(r"\W?Was this helpful"),
        boilerplate_spans=(("devin-review-badge-begin", "devin-review-badge-end"),),
        announces=_any_of(r"found (\d+) (?:new )?potential issue"),
    ),
    "plain": Format(),
}


@dataclass(frozen=True)
class Reviewer:
    login: str
    id: int | None  # of its Bot account
    format: str
    review_command: str | None = None  # what write-back posts to ask for a review
    other_commands: tuple[str, ...] = ()  # what people may post
    reviews_each_push: bool = False
    ignores_workflows: bool = False  # it does not obey a command that a workflow posts
    also_writes_code: bool = False  # a coding agent has the same account, so resolving a thread proves nothing

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.review_command, *self.other_commands)))

    @property
    def writes(self) -> Format:
        return FORMATS[self.format]


_ASK_CODERABBIT = ("@coderabbitai review", "@coderabbitai full review")
_ASK_CURSOR = ("bugbot run", "cursor review", "@cursor review")

# The ids are github.com's.
TRUSTED = (
    Reviewer("gemini-code-assist", 176961590, "gemini", "/gemini review", ignores_workflows=True),
    Reviewer("coderabbitai", 136622811, "coderabbit", None, _ASK_CODERABBIT, reviews_each_push=True),
    Reviewer("coderabbiteu", 274295283, "coderabbit", None, _ASK_CODERABBIT, reviews_each_push=True),
    Reviewer("chatgpt-codex-connector", 199175422, "codex", "@codex review", also_writes_code=True),
    Reviewer("cursor", 206951365, "cursor", None, _ASK_CURSOR, also_writes_code=True),
    Reviewer("copilot-pull-request-reviewer", 175728472, "copilot"),
    Reviewer("greptile-apps", 165735046, "greptile", "@greptileai"),
    Reviewer("cubic-dev-ai", 191113872, "cubic", "@cubic-dev-ai review this PR", ("@cubic-dev-ai review",)),
    Reviewer("qodo-code-review", 151058649, "qodo"),
    Reviewer("sourcery-ai", 58596630, "sourcery"),
    Reviewer("sentry", 39604003, "seer"),
)

# The first two are above all coding agents, which could review themselves. The ids of the others are not known.
TRUSTED_IF_LISTED = (
    Reviewer("claude", 209825114, "claude", "@claude review", also_writes_code=True),
    Reviewer("devin-ai-integration", 158243242, "devin", also_writes_code=True),
    Reviewer("qodo-free-for-open-source-projects", None, "qodo"),
    Reviewer("seer-by-sentry", None, "seer"),
)
