"""Third-party packages: declared in a manifest, or imported."""

import re
from collections.abc import Iterator

from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff import standard_library
from anu_watcher.rules.diff.reading.file_diff import FileDiff, Version
from anu_watcher.rules.diff.reading.statements import walk

_PINNED_STRING = r"""["']([A-Za-z][\w.\[\],-]*) ?[<>=~]="""
_GRADLE_LINE = (
    r"""^\w*(?:[iI]mplementation|api|[cC]ompile|Only|kapt|ksp)[ (]+(?:platform\()?["']?([\w.-]+(?::[\w.-]+)?)"""
)
# Each manifest, and how a statement in it names a package where the file is not read as data.
_MANIFESTS = {
    r"requirements[^/]*\.(?:txt|in)|requirements/[^/]+\.txt": r"^(?:-e )?([A-Za-z][\w.\[\],:/+-]*)",
    r"go\.mod": r"^(?:require )?([\w.-]+\.\w+/\S+) v\d",
    r"Gemfile|[^/]+\.gemspec": r"""(?:^gem|\.add_\w*dependency)[ (]+["']([\w.-]+)""",
    r"pom\.xml": r"<artifactId>([\w.-]+)",
    r"[^/]+\.(?:csproj|props)": r"""<Package(?:Reference|Version) Include="([\w.-]+)""",
    r"build\.gradle(?:\.kts)?": _GRADLE_LINE,
    r"setup\.(?:py|cfg)|pyproject\.toml|Pipfile": _PINNED_STRING,
    r"package\.json|composer\.json": r'^"([@\w./-]+)": "[~^]\d',
    r"Cargo\.toml|pubspec\.yaml|[\w.]*versions\.toml": r"^([\w-]+) = \{ ?version",
}
_LISTS_PACKAGES = re.compile(r"(?i)dependenc|^requires?(?:-dev)?$|packages$|^libraries$")
_REQUIREMENT = re.compile(r"[\w.-]+(?:\[[^\]]*\])?")
_PYTHON_IMPORT = re.compile(r"^(?:from (\w+)[\w.]* import |import (\w+))", re.MULTILINE)
_SCRIPT_IMPORT = re.compile(r"""(?:\bfrom |\bimport[ (]|\brequire\()["']((?:@[\w-]+/)?\w[\w.-]*)["'/]""")
_GO_IMPORT = re.compile(r'"([\w-]+\.[\w.-]+(?:/[\w.-]+){1,2})[^"\n]*"')
_ANY_MANIFEST = re.compile(rf"(?:^|/)(?:{'|'.join(_MANIFESTS)})$")


def is_manifest(path: str) -> bool:
    return bool(_ANY_MANIFEST.search(path))


def newly_declared(diff: FileDiff) -> Iterator[Reason]:
    """Versions are left out, since a bump is no new dependency."""
    if not is_manifest(diff.path) or (diff.is_fragment and not diff.old.text):
        return
    for name in sorted(_declared(diff.new) - _declared(diff.old)):
        detail = f"a new dependency in {diff.path}: {excerpt(name)}"
        yield Reason(Code.SCOPE, detail, diff.path, Concern.NEW_DEPENDENCY)


def newly_imported(diff: FileDiff) -> dict[str, Reason]:
    """The packages that the file starts to import. Each is an objection unless the repository already has it."""
    added = {name for hunk in diff.hunks for each in hunk.added for name in imported(diff.language.name, each.code)}
    removed = {name for hunk in diff.hunks for each in hunk.removed for name in imported(diff.language.name, each.code)}
    return {
        name: Reason(Code.SCOPE, f"a new dependency: {diff.path} imports {name}", diff.path, Concern.NEW_DEPENDENCY)
        for name in sorted(added - removed)
    }


def imported(language: str, code: str) -> set[str]:
    """The packages outside the standard library that a statement imports."""
    if language == "python":
        return {"".join(names) for names in _PYTHON_IMPORT.findall(code)} - standard_library.PYTHON
    if language == "go" and re.match(r'import\b|(?:[\w.]+ )?"[^"]+"$', code):
        return set(_GO_IMPORT.findall(code))
    if language == "javascript":
        return set(_SCRIPT_IMPORT.findall(code)) - standard_library.NODE
    return set()


def _declared(manifest: Version) -> set[str]:
    if manifest.entries is not None:
        names = (_package_in(keys, value) for keys, value in manifest.entries)
        return {name.lower() for name in names if name}
    pattern = next(line for name, line in _MANIFESTS.items() if re.search(rf"(?:^|/)(?:{name})$", manifest.path))
    return {name.lower() for statement in walk(manifest.statements) for name in re.findall(pattern, statement.text)}


def _package_in(keys: tuple[str, ...], value: str) -> str | None:
    """A package is either a key under the list's heading, or in Python's lists the start of a value."""
    heading = next((index for index, key in enumerate(keys) if _LISTS_PACKAGES.search(key)), None)
    if heading is None:
        return None
    is_group = keys[heading] in ("optional-dependencies", "dependency-groups")
    if heading + 1 < len(keys) and not is_group:
        return keys[heading + 1]
    requirement = _REQUIREMENT.match(value)
    return requirement[0] if requirement else None
