"""Hides secret values in what the watcher writes."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from anu_watcher.rules.secrets.finding import find
from anu_watcher.rules.secrets.forms import forms

MASK = "[secret]"
_GAP = "\n" * 8  # wider than any pattern reaches, so one string's end does not give a meaning to the next


def mask(text: str, known: Collection[str] = ()) -> str:
    """Hides each secret that the text gives away, and each `known` value, in any form in which it may be quoted."""
    return _hide(text, _to_hide(text, known))


def mask_all(value: Any, known: Collection[str] = ()) -> Any:
    """Masks every string in a JSON value, with one scan. What one string gives away is hidden in all."""
    hidden = _to_hide(_GAP.join(_strings(value)), known)
    return _hide_all(value, hidden) if hidden else value


def _to_hide(text: str, known: Collection[str]) -> list[str]:
    """Longest first, so that no value is broken up by the masking of a part of it."""
    present = {form for value in {*find(text), *known} for form in forms(value) if form and form in text}
    return sorted(present, key=lambda form: (-len(form), form))


def _hide(text: str, hidden: Sequence[str]) -> str:
    for form in hidden:
        text = text.replace(form, MASK)
    return text


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _strings(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)


def _hide_all(value: Any, hidden: Sequence[str]) -> Any:
    if isinstance(value, str):
        return _hide(value, hidden)
    if isinstance(value, dict):
        return {_hide_all(key, hidden): _hide_all(item, hidden) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_hide_all(item, hidden) for item in value]
    return value
