"""A request that reaches other files is still a micro-fix when the task may touch them all."""

import posixpath
from collections.abc import Iterator

from anu_watcher.model.paths import is_test
from anu_watcher.model.scope import Scope
from anu_watcher.rules.cues import file_names
from anu_watcher.rules.cues.comment import Comment
from anu_watcher.rules.diff.judge import Judge

_ASKS_FOR_TESTS = "strong tests_elsewhere"
_EVERYTHING = "**"


def are_expected(comment: Comment, scope: Scope, judge: Judge) -> bool:
    """Whether every other file that the comment names is expected. If it names none, whether it can only mean such."""
    prose = "\n".join(sentence.text for sentence in comment.sentences)
    if names := file_names.other_files(prose, comment.path):
        return all(_is_allowed(name, comment.path, scope, judge) for name in names)
    if any(_ASKS_FOR_TESTS in sentence.hints for sentence in comment.sentences) and _expects_tests(scope):
        return True
    return _EVERYTHING in scope.expected


def _expects_tests(scope: Scope) -> bool:
    return any(is_test(pattern) or is_test(f"{pattern}/") for pattern in scope.expected)


def _is_allowed(name: str, own_path: str, scope: Scope, judge: Judge) -> bool:
    return any(not any(judge.path_reasons(path, scope)) for path in _meanings(name, own_path, scope))


def _meanings(name: str, own_path: str, scope: Scope) -> Iterator[str]:
    """The paths that a reviewer may mean by a name, which often leaves out some folders."""
    name = posixpath.normpath(name)
    yield name
    yield from (pattern for pattern in scope.expected if pattern.endswith(f"/{name}"))
    if "/" in name:
        return
    if is_test(name):
        folders = (pattern.removesuffix("/**") for pattern in scope.expected)
        yield from (f"{folder}/{name}" for folder in folders if is_test(f"{folder}/"))
    if posixpath.splitext(name)[1] == posixpath.splitext(own_path)[1]:
        yield posixpath.join(posixpath.dirname(own_path), name)
