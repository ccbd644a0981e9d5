"""Takes one finding apart: its severity, its prose and its code, without its bot's boilerplate."""

import re
from collections.abc import Sequence

from anu_watcher.model.finding import Reading
from anu_watcher.reviewers.bots import FORMATS, Format
from anu_watcher.reviewers.labels import MARKED_CRITICAL, SEVERITIES, Label, read_label, worst
from anu_watcher.reviewers.markdown import Block, blocks, plain, words

_TELLTALES = {
    "gemini": re.compile(r"codereviewagent/"),
    "coderabbit": re.compile(r"coderabbit|[🔴🟠🟡🔵] ?(?:Critical|Major|Minor|Trivial)", re.I),
    "codex": re.compile(r"!\[P[0-3] Badge\]|\A\W{0,4}\[P[0-3]\]|codex-\w+-review-finding"),
    "cursor": re.compile(r"(?:Critical|High|Medium|Low) Severity|Agentic Security Review"),
    "copilot": re.compile(r"\A\[nitpick\]"),
    "greptile": re.compile(r"greptile-static-assets"),
    "cubic": re.compile(r"<!-- cubic:"),
    "qodo": re.compile(r"shields\.io/badge/(?:Action_required|Review_recommended)"),
    "seer": re.compile(r"BUG_PREDICTION"),
    "devin": re.compile(r"<!-- devin-review-comment"),
}


def format_of(body: str) -> str:
    """For a comment whose author is not given. Without any telltale it is Gemini's, which then needs a severity."""
    return next((name for name, telltale in _TELLTALES.items() if telltale.search(body)), "gemini")


def read(body: str, format_name: str, stated_severity: str | None = None) -> Reading:
    """Of several labels, and a severity that is stated apart from the body, the worst counts."""
    form = FORMATS[format_name]
    parts = blocks(without_boilerplate_spans(body, form))
    content = [block for block in parts if not is_boilerplate(block, form)]
    labels, paragraphs = _labels_and_prose(content, form)
    if not paragraphs:
        content = parts  # the finding itself must be in what looked like boilerplate
        labels, paragraphs = _labels_and_prose(content, form)

    severities = [label.severity for label in labels]
    if stated := (stated_severity or "").strip().lower():
        severities.append(SEVERITIES.get(stated, stated))
    if MARKED_CRITICAL.search(body):
        severities.append("critical")

    code = [block for block in content if block.kind == "code"]
    return Reading(
        severity=worst(severities),
        needs_severity=form.always_rates and not form.resolved.search(body),
        security=any(label.security for label in labels) or bool(form.security.search(body)),
        prose="\n".join(paragraphs),
        suggestions=tuple(block.text for block in parts if block.language == "suggestion"),
        patches=tuple(_patch(block.text) for block in code if block.language == "diff"),
        code=tuple(block.text for block in code if block.language not in ("suggestion", "diff")),
        unknown_label=next((label.unknown for label in labels if label.unknown), None),
    )


def title_of(prose: str) -> str:
    """The words of its first paragraph, without any number in front."""
    return words(prose.partition("\n")[0]).lstrip("0123456789 ")


def without_boilerplate_spans(body: str, form: Format) -> str:
    """A span that is never ended stays."""
    for start, end in form.boilerplate_spans:
        first, *spans = body.split(f"<!-- {start} -->")
        body = first + "".join(span.split(f"<!-- {end} -->", 1)[-1] for span in spans)
    return body


def is_boilerplate(block: Block, form: Format) -> bool:
    """A fold that is never closed hides nothing, since it would swallow all that follows."""
    return any(fold.last_line is not None and form.boilerplate_folds.match(fold.summary) for fold in block.folds)


def _labels_and_prose(content: Sequence[Block], form: Format) -> tuple[list[Label], list[str]]:
    labels: list[Label] = []
    paragraphs: list[str] = []
    for block in content:
        if block.kind == "code":
            continue
        is_first = not paragraphs and block.kind != "hidden"
        kept = []
        for line in block.text.split("\n"):
            label = read_label(line, form, is_first)
            labels.append(label)
            kept.append(label.rest)
            is_first = is_first and not label.rest[:1].isalnum() and not plain(label.rest)
        if block.kind != "text":
            continue
        text = plain("\n".join(kept))
        if text and not form.boilerplate_lines.match(text):
            paragraphs.append(text)
    return labels, paragraphs


def _patch(diff: str) -> tuple[str, str]:
    """The removed lines and the added lines."""
    lines = [line for line in diff.split("\n") if not line.startswith(("--- ", "+++ "))]
    removed = "\n".join(line[1:] for line in lines if line.startswith("-"))
    added = "\n".join(line[1:] for line in lines if line.startswith("+"))
    return removed, added
