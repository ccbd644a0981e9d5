"""Outside text stays text, in a terminal, a shell command or a JSON file."""

import json
import re
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

_DIGITS = re.compile("([0-9]+)")


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def printable(text: str) -> str:
    """Escapes whatever could move a cursor, start a line or fail to encode."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    return ascii(character)[1:-1]


def shell_word(text: str) -> str:
    """Quotes for any POSIX shell, spelling control characters and stray bytes in octal so that they survive a paste."""
    if text.isprintable():
        return shlex.quote(text)
    body = text.rstrip("\n")  # $(...) would drop these
    octal = re.sub(rb"[^0-9A-Za-z]", lambda found: b"\\%03o" % found[0][0], to_bytes(body)).decode()
    word = f"\"$(printf '{octal}')\""
    if last_newlines := text.removeprefix(body):
        word += shlex.quote(last_newlines)
    return word


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]{1,2000}@", "", text)


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def to_json(value: object, indent: int | None = None) -> str:
    """Keeps Hangul readable; a path that is not UTF-8, and C1 controls, come out as JSON escapes."""
    return escape_controls(json.dumps(value, ensure_ascii=False, indent=indent))


def escape_controls(text: str) -> str:
    """Escapes, in JSON text, the characters that JSON allows but a terminal or an encoder would stumble over."""
    if text.isascii():
        return text.replace("\x7f", "\\u007f")
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def digest(*values: object) -> str:
    """A short fingerprint. Stored state holds these, so the same values must always give the same one."""
    from hashlib import sha256

    return sha256(ascii(values).encode()).hexdigest()[:16]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def count(number: float, noun: str) -> str:
    """As in "1 minute", "1.5 minutes" and "2 pushes"."""
    if number != 1:
        noun = _plural(noun)
    return f"{number:.12g} {noun}"


def _plural(noun: str) -> str:
    if noun.endswith(("s", "x", "sh", "ch")):
        return noun + "es"
    if re.search("[^aeiou]y$", noun):
        return noun.removesuffix("y") + "ies"
    return noun + "s"


def some_of(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    shown = ", ".join(names[:most])
    if len(names) > most:
        shown += f" and {len(names) - most} more"
    return shown


def excerpt(text: str, length: int = 160) -> str:
    """The text on one line, cut to a length."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    return line[: length - 1] + "…"


def natural_order(text: str) -> list[str | int]:
    """Sorts task-9+2 before task-9+10."""
    parts: list[str | int] = list(_DIGITS.split(text))
    parts[1::2] = map(int, parts[1::2])
    return parts


def log_line(entry: Mapping[str, object]) -> str:
    """An entry of the log, for a person to read."""
    leading = ("time", "level", "task", "event", "message")
    left_out = ("rule", "head", "id")
    words = [str(entry[key]) for key in leading if entry.get(key)]
    for key, value in entry.items():
        if value is not None and key not in leading and key not in left_out:
            words.append(f"{key}={value}")
    return printable("  ".join(words))
