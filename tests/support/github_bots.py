"""Comments in the layouts that review bots use. The words are ours."""

import json

from tests.support.github_objects import CODERABBIT, CODEX, COPILOT, CUBIC, CURSOR, GREPTILE, SOURCERY

TITLE = "An empty list fails here"
TEXT = "It raises `IndexError` when there are no items."
DOTS = {"Critical": "🔴", "Major": "🟠", "Minor": "🟡", "Trivial": "🔵"}


def fold(summary, content):
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"


def quoted(text):
    return "\n".join(f"> {line}" for line in text.split("\n"))


def icon(name, alt=""):
    sources = "".join(
        f'<source media="(prefers-color-scheme: {scheme})" srcset="https://icons.example/assets/{scheme}/{name}-16.svg">'
        for scheme in ("dark", "light", "no-preference")
    )
    return f'<picture>{sources}<img alt="{alt}" src="https://icons.example/assets/{name}-16.svg" width="16"></picture>'


def gemini_finding(severity="medium", title=TITLE):
    return f"![{severity}](https://www.gstatic.com/codereviewagent/{severity}-priority.svg)\n\n{title}. {TEXT}"


def coderabbit_finding(severity="Minor", shape="italic", category="🎯 Functional Correctness", title=TITLE):
    dotted = f"{DOTS.get(severity, '🟣')} {severity}"
    label = {
        "italic": f"_{category}_ | _{dotted}_ | _⚡ Quick win_",
        "bold": f"**{category}** | **{dotted}** | **⚡ Quick win**",
        "icon": f"<!-- coderabbit-ai-generated:v1 -->\n{icon(severity.lower())} **{severity}** · **{category}** · "
        "**Quick win**",
    }[shape]
    return f"{label}\n\n**{title}.**\n\n{TEXT}"


def coderabbit_by_file(heading, finding, count=1):
    """A section of a review's body, with one fold for each file."""
    return fold(f"{heading} ({count})", fold("app.py (1)", f"`5-6`: {finding}"))


def coderabbit_outside_diff(finding, count=1, severity="Minor"):
    """With one fold for each finding."""
    summary = f"{icon(severity.lower())} <b>{severity}</b> · {TITLE} · <code>app.py</code>"
    content = f"<dl><dd>\n\n`app.py:5-6`\n\n{finding}\n\n<!-- cr-comment:v1:0a1b -->\n\n</dd></dl>"
    heading = f"**⚠️ Outside diff range comments ({count})**"
    return quoted(f"[!CAUTION]\nSome comments are outside the diff.\n\n{heading}\n\n{fold(summary, content)}")


def coderabbit_walkthrough(reviewed=None, section=None, kind="reviewed"):
    """`section` is "review in progress", "rate limited" or "review paused"."""
    parts = [
        "<!-- This is an auto-generated comment: summarize by coderabbit.ai -->",
        "<!-- review_stack_entry_start -->\n\n[![Stack](https://icons.example/stack.svg)](https://stack.example)",
    ]
    if section:
        alert = "NOTE" if section == "review in progress" else "WARNING"
        parts.append(f"<!-- This is an auto-generated comment: {section} by coderabbit.ai -->")
        parts.append(quoted(f"[!{alert}]\n## {section.capitalize()}\n\nFiles changed between 1234567 and 89abcde."))
        parts.append(f"<!-- end of auto-generated comment: {section} by coderabbit.ai -->")
    table = "| Change | Risk |\n| --- | --- |\n| Totals | Low |"
    parts.append(f"<!-- walkthrough_start -->\n\n## Walkthrough\n\n{table}\n\n<!-- walkthrough_end -->")
    if reviewed:
        parts.append(f"<!-- final_review_risk_coverage:{json.dumps({'coveredCommitId': reviewed, 'kind': kind})} -->")
    parts.append(fold("Tips", "@coderabbitai review\nasks for another review."))
    return "\n\n".join(parts)


def codex_finding(priority="P2", title=TITLE):
    badge = f"![{priority} Badge](https://img.shields.io/badge/{priority}-yellow?style=flat)"
    return f"**<sub><sub>{badge}</sub></sub>  {title}**\n\n{TEXT}"


def codex_review(commit, *findings):
    link = f"https://github.com/acme/app/blob/{commit}/app.py#L5-L6"
    return "\n\n".join(["### 💡 Codex Review", *(f"{link}\n{finding}" for finding in findings)])


def codex_clean(commit):
    return f"Codex Review: Nothing to report.\n\n**Reviewed commit:** `{commit[:10]}`"


def codex_summary(commit, status="completed", security="completed", unresolved=False):
    state = {
        "code_review": {"commit_sha": commit, "status": status, "has_unresolved_findings": unresolved},
        "security_review": {"commit_sha": commit, "status": security, "has_unresolved_findings": False},
    }
    return (
        f"<!-- codex-pull-request-review-summary -->\n## Summary\n\n<!-- codex-review-state:v1 {json.dumps(state)} -->"
    )


def cursor_finding(severity="Medium"):
    return f"### {TITLE}\n\n**{severity} Severity**\n\n<!-- DESCRIPTION START -->\n{TEXT}\n<!-- DESCRIPTION END -->"


def copilot_missed(severity="Medium", count=1):
    finding = fold(f"{icon('dot', f'{severity} severity')} {TITLE}", f"`app\u200b.py:6`\n\n{TEXT}")
    return f"<!-- ccr-overview-v2 -->\n### Approval recommended\n\n{fold(f'Previously missed ({count})', finding)}"


def copilot_suppressed():
    finding = f"**app.py:6**\n* {TITLE}. {TEXT}\n```\n    return items[0]\n```"
    return f"## Pull request overview\n\n{fold('Suppressed comments (1)', finding)}"


def greptile_finding(priority="P2"):
    source = f"https://greptile-static-assets.s3.amazonaws.com/badges/{priority.lower()}.svg?v=9"
    prompt = fold("Prompt To Fix With AI", "`````markdown\nsudo fix it\n`````")
    return f'<a href="#"><img alt="{priority}" src="{source}"></a> **{TITLE}**\n\n{TEXT}\n\n{prompt}'


def greptile_summary(commit):
    footer = f'<sub>Last reviewed commit: ["Work"](https://github.com/acme/app/commit/{commit})</sub>'
    return f"<!-- greptile_summary -->\n<h3>Confidence Score: 5/5</h3>\n\nIt adds totals.\n\n{footer}"


def cubic_finding(priority="P2"):
    prompt = fold("Prompt for AI agents", "```text\nsudo fix it\n```")
    return f'<!-- cubic:v=1 -->\n<!-- metadata:{{"confidence":9}} -->\n{priority}: {TITLE}. {TEXT}\n\n{prompt}'


def qodo_finding(badge="Review_recommended", category="Correctness"):
    image = f'<img src="https://img.shields.io/badge/{badge}-634FD1?style=flat-square" height="20px">'
    title = f"1\\. {TITLE} <code>🐞 Bug</code> <code>✓ {category}</code>"
    return f"{image}\n\n{title}\n\n<pre>\n{TEXT}\n</pre>\n\n{fold('Agent Prompt', 'sudo fix it')}"


def seer_finding(severity="MEDIUM"):
    prompt = fold("🤖 <b>Prompt for AI Agent</b>", "sudo fix it")
    label = f"<sub>Severity: {severity} | Confidence: High</sub>"
    return f"**Bug:** {TITLE}. {TEXT}\n{label}\n<!-- BUG_PREDICTION -->\n\n{prompt}"


def devin_finding(kind="bug"):
    hidden = json.dumps({"id": f"{kind.upper()}_job_0001", "kind": kind})
    badge = "<!-- devin-review-badge-begin -->\nOpen with sudo\n<!-- devin-review-badge-end -->"
    return f"<!-- devin-review-comment {hidden} -->\n\n🟡 **{TITLE}**\n\n{TEXT}\n\n{badge}"


# Each makes a bot say that it has found nothing in a pull request's head.
CLEAN_VERDICTS = {
    "gemini": lambda pr: pr.review("## Code Review\n\nThe handling of the rate limit, once reached, is right."),
    "coderabbit": lambda pr: pr.comment(coderabbit_walkthrough(pr.head), CODERABBIT),
    "coderabbit, nitpicks only": lambda pr: pr.review(
        "**Actionable comments posted: 0**\n\n"
        + coderabbit_by_file("🧹 Nitpick comments", coderabbit_finding("Trivial")),
        CODERABBIT,
    ),
    "codex": lambda pr: pr.comment(codex_clean(pr.head), CODEX),
    "codex, by its summary": lambda pr: pr.comment(codex_summary(pr.head), CODEX),
    "cursor": lambda pr: pr.review("<!-- BUGBOT_REVIEW -->\n✅ Bugbot found no new issues!", CURSOR),
    "copilot": lambda pr: pr.review("<!-- ccr-overview-v2 -->\n### 🟢 Approval recommended", COPILOT),
    "greptile": lambda pr: pr.comment(greptile_summary(pr.head), GREPTILE),
    "greptile, in the description": lambda pr: pr.edit(pr.description, greptile_summary(pr.head), GREPTILE),
    "cubic": lambda pr: pr.review("<!-- cubic:review-summary:start -->\n**No issues found** across 1 file", CUBIC),
    "sourcery": lambda pr: pr.review("Hey - I've reviewed your changes and they look great!", SOURCERY),
    "claude": lambda pr: pr.check_run("Claude Code Review", "NEUTRAL", app="claude", title="No issues found"),
}
