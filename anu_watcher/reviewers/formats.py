"""How each bot marks severity, and which parts of its comments are boilerplate."""

import re
from dataclasses import dataclass

from anu_watcher.model.finding import Reading
from anu_watcher.reviewers.markdown import blocks

_SEVERITIES = {
    **dict.fromkeys(("critical", "blocker", "p0"), "critical"),
    **dict.fromkeys(("high", "major", "p1"), "high"),
    **dict.fromkeys(("medium", "minor", "p2"), "medium"),
    **dict.fromkeys(("low", "trivial", "nitpick", "nit", "p3"), "low"),
}
_RANK = ("critical", "high", "medium", "low")
_NOTHING = re.compile("(?!)")


@dataclass(frozen=True)
class Format:
    severity: re.Pattern[str] = _NOTHING
    always_rates: bool = False
    security: re.Pattern[str] = _NOTHING
    boilerplate_folds: re.Pattern[str] = _NOTHING  # by their summary
    boilerplate_lines: re.Pattern[str] = _NOTHING


FORMATS = {
    "gemini": Format(
        severity=re.compile(
            r"!\[(?:security-)?(critical|high|medium|low)\]|codereviewagent/(critical|high|medium|low)", re.I
        ),
        always_rates=True,
        security=re.compile(r"!\[security|codereviewagent/security", re.I),
        boilerplate_folds=re.compile(r"references|rules|style guide|참고|참조|参照|参考", re.I),
    ),
    "coderabbit": Format(
        severity=re.compile(r"_[🔴🟠🟡🔵] ?(Critical|Major|Minor|Trivial)_"),
        security=re.compile(r"\A[^\n]{0,200}?_\W{0,4}Security"),
        boilerplate_folds=re.compile(r"🤖|🧩|🧰|🪛|🏁|prompt for|analysis chain|tools|learnings|committable", re.I),
        boilerplate_lines=re.compile(r"_\W{1,4}\w[^_]{0,60}_( \||$)|✅|As per coding guidelines|Based on learnings"),
    ),
    "codex": Format(
        severity=re.compile(r"!\[(P[0-3]) Badge\]|\A\W{0,4}\[(P[0-3])\]"),
        always_rates=True,
        boilerplate_lines=re.compile(r"Useful\? React"),
    ),
    "cursor": Format(
        severity=re.compile(r"(?:\*\*|<!-- ?|^)(Critical|High|Medium|Low) Severity", re.M),
        always_rates=True,
        boilerplate_folds=re.compile("additional locations", re.I),
        boilerplate_lines=re.compile(r"(Reviewed by|Triggered by|Fix in (Cursor|Web))"),
    ),
    "copilot": Format(severity=re.compile(r"\A\[(nitpick)\]")),
    "plain": Format(),
}


def format_of(body: str) -> str:
    """For a comment whose author is not given. Without any badge it is Gemini's, which then needs a severity."""
    return next((name for name, form in FORMATS.items() if form.severity.search(body)), "gemini")


def read(body: str, format_name: str, stated_severity: str | None = None) -> Reading:
    """Of a stated severity and a badge, the worse counts."""
    form = FORMATS[format_name]
    stated = (stated_severity or "").strip().lower()
    words = ["".join(filter(None, match.groups())).lower() for match in form.severity.finditer(body)]
    rated = [_SEVERITIES[word] for word in words] + ([_SEVERITIES.get(stated, stated)] if stated else [])
    prose, suggestions, patches, code = [], [], [], []
    for text, language, fold in blocks(body):
        if language == "suggestion":
            suggestions.append(text)
        elif fold is not None and form.boilerplate_folds.search(fold):
            continue
        elif language == "diff":
            lines = [line for line in text.split("\n") if not line.startswith(("--- ", "+++ "))]
            removed, added = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
            patches.append((removed, added))
        elif language is not None:
            code.append(text)
        elif not form.boilerplate_lines.match(text):
            prose.append(text)
    return Reading(
        severity=min(rated, key=lambda word: _RANK.index(word) if word in _RANK else -1, default=None),
        needs_severity=form.always_rates,
        security=bool(form.security.search(body)),
        prose="\n".join(prose),
        suggestions=tuple(suggestions),
        patches=tuple(patches),
        code=tuple(code),
    )
