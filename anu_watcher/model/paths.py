"""Patterns for paths in a repository, and the kinds of file that a path shows."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from anu_watcher.model.errors import FieldError
from anu_watcher.model.text import nfc

_MOST_IN_A_GLOB = {"{": 3, ",": 20, "*": 12}
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|spec|e2e|testing|testdata|androidTest|[\w.]+[._-][Tt]ests?)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests\.(py|rs))$"
    r"|([._-](tests?|spec)|Tests?)\.\w+$|\.bats$"
)
_GENERATED = re.compile(r"(\.lock|[.-]lock\.(json|ya?ml)|\.lockfile|(^|/)go\.sum|shrinkwrap\.json|\.snap)$")


def repo_path(text: str, field: str) -> str:
    """The one spelling of a path or pattern that starts at the repository's root. Raises FieldError."""
    path = posixpath.normpath(nfc(text.strip()).lstrip("/"))
    if not text.strip() or "\0" in path or path.split("/")[0] == "..":
        raise FieldError(field, "should be a path inside the repository")
    has_range = re.search(r"\{[^}]*\.\.", path)
    if has_range or any(path.count(sign) > most for sign, most in _MOST_IN_A_GLOB.items()):
        raise FieldError(field, "is too intricate a glob: write it as several entries")
    return "**" if path == "." else path


def matching(patterns: Iterable[str], path: str) -> str | None:
    """A pattern that is this path, a folder above it, or a glob for it."""
    listed = tuple(patterns)
    return _matching(listed, path) if listed else None


@lru_cache(maxsize=1024)
def _matching(patterns: tuple[str, ...], path: str) -> str | None:
    literals, globs = _compile(patterns)
    path = nfc(path)
    above = path
    while above:
        if above in literals:
            return above
        above = above.rpartition("/")[0]
    return next((pattern for pattern, matches in globs.items() if matches(path)), None)


@lru_cache(maxsize=4096)
def _compile(patterns: tuple[str, ...]) -> tuple[frozenset[str], dict[str, Callable[[str], bool]]]:
    globs = {pattern: _glob(pattern) for pattern in patterns if re.search(r"[*?{]|\[\w-\w", pattern)}
    return frozenset(patterns), globs


def _glob(pattern: str) -> Callable[[str], bool]:
    from wcmatch import glob

    # Brackets are a class only around a range: `app/[id]/*.tsx` names a folder.
    escaped = re.sub(r"\[(?!\w-\w)", r"\\[", pattern)
    return glob.compile(escaped, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE).match


@lru_cache(maxsize=1024)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_prose(path: str) -> bool:
    name = posixpath.basename(path).lower()
    if name.startswith(("requirements", "constraints", "cmake")) and name.endswith(".txt"):
        return False
    if path.endswith(".txt") and "requirements" in path.split("/"):
        return False
    return name.endswith((".md", ".mdx", ".rst", ".adoc", ".txt"))


def is_generated(path: str) -> bool:
    """Whether this is a lock file or a test's snapshot, which a tool writes."""
    return bool(_GENERATED.search(path))
