"""Finds the secret values in a text."""

from collections.abc import Iterator
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import cached

from anu_watcher.model.text import digest, printable
from anu_watcher.rules.secrets import patterns
from anu_watcher.rules.secrets.stand_ins import is_stand_in

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = Lock()


@cached({})
def _load() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()


def scanner() -> "Scanner":
    """The one scanner. The first call takes about half a second."""
    with _loading:
        return _load()


def find(text: str, path: str = "") -> dict[str, str]:
    """Each secret value in the text, with its kind. Pass the `path` of a file, since some formats are known by it."""
    found = {}
    for reading in _readings(text):
        for value, kind in _candidates(reading.encode(errors="replace"), path):
            if not is_stand_in(value, kind, path):
                found[value] = kind
    return found


def fingerprint(value: str) -> str:
    """Short on purpose: it tells two secrets apart, but cannot confirm a guess at one."""
    return digest(value)[:6]


def _readings(text: str) -> list[str]:
    """NULs separate the strings of a binary, but pad each letter of UTF-16, so a text with any is read both ways."""
    if "\0" in text:
        return [text.replace("\0", " "), text.replace("\0", "")]
    return [text] if text else []


def _candidates(data: bytes, path: str) -> Iterator[tuple[str, str]]:
    yield from patterns.assigned_values(data)
    yield from patterns.aws_key_ids(data)
    yield from patterns.kubernetes_entries(data)
    yield from _scanner_hits(data, path)


def _scanner_hits(data: bytes, path: str) -> Iterator[tuple[str, str]]:
    from kingfisher_sdk import ScanInput

    # A name wakes a few rules, but some names, such as package-lock.json, silence all. So it is scanned both ways.
    hits = scanner().scan(data)
    if path:
        hits += scanner().scan_input(ScanInput(path=printable(path), data=data))
    for hit in hits:
        if not hit.visible:
            continue
        kind = hit.rule_id.rpartition(".")[2]
        if kind == "kubernetes-secret-yaml":  # its hit is a whole `key: value`
            yield from patterns.data_entries(hit.secret.encode())
        elif kind == "hashicorp-tf-password":
            yield hit.secret.strip('"'), kind
        else:
            yield hit.secret, kind
