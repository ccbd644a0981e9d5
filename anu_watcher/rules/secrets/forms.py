"""The forms in which a secret value may be quoted."""

import base64
import html
import json
import re
from urllib.parse import quote, unquote

from cachetools.func import lru_cache

_SHORTEST = 6  # a shorter piece would be found in ordinary words


@lru_cache(maxsize=8192)
def forms(value: str) -> frozenset[str]:
    """The value as it is, decoded, encoded and escaped; the password of a `user:password`; each line of a key."""
    decoded = {value.strip("\"'"), unquote(value), html.unescape(value), from_base64(value)}
    passwords = {each.rpartition("@")[0].rpartition(":")[2] for each in decoded if "://" in each}
    passwords |= {each.partition(":")[2] for each in decoded if "://" not in each}
    plain = decoded | passwords
    written = {form for each in plain if len(each) >= _SHORTEST for form in _encodings(each)}
    key_lines = {line for each in decoded if "PRIVATE KEY" in each for line in re.findall(r"[\w+/=]{16,}", each)}
    return frozenset({value} | written | key_lines)


def from_base64(value: str) -> str:
    """The text that the value encodes, or "" if it encodes none."""
    try:
        text = base64.b64decode(value + "=" * (-len(value) % 4), validate=True).decode()
    except ValueError:
        return ""
    return text.strip() if "".join(text.split()).isprintable() else ""


def _encodings(text: str) -> set[str]:
    data = text.encode(errors="replace")
    return {text, quote(data, safe=""), html.escape(text), json.dumps(text)[1:-1], *_in_base64(data)}


def _in_base64(data: bytes) -> set[str]:
    """Encoded alone, and within a longer text, where it can start at any of three places in a group."""
    spellings = {base64.b64encode(data).decode()}
    for start in range(3):
        whole_groups = data[start : len(data) - (len(data) - start) % 3]
        spellings.add(base64.b64encode(whole_groups).decode())
    return {spelling for spelling in spellings if len(spelling) >= 8}
