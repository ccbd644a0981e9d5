"""Outside text stays text, in a terminal, a shell command or a JSON file."""

import json
import re
import shlex
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def printable(text: str) -> str:
    """Escapes whatever could move a cursor, start a line or fail to encode."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shell_word(text: str) -> str:
    """Quotes for any POSIX shell, spelling control characters and stray bytes in octal so that they survive a paste."""
    if text.isprintable():
        return shlex.quote(text)
    body = text.rstrip("\n")  # $(...) would drop these
    octal = "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\{b:03o}" for b in to_bytes(body))
    return f"\"$(printf '{octal}')\"" + (shlex.quote(text[len(body) :]) if body != text else "")


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]{1,2000}@", "", text)


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def to_json(value: object, indent: int | None = None) -> str:
    """Keeps Hangul readable; a path that is not UTF-8, and C1 controls, come out as JSON escapes."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def digest(*values: object) -> str:
    from hashlib import sha256

    return sha256(ascii(values).encode()).hexdigest()[:16]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith(("x", "sh")) else "s")


def excerpt(text: str, length: int = 160) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def natural_order(text: str) -> list[str | int]:
    """Sorts task-9+2 before task-9+10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))]


def log_line(entry: Mapping[str, object]) -> str:
    rest = {key: value for key, value in entry.items() if value is not None and key not in ("rule", "head", "id")}
    lead = [str(rest.pop(key, "")) for key in ("time", "level", "task", "event", "message")]
    return printable("  ".join([*filter(None, lead), *(f"{key}={value}" for key, value in rest.items())]))
