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
    """A pattern that is this path, a folder above it, or a glob for it."""
    literals, globs = _compile(tuple(patterns))
    if not literals:
        return None
    path = above = nfc(path)
    while above and above not in literals:
        above = above.rpartition("/")[0]
    return above or next((pattern for pattern, matches in globs.items() if matches(path)), None)


@lru_cache(maxsize=4096)
def _compile(patterns: tuple[str, ...]) -> tuple[frozenset[str], dict[str, Callable[[str], bool]]]:
    return frozenset(patterns), {each: _glob(each) for each in patterns if re.search(r"[*?{]|\[\w-\w", each)}


def _glob(pattern: str) -> Callable[[str], bool]:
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
