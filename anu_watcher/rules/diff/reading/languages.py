"""Which language a file is in, and how that language is read."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal

_HASH = r"(?:^|(?<=\s))#(?![!\[]).*"
_SLASHES = r"(?<![:\\])//.*|(?<![^\s(,])/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*\*(?:[ /].*)?$"
_DOCSTRING = r'''^[ \t]*r?"""(?s:.*?)"""'''
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"


@dataclass(frozen=True)
class Language:
    name: str
    kind: Literal["program", "commands", "data", "markup"] = "commands"
    comment: str = _HASH  # a regular expression, for reading without a grammar
    grammar: tuple[str, str] | None = None  # tree-sitter's module and function


_SUFFIXES = {
    "py pyi": Language("python", "program", f"{_DOCSTRING}|{_HASH}", ("tree_sitter_python", "language")),
    "js jsx mjs cjs": Language("javascript", "program", _SLASHES, ("tree_sitter_javascript", "language")),
    "ts mts cts": Language("javascript", "program", _SLASHES, ("tree_sitter_typescript", "language_typescript")),
    "tsx": Language("javascript", "program", _SLASHES, ("tree_sitter_typescript", "language_tsx")),
    "vue svelte astro": Language("javascript", "program", f"{_SLASHES}|{_MARKUP}"),
    "go": Language("go", "program", _SLASHES, ("tree_sitter_go", "language")),
    "rs": Language("rust", "program", _SLASHES, ("tree_sitter_rust", "language")),
    "java": Language("java", "program", _SLASHES, ("tree_sitter_java", "language")),
    "rb rake gemspec": Language("ruby", "program", _HASH, ("tree_sitter_ruby", "language")),
    "sh bash": Language("shell", "commands", _HASH, ("tree_sitter_bash", "language")),
    "zsh ksh bats": Language("shell"),
    "cs": Language("csharp", "program", _SLASHES),
    "php": Language("php", "program", _SLASHES),
    "kt scala": Language("kotlin", "program", _SLASHES),
    "swift": Language("swift", "program", _SLASHES),
    "c h cc cpp hpp m dart gradle kts groovy sol": Language("braces", "program", _SLASHES),
    "tf tfvars hcl bicep": Language("infrastructure", "data", f"{_SLASHES}|{_HASH}"),
    "proto graphql gql prisma thrift": Language("schema", "data", f"{_SLASHES}|{_HASH}"),
    "sql": Language("sql", "commands", r"--.*|/\*(?s:.*?)(?:\*/|\Z)"),
    "lua": Language("lua", "program", r"--.*"),
    "json jsonc avsc": Language("json", "data", _SLASHES),
    "toml": Language("toml", "data"),
    "yaml yml": Language("yaml", "data"),
    "ini cfg conf properties env example service": Language("settings", "data", rf"{_HASH}|^\s*;.*"),
    "css scss less": Language("style", "markup", _SLASHES),
    "html htm svg": Language("page", "markup", _MARKUP),
    "xml xsd csproj props plist": Language("xml", "data", _MARKUP),
}
_BY_SUFFIX = {suffix: language for suffixes, language in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_NAME = {"Gemfile": "rb", "Rakefile": "rb"}
_INTERPRETERS = {"python": "py", "node": "js", "ruby": "rb", "bash": "sh", "dash": "sh", "sh": "sh", "zsh": "zsh"}
_SHEBANG = re.compile(rf"#!.{{0,80}}?\b({'|'.join(_INTERPRETERS)})(?![a-z])")
_TEMPLATE_TAG = re.compile(r"(?<!\$)\{\{-? ?[.\w$/]|\{%|<%")
_OTHER = Language("other")


def language_of(path: str, text: str) -> Language:
    """By the file's suffix, or else its name or its first line."""
    name = posixpath.basename(path)
    suffix = _BY_NAME.get(name) or posixpath.splitext(name)[1][1:].lower()
    if not suffix and (shebang := _SHEBANG.match(text)):
        suffix = _INTERPRETERS[shebang[1]]
    return _BY_SUFFIX.get(suffix, _OTHER)


def is_template(path: str, text: str) -> bool:
    """Whether the file is filled in before use, so that it need not parse as its suffix says."""
    return "template" in path.lower() and bool(_TEMPLATE_TAG.search(text))
