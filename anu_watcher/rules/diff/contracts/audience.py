"""Who can import a file? Its path and the nearest package manifest on the base tell."""

import posixpath
import re
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from anu_watcher.rules.diff.reading.file_diff import FileDiff, Version
from anu_watcher.rules.diff.reading.languages import language_of

_NOT_SHIPPED = re.compile(r"(?:^|/)(?:internal|scripts|examples?|benches|benchmarks?|docs?|\.\w+)/")
_PRIVATE_PYTHON = re.compile(r"(?:^|/)(?:_(?!_init__)|[^/]*-[^/]*$)")


class Base(Protocol):
    """The repository where the pull request leaves its base."""

    def text(self, path: str) -> str | None:
        """Empty if there is no such file, and None if it cannot be read."""

    def around(self, path: str) -> list[str]:
        """The paths in the file's folder and in each folder above it, the nearest first."""


class Audience(Enum):
    APPLICATION = auto()  # only this repository's own code
    COMMAND = auto()  # a Python application: its types are its own, but nothing hides its functions
    LIBRARY = auto()  # a manifest publishes it
    UNKNOWN = auto()  # so anyone may import it


def audience(diff: FileDiff, base: Base | None) -> Audience:
    if diff.language.name != "shell" and _is_plainly_internal(diff):
        return Audience.APPLICATION
    judge = _BY_MANIFEST.get(diff.language.name)
    return judge(diff.path, base) if judge and base else Audience.UNKNOWN


def _is_plainly_internal(diff: FileDiff) -> bool:
    if diff.language.name == "python":
        return bool(_PRIVATE_PYTHON.search(diff.path))
    if diff.language.name == "go" and re.search(r"^package main\b", diff.old.text or diff.new.text, re.MULTILINE):
        return True
    if diff.language.name == "rust" and re.search(r"(?:^|/)(?:main\.rs$|build\.rs$|bin/)", diff.path):
        return True
    return bool(_NOT_SHIPPED.search(diff.path))


def _nearest(base: Base, path: str, *endings: str) -> str | None:
    return next((each for each in base.around(path) if each.endswith(endings)), None)


def _node(path: str, base: Base) -> Audience:
    manifest = _nearest(base, path, "package.json")
    if not manifest:
        return Audience.UNKNOWN
    entries = Version(manifest, base.text(manifest) or "", language_of(manifest, "")).entries
    if not entries:
        return Audience.UNKNOWN
    fields = {keys[0]: value for keys, value in entries if keys}
    if fields.get("private") == "True" or not fields.keys() & {"main", "module", "exports", "types", "files"}:
        return Audience.APPLICATION
    # A command's package, or one with an export map, hides its inner modules.
    hides_modules = "bin" in fields or "exports" in fields
    stem = posixpath.basename(path).partition(".")[0]
    listed = [value for keys, value in entries if keys[:1] == ("exports",)]
    is_listed = any("*" in value or f"/{stem}." in value for value in listed)
    if hides_modules and not is_listed and not _is_reexported(path, stem, base):
        return Audience.APPLICATION
    return Audience.LIBRARY


def _is_reexported(path: str, stem: str, base: Base) -> bool:
    """Whether the outermost index file above this one is this one, or names it."""
    indexes = [each for each in base.around(path) if re.search(r"(?:^|/)index\.[cm]?[jt]sx?$", each)]
    if not indexes:
        return False
    return indexes[-1] == path or bool(
        re.search(rf"""/{re.escape(stem)}(?:\.\w+)?["']""", base.text(indexes[-1]) or "")
    )


def _rust(path: str, base: Base) -> Audience:
    manifest = _nearest(base, path, "Cargo.toml")
    if not manifest:
        return Audience.UNKNOWN
    is_command = any(each.endswith("src/main.rs") for each in base.around(path))
    is_unpublished = "publish = false" in (base.text(manifest) or "")
    return Audience.APPLICATION if is_command or is_unpublished else Audience.LIBRARY


def _ruby(path: str, base: Base) -> Audience:
    if _nearest(base, path, ".gemspec"):
        return Audience.LIBRARY
    return Audience.APPLICATION if _nearest(base, path, "config.ru") else Audience.UNKNOWN


def _go(path: str, base: Base) -> Audience:
    return Audience.LIBRARY if _nearest(base, path, "go.mod") else Audience.UNKNOWN


def _python(path: str, base: Base) -> Audience:
    manifest = _nearest(base, path, "pyproject.toml")
    if not manifest:
        return Audience.UNKNOWN
    text = base.text(manifest) or ""
    if "scripts]" in text:
        return Audience.COMMAND
    return Audience.LIBRARY if "[build-system]" in text else Audience.UNKNOWN


def _unless_it_says(application: str, *endings: str) -> Callable[[str, Base], Audience]:
    """For a manifest that makes a library unless it matches `application`."""

    def judge(path: str, base: Base) -> Audience:
        manifest = _nearest(base, path, *endings)
        if not manifest:
            return Audience.UNKNOWN
        return Audience.APPLICATION if re.search(application, base.text(manifest) or "") else Audience.LIBRARY

    return judge


_JVM = _unless_it_says(
    r"""android\.application|["']application["']|\bapplication \{|mainClass"""
    r"""|spring-boot-maven|springframework\.boot["']""",
    "build.gradle",
    "build.gradle.kts",
    "pom.xml",
)
_BY_MANIFEST = {
    "javascript": _node,
    "rust": _rust,
    "ruby": _ruby,
    "java": _JVM,
    "kotlin": _JVM,
    "csharp": _unless_it_says(r"<OutputType>\w*Exe|Sdk\.(?:Web|Worker)|<IsPackable>false", ".csproj"),
    "php": _unless_it_says(r'"type": ?"project"', "composer.json"),
    "go": _go,
    "python": _python,
}
