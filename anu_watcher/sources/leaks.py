"""Searches a pull request's commits for secrets."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache

from anu_watcher.model.change import Leak
from anu_watcher.model.text import to_bytes, to_text
from anu_watcher.rules import secrets
from anu_watcher.system.git import Git

_FLAGS = ("--reverse", "--format=%n%x01%H%n%w(0,1,1)%B", "-p", "-U0", "-M", "--no-prefix", "--full-index")


def leaks(git: Git, base: str, head: str) -> list[Leak]:
    """Each at its first appearance. Raises TooLarge when there is too much to search."""
    return _leaks(git, tuple(git.merge_bases(base, head)), head)


@lru_cache(maxsize=2048)
def _leaks(git: Git, bases: tuple[str, ...], head: str) -> list[Leak]:
    commits = (head, *(f"^{base}" for base in bases))
    if "\ndiff: warning: Skipping remerge-diff" in (log := git.ask("log", *_FLAGS, "--remerge-diff", *commits).text):
        log = git.ask("log", *_FLAGS, "-m", *commits).text  # git cannot redo an octopus merge
    found: dict[str, Leak] = {}
    for commit, path, added, removed in _patches(git, log):
        for value, kind in secrets.find(added).items():
            if value not in removed:
                found.setdefault(value, Leak(path, commit, kind, secrets.fingerprint(value), value))
    return list(found.values())


def _patches(git: Git, log: str) -> Iterator[tuple[str, str, str, str]]:
    for record in log.split("\n\x01")[1:]:
        header, *files = record.split("\ndiff --git ")
        commit, _, message = header.partition("\n")
        yield commit, "its message", message, ""
        for file in files:
            heading, _, hunks = file.partition("\n@@")
            if hunks:
                added, removed = ("\n".join(re.findall(rf"\n[{sign}]([^\n]*)", hunks)) for sign in "+-")
                yield commit, _unquoted(heading.rpartition("\n+++ ")[2].rstrip("\t")), added, removed
            # Git does not compare what is binary or very large, so that is searched whole.
            elif whole := re.search(r"\nindex \w+\.\.(0*[1-9a-f]\w*).*\nBinary files .* and (.*) differ", heading):
                yield commit, _unquoted(whole[2]), git.ask("cat-file", "blob", whole[1]).text, ""


def _unquoted(path: str) -> str:
    return to_text(codecs.escape_decode(to_bytes(path[1:-1]))[0]) if path.startswith('"') else path
