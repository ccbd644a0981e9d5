"""Secret values: finding them, and masking them. Nothing is verified online, and no comment silences a hit."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from anu_watcher.model.text import digest

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"
_loading = Lock()

# The scanner knows vendors' formats. These are the two shapes that it leaves out.
_AWS_KEY_ID = re.compile(r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])")
_ASSIGNED = re.compile(
    r"""(?:password|passwd|secret|token|api_?key|secret_?key|access_?key)["']?\s{0,3}(?::=|=|:)\s{0,3}"""
    r"""(?:(["'])([^\s"'$<>{}%()\[\]\\]{8,200})\1|([\w+/=!@#-]{16,200})[ \t]*$)""",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|test|mock|change|your|xxx|\*\*\*|\.\.\.|redacted|placeholder|12345", re.I
)


@cache
def _load() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()


def scanner() -> "Scanner":
    with _loading:
        return _load()


def find(text: str) -> dict[str, str]:
    """Each secret value in the text, with its kind."""
    return dict(_candidates(text)) if text else {}


def _candidates(text: str) -> Iterator[tuple[str, str]]:
    lower = text.lower()
    for match in _ASSIGNED.finditer(text) if any(word in lower for word in ("pass", "secret", "token", "key")) else ():
        value = match[2] or match[3]
        # A name such as `oauth2_token` has digits too, but only at the end of a word.
        is_name = re.fullmatch(r"([A-Za-z]{2,}\d{0,3}([-_./:]|$))+", value) and (match[3] or not value.isalnum())
        if re.search(r"\d", value) and re.search("[A-Za-z]", value) and not is_name and not _PLACEHOLDER.search(value):
            yield value, "password or key"
    yield from ((key, "AWS access key id") for key in _AWS_KEY_ID.findall(text) if "EXAMPLE" not in key)
    # A NUL would make the scanner take the text for a binary or for UTF-16.
    for hit in scanner().scan(text.replace("\0", " ").encode(errors="replace")):
        if hit.visible:
            yield hit.secret, hit.rule_id.rpartition(".")[2]


def fingerprint(value: str) -> str:
    """Short on purpose: it tells two secrets apart, but cannot confirm a guess at one."""
    return digest(value)[:6]


def mask(text: str, known: Collection[str] = ()) -> str:
    """Hides each secret that the text gives away, and each `known` value wherever it stands."""
    for value in sorted({*find(text), *known}, key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def mask_all(value: Any, known: Collection[str] = ()) -> Any:
    """Masks every string in a JSON value."""
    if isinstance(value, str):
        return mask(value, known)
    if isinstance(value, dict):
        return {mask(key, known): mask_all(item, known) for key, item in value.items()}
    return [mask_all(item, known) for item in value] if isinstance(value, list | tuple) else value
