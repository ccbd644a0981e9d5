"""Patterns for paths in a repository."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from anu_watcher.model.errors import FieldError
from anu_watcher.model.text import nfc


def repo_path(text: str, field: str) -> str:
    """The one spelling of a path or pattern that starts at the repository's root."""
    path = posixpath.normpath(nfc(text.strip()).lstrip("/"))
    if not text.strip() or "\0" in path or path.split("/")[0] == "..":
        raise FieldError(field, "should be a path inside the repository")
    if path.count("{") > 3 or path.count(",") > 20 or path.count("*") > 12 or re.search(r"\{[^}]*\.\.", path):
        raise FieldError(field, "is too intricate a glob: write it as several entries")
    return "**" if path == "." else path


def matching(patterns: Iterable[str], path: str) -> str | None:
    """The first pattern that is this path, a folder above it, or a glob for it."""
    path = nfc(path)
    for pattern in patterns:
        if path == pattern or path.startswith(pattern + "/") or _glob(pattern)(path):
            return pattern
    return None


@lru_cache(maxsize=8192)
def _glob(pattern: str) -> Callable[[str], bool]:
    if not re.search(r"[*?{]|\[\w-\w", pattern):
        return lambda path: False
    from wcmatch import glob

    # Brackets are a class only around a range: `app/[id]/*.tsx` names a folder.
    escaped = re.sub(r"\[(?!\w-\w)", r"\\[", pattern)
    return glob.compile(escaped, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE).match


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_prose(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return name.endswith((".md", ".mdx", ".rst", ".adoc", ".txt")) and not re.match(
        "requirements|constraints|cmake", name
    )


_TEST = re.compile(
    r"(^|/)(tests?|__tests__|spec|e2e)/|(^|/)(test_[^/]*|conftest\.py)$|([._-](test|spec)|Tests?)\.\w+$|\.bats$"
)
