"""A marker's evidence in a few lines, for a terminal or a phone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from anu_watcher.model.text import excerpt

_MARKUP = re.compile(r"!\[[^\]]{0,40}\]\([^)]{0,300}\)|<!--.{0,1000}?-->|</?[a-z]+\b[^<>`]{0,500}>|\*\*", re.DOTALL)
_QUOTED = 300


def evidence_lines(marker: Mapping[str, Any], most_reasons: int) -> Iterator[str]:
    """The finding's own words, the reasons, the size of a push, and what would have spared the question."""
    details = marker["details"]
    disputed = details.get("disputed") or {"details": {}}
    for finding in (details, disputed["details"], *details.get("findings", [])[:most_reasons]):
        if quoted := finding.get("quoted_reviewer_text"):
            yield f"> {excerpt(_MARKUP.sub('', quoted[:4000]), _QUOTED)}"
    for reply in details.get("replies", [])[-2:]:
        yield f"> {reply['author']}: {excerpt(reply['text'], _QUOTED)}"
    reasons = marker["reasons"]
    for reason in reasons[:most_reasons]:
        yield f"{reason['code']}: {excerpt(reason['detail'], 700)}"
    if len(reasons) > most_reasons:
        yield f"… and {len(reasons) - most_reasons} more"
    if details.get("diffstat"):
        yield f"It changes {details['diffstat']}."
    if details.get("spared_by"):
        yield f"You would be spared this question by {details['spared_by']}."


def links(marker: Mapping[str, Any]) -> list[str]:
    details = marker["details"]
    threads = (*details.get("findings", ()), *details.get("threads", ()))
    found = [details.get("url"), details.get("compare_url"), *(thread["url"] for thread in threads[:3])]
    return list(filter(None, found))
