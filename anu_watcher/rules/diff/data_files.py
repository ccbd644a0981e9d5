"""The outline of a JSON, TOML or YAML file: its keys."""

import json
import re
import tomllib
from collections.abc import Callable

import yaml

from anu_watcher.rules.diff.outline import Outline, Unparsable

_MAX_VALUES = 500_000  # YAML aliases can make a small file endless

LOADERS: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "toml": tomllib.loads,
    # BaseLoader builds nothing but strings, lists and mappings, whatever the tags ask for.
    **dict.fromkeys(("yaml", "yml"), lambda text: list(yaml.load_all(text, yaml.BaseLoader))),
}


def outline(language: str, text: str) -> Outline:
    found = Outline()
    try:
        pending = [("", LOADERS[language](text.removeprefix("\ufeff")))] if text.strip() else []
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Unparsable from error
    for prefix, value in pending:
        if len(pending) > _MAX_VALUES:
            raise Unparsable
        if isinstance(value, dict):
            children = [(f"{prefix}.{key}".lstrip("."), item) for key, item in value.items()]
            found.fixed.update((f"key {key}", "") for key, _ in children)
            pending += children
        elif isinstance(value, list):
            pending += ((prefix, item) for item in value)
            names = sorted(re.split(r"[^\w.:@/-]", item)[0] for item in value if isinstance(item, str))
            if re.search("dependenc|requires|scopes|permissions|required$|enum$", prefix):
                found.fixed.update((f"{name} in {prefix}", "") for name in names)
    return found
