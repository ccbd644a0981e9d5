"""Findings that a bot could not post inline, and notices that only look like reviews."""

import re
from collections.abc import Iterator

from anu_watcher.model.text import excerpt

_GEMINI_HEADING = re.compile(r"^### `?([^\n]{1,300}?)`? \((\d{1,9})(?:-(\d{1,9}))?\)[ \t]*$", re.M)
_CODERABBIT_PART = re.compile(r"<summary>([^<\n]{1,300}) \(\d+\)</summary>|^`(\d{1,9})(?:-(\d{1,9}))?`: ", re.M)
_ALERT = re.compile(r"\s*(?:<!--[^\n]*-->\s*)*> ?\[!(?:WARNING|NOTE|CAUTION|IMPORTANT)\]")
_REFUSAL = re.compile(
    r"quota|(rate|usage) limit|unable to (generate a )?review|(wasn't|not) able to review|review (was )?skipped", re.I
)


def embedded_findings(body: str) -> Iterator[tuple[str, tuple[int, int], str]]:
    """Each finding's path, lines and text."""
    body = body.replace("\r\n", "\n")
    for heading, text in _sections(_GEMINI_HEADING, body):
        yield heading[1], _lines(heading), text.partition("\n</details>")[0] if "<details>" not in text else text
    if "Outside diff range" in body:
        path = ""
        for part, text in _sections(_CODERABBIT_PART, re.sub(r"(?m)^> ?", "", body.partition("Outside diff range")[2])):
            if part[1] and " comments" in part[1]:
                break  # nitpicks and duplicates, which the bot does not count as actionable
            path = part[1] or path
            if part[2] and path:
                yield path, _lines(part), text


def notice(body: str) -> str | None:
    """What a bot said in place of a review."""
    if "## Code Review" in body or "Actionable comments posted" in body or next(embedded_findings(body), None):
        return None
    if _ALERT.match(body) or (len(body) < 400 and _REFUSAL.search(body)):
        return excerpt(re.sub(r"(?m)^> ?|<!--[^\n]*-->", "", body), 300)
    return None


def _sections(heading: re.Pattern[str], body: str) -> Iterator[tuple[re.Match[str], str]]:
    found = list(heading.finditer(body))
    for match, end in zip(found, [*(match.start() for match in found[1:]), len(body)], strict=False):
        yield match, body[match.end() : end].strip()


def _lines(match: re.Match[str]) -> tuple[int, int]:
    return int(match[2]), int(match[3] or match[2])
