"""Third-party packages: declared in a manifest, or imported."""

import re
import sys
from collections.abc import Iterable

_LISTS = re.compile(r"(?:^|/)(?:requirements[^/]*\.(?:txt|in)|requirements/[^/]+\.txt|go\.mod)$")
_MANIFESTS = re.compile(
    r"(?:^|/)(?:package\.json|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|Cargo\.toml|Gemfile|pom\.xml|build\.gradle(?:\.kts)?)$"
)
_DECLARES = re.compile(r"""gem |<artifactId>|\w*(?:[iI]mplementation|api|compileOnly)[ (]|["'][\w-]+[<>=~]=""")
_NODE_BUILTINS = re.compile(
    "assert|buffer|child_process|crypto|dns|events|fs|https?|net|os|path|process|readline|stream|timers|url|util|zlib"
)
_PYTHON_IMPORT = re.compile(r"^(?:from (\w+)[\w.]* import |import (\w+))", re.MULTILINE)
_SCRIPT_IMPORT = re.compile(r"""(?:\bfrom |\bimport[ (]|\brequire\()["']((?:@[\w-]+/)?\w[\w.-]*)["'/]""")
_GO_IMPORT = re.compile(r'^(?:import )?(?:[\w.]+ )?"([\w-]+\.[\w.-]+(?:/[\w.-]+){1,2})[^"\n]*"$', re.MULTILINE)


def is_manifest(path: str) -> bool:
    return bool(_LISTS.search(path) or _MANIFESTS.search(path))


def declared(path: str, lines: Iterable[str]) -> set[str]:
    """Without versions, since a bump is no new dependency. JSON and TOML manifests are judged by their keys."""
    if not is_manifest(path):
        return set()
    entries = (line[:200] for line in lines if _LISTS.search(path) or _DECLARES.match(line))
    return {re.split(r"""[ ,:"']*[<>=~!]+ ?\d|[ :]v?\d""", entry.removeprefix("require "))[0] for entry in entries}


def imported(path: str, code: str) -> set[str]:
    if path.endswith(".py"):
        return {"".join(names) for names in _PYTHON_IMPORT.findall(code)} - sys.stdlib_module_names
    if path.endswith(".go"):
        return set(_GO_IMPORT.findall(code))
    if re.search(r"\.(?:[cm]?[jt]sx?|vue|svelte)$", path):
        return {name for name in _SCRIPT_IMPORT.findall(code) if not _NODE_BUILTINS.fullmatch(name)}
    return set()
