"""Reads JSON, TOML and YAML into one flat form: each value with the keys that lead to it."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from anu_watcher.rules.diff.reading.tokens import STRING

_MAX_DEPTH = 100
# Only libyaml is quick enough, and PyYAML can be built without it.
_YAML_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_JSON_COMMENT = re.compile(rf"({STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*[\]}}])")
_ALLOWS_COMMENTS = re.compile(r"\.jsonc$|[tj]sconfig[^/]*$|(?:^|/)(?:\.|deno\.|biome\.|turbo\.|devcontainer\.)")


class Unparsable(Exception):
    pass


class Entry(NamedTuple):
    keys: tuple[str, ...]  # a list adds no key
    value: str


def entries(language: str, path: str, text: str) -> list[Entry]:
    """Raises Unparsable. The language is one of `READERS`."""
    if language == "json" and _ALLOWS_COMMENTS.search(path):
        text = _TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text))
    try:
        return list(READERS[language](text)) if text.strip() else []
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Unparsable from error


def _flatten(value: object, keys: tuple[str, ...] = (), depth: int = 0) -> Iterator[Entry]:
    if depth > _MAX_DEPTH:
        raise Unparsable
    if isinstance(value, dict) and value:
        for key in sorted(value):
            yield from _flatten(value[key], (*keys, key), depth + 1)
    elif isinstance(value, list) and value:
        for item in value:
            yield from _flatten(item, keys, depth + 1)
    else:
        yield Entry(keys, str(value))


@dataclass
class _Collection:
    keys: tuple[str, ...]
    is_mapping: bool
    key: str | None = None  # the one whose value comes next


def _yaml(text: str) -> Iterator[Entry]:
    """From the parser's events, so that no tag is obeyed and no alias is expanded."""
    enclosing = [_Collection((), is_mapping=False)]
    for event in yaml.parse(text.encode(errors="backslashreplace"), _YAML_LOADER):
        if len(enclosing) > _MAX_DEPTH:
            raise Unparsable
        if isinstance(event, yaml.CollectionEndEvent):
            enclosing.pop()
        elif isinstance(event, yaml.NodeEvent):
            yield from _yaml_node(event, enclosing)


def _yaml_node(event: yaml.NodeEvent, enclosing: list[_Collection]) -> Iterator[Entry]:
    holder = enclosing[-1]
    value = event.value if isinstance(event, yaml.ScalarEvent) else f"*{event.anchor}"
    is_key = holder.is_mapping and holder.key is None
    keys = holder.keys if holder.key is None else (*holder.keys, holder.key)
    holder.key = value if is_key else None
    if isinstance(event, yaml.CollectionStartEvent):
        enclosing.append(_Collection(keys, isinstance(event, yaml.MappingStartEvent)))
    elif not is_key:
        yield Entry(keys, value)


READERS: dict[str, Callable[[str], Iterator[Entry]]] = {
    "json": lambda text: _flatten(json.loads(text)),
    "toml": lambda text: _flatten(tomllib.loads(text)),
    "yaml": _yaml,
}
