"""The shell commands that stage a cleanup. They lose nothing, and a later `git add -A` does not undo them."""

import re
from collections.abc import Collection, Iterator, Sequence

from anu_watcher.model.change import Change
from anu_watcher.model.text import shell_word
from anu_watcher.rules.hygiene.names import agent_file_pattern
from anu_watcher.rules.hygiene.suspects import GITLINK

_PATHS_PER_COMMAND = 50
# Whoever can commit can write here, whichever account runs the watcher, and it outlives the worktree.
_GIT_FOLDER = "$(git rev-parse --git-common-dir)"


def cleanup_commands(changes: Collection[Change], fork_point: str) -> list[str]:
    """To be run in order, at the top of the worktree."""
    in_use = [change.path for change in changes if _is_in_use(change)]
    added = [change.path for change in changes if change.added and not _is_in_use(change)]
    changed = [change.path for change in changes if not change.added and not change.deleted]
    deleted = [change.path for change in changes if change.deleted]
    restore = f"git restore --source={fork_point} --staged --worktree"
    commands = []
    for paths in _batches(in_use):
        commands += [_exclude(paths), _git("git rm --cached", paths)]
    for paths in _batches(added):
        commands += [_move_away(paths), _git("git rm --cached", paths)]
    for paths in _batches(changed):
        commands += [_move_away(paths), _git(restore, paths)]
    for paths in _batches(deleted):
        commands.append(_git(restore, paths))
    return commands


def _is_in_use(change: Change) -> bool:
    """Whether a tool needs the new file where it is. An ignore rule cannot spell a name with a line break."""
    if not change.added or not change.path.isprintable():
        return False
    is_dependency = "node_modules" in change.path.split("/")
    return is_dependency or change.new_mode == GITLINK or bool(agent_file_pattern(change.path))


def _batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(paths), _PATHS_PER_COMMAND):
        yield paths[start : start + _PATHS_PER_COMMAND]


def _exclude(paths: Sequence[str]) -> str:
    rules = " ".join(shell_word("/" + re.sub(r"[*?\[\\ ]", r"\\\g<0>", path)) for path in paths)
    return f'mkdir -p "{_GIT_FOLDER}/info" && printf \'\\n%s\\n\' {rules} >> "{_GIT_FOLDER}/info/exclude"'


def _move_away(paths: Sequence[str]) -> str:
    """Each run gets a folder of its own, so a second one overwrites nothing. A file that is gone stops no other."""
    files = " ".join(shell_word(f"./{path}") for path in paths)
    return (
        f'kept=$(mktemp -u "{_GIT_FOLDER}/kept-XXXXXX") && for file in {files}; '
        'do mkdir -p "$kept/${file%/*}" && mv "$file" "$kept/$file"; done; echo "Kept in $kept"'
    )


def _git(command: str, paths: Sequence[str]) -> str:
    return f"{command} -- {' '.join(map(_pathspec, paths))}"


def _pathspec(path: str) -> str:
    """To git a path is a pattern, even after `--`."""
    if re.search(r"^:|[*?\[\\]", path):
        return shell_word(f":(literal){path}")
    return shell_word(path)
