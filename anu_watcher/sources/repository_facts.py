"""Asks a repository what it shows about the files that look like artifacts."""

from collections.abc import Collection, Iterable, Mapping
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from pathspec import GitIgnoreSpec

from anu_watcher.model.text import to_text
from anu_watcher.rules.hygiene.facts import RepositoryFacts, Suspicion
from anu_watcher.rules.hygiene.suspects import convicts
from anu_watcher.sources.commit_files import read_blobs
from anu_watcher.system.git import Git

_PATHS_PER_CALL = 500


def _question(git: Git, base: str, head: str, suspects: Mapping[str, Suspicion], artifacts: Collection[str]) -> object:
    return git.git_dir, base, head, frozenset(suspects.items()), frozenset(artifacts)


@cached(LRUCache(1024), key=_question, lock=Lock())
def repository_facts(
    git: Git, base: str, head: str, suspects: Mapping[str, Suspicion], artifacts: Collection[str]
) -> RepositoryFacts:
    """`artifacts` are the paths that are known to be ones. Like the suspects, they vouch for no other file."""
    root = _entries(git, base, ["."])
    homes = {suspicion.home for suspicion in suspects.values() if suspicion.home}
    ignore_files = {folder + ".gitignore" for path in suspects for folder in _folders_above(path)}
    entries = root | _entries(git, base, [path for path in homes | ignore_files if "/" in path])
    facts = RepositoryFacts(
        ignored=_ignored(git, suspects, {path: entries[path] for path in ignore_files if entries.get(path)}),
        base_folders=frozenset(path for path, blob in entries.items() if not blob),
        base_root_files=frozenset(path for path, blob in root.items() if blob),
    )
    # A search reads the whole head, so it is made only for those whom nothing else has cleared.
    accused = {path: each for path, each in suspects.items() if convicts(path, each, facts)}
    mentions = {each.mention for path, each in accused.items() if each.mention and path not in facts.ignored}
    return facts._replace(mentioned=_mentioned(git, head, mentions, {*accused, *artifacts}))


def _entries(git: Git, tree: str, paths: Iterable[str]) -> dict[str, str]:
    """Each of the paths that the tree has, with its blob's id, or "" for a folder."""
    wanted = sorted(paths)
    entries = {}
    for start in range(0, len(wanted), _PATHS_PER_CALL):
        listing = git.ask("ls-tree", "-z", "-t", "--full-tree", tree, "--", *wanted[start : start + _PATHS_PER_CALL])
        for line in to_text(listing.output).split("\0")[:-1]:
            description, _, path = line.partition("\t")
            _mode, kind, object_id = description.split()
            entries[path] = object_id if kind == "blob" else ""
    return entries


def _folders_above(path: str) -> list[str]:
    """From the root down, each with its last slash: "", "a/", "a/b/"."""
    return ["", *(path[: place + 1] for place, char in enumerate(path) if char == "/")]


def _ignored(git: Git, paths: Iterable[str], ignore_files: Mapping[str, str]) -> frozenset[str]:
    """By the committed rules alone. `git check-ignore` needs a checkout, and would heed its private rules too."""
    contents = read_blobs(git, ignore_files.values())
    rules = {path.removesuffix(".gitignore"): _parse(contents[blob]) for path, blob in ignore_files.items()}
    return frozenset(path for path in paths if _is_ignored(path, rules))


def _parse(ignore_file: bytes) -> GitIgnoreSpec:
    patterns: list[Any] = []
    for line in to_text(ignore_file).splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # git passes over a line that is no pattern
    return GitIgnoreSpec(patterns)


def _is_ignored(path: str, rules: Mapping[str, GitIgnoreSpec]) -> bool:
    """The nearest ignore file that speaks of the path decides."""
    for folder in reversed(_folders_above(path)):
        if folder in rules and (answer := rules[folder].check_file(path.removeprefix(folder)).include) is not None:
            return answer
    return False


def _mentioned(git: Git, head: str, texts: Collection[str], unheard: Collection[str]) -> frozenset[str]:
    """Those of the texts that some file holds, other than an ignore file or one of the `unheard`."""
    patterns = "".join(f"{text}\n" for text in sorted(texts) if text.isprintable())
    if not patterns:
        return frozenset()
    flags = ("-z", "-o", "-I", "-F", "-w", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
    fields = to_text(git.ask("grep", *flags, "-f", "-", head, "--", fine=(0, 1), stdin=patterns).output)
    found = set()
    # Each match is `HEAD:path NUL text LF`, and only the path can hold a line break.
    path, *rest = fields.split("\0")
    for field in rest:
        text, _, next_path = field.partition("\n")
        path = path.removeprefix(f"{head}:")
        if path not in unheard and not path.endswith("ignore"):
            found.add(text)
        path = next_path
    return frozenset(found)
