"""What a data file offers: its keys, unless they are a tool's business or a translation's."""

import re
from collections.abc import Iterator

from anu_watcher.rules.diff import dependencies
from anu_watcher.rules.diff.contracts.offers import Kind, Offer, Shape
from anu_watcher.rules.diff.reading.file_diff import Version

_NOT_OURS = re.compile(
    r"(?i)(?:^|/)(?:\.(?!env)|[tj]sconfig|biome|knip|renovate|codecov|mkdocs|ruff|mypy|pytest|tox|clippy|rustfmt|deny"
    r"|typos|lychee|turbo|gradle|docs?/|locales?/|i18n/|translations?/|messages/|fixtures/)"
)
_CONFIGURES = re.compile(
    r"(?i)config|setting|preference|default|schema|openapi|swagger|values\.|action\.ya?ml|\.env|hooks"
)
_LISTS_CHOICES = frozenset({"enum", "required"})
_ONLY_DESCRIBES = frozenset({"description", "title", "summary", "example", "examples", "$comment"})
_INSTALLED_AS = re.compile(r"(?:bin|exports|engines|project\.(?:scripts|entry-points|requires-python))\b")
_SUPPORTED_RUNTIME = re.compile(r"engines|project\.requires-python")
_SETTING_LINE = re.compile(r"[\w.-]+(?= ?[=:])")
_PREFERENCE = re.compile(r"""(?:android|app):key="([^"]+)""")


def offers(version: Version) -> Iterator[Offer]:
    if dependencies.is_manifest(version.path):
        yield from _package_offers(version)
    elif not _NOT_OURS.search(version.path):
        kind = Kind.SETTING if _CONFIGURES.search(version.path) else Kind.KEY
        for name in _keys(version):
            yield Offer(kind, name)


def _keys(version: Version) -> Iterator[str]:
    for keys, value in version.entries or ():
        if not keys:
            continue
        if keys[-1] in _LISTS_CHOICES:
            yield f"{value} in {'.'.join(keys)}"
        elif keys[-1] not in _ONLY_DESCRIBES and not keys[-1].startswith("_"):
            yield ".".join(keys)
    if version.language.name == "xml":
        yield from _PREFERENCE.findall(version.text)
    if version.language.name == "settings":
        lines = (line.strip() for line in version.text.split("\n"))
        yield from (key[0] for line in lines if (key := _SETTING_LINE.match(line)))


def _package_offers(version: Version) -> Iterator[Offer]:
    """A package's commands and entry points, and the runtimes that it supports."""
    for keys, value in version.entries or ():
        name = ".".join(keys)
        if _SUPPORTED_RUNTIME.match(name):
            yield Offer(Kind.SETTING, name, Shape(traits=value))
        elif _INSTALLED_AS.match(name):
            yield Offer(Kind.SETTING, name)
