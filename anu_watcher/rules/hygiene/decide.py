"""Rule 3's verdict, with the commands that clean up."""

import re
from collections.abc import Mapping, Sequence

from anu_watcher.model.change import Change
from anu_watcher.model.reason import Reason
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import count, shell_word
from anu_watcher.model.verdict import Kind, Verdict

_PATHS_PER_COMMAND = 50


def decide(found: Mapping[Change, str], scope: Scope, merge_base: str, head: str) -> list[Verdict]:
    """Judges the net diff from the merge base to the head."""
    if not found:
        return []
    paths = [change.path for change in found]
    noun, code = ("code file", "code") if scope.artifact_pr else ("artifact", "artifact")
    return [
        Verdict(
            Kind.PR_DIFF_CONTAMINATED,
            f"{count(len(paths), noun)} in the PR",
            to=("agent",),
            head=head,
            reasons=tuple(Reason(code, f"{c.path} matches {pattern}", c.path) for c, pattern in found.items()),
            details={
                "paths": paths,
                "patterns": {change.path: pattern for change, pattern in found.items()},
                "cleanup": [
                    *_commands("git rm --cached", [c.path for c in found if c.added]),
                    *_commands(
                        f"git restore --source={merge_base} --staged --worktree",
                        [c.path for c in found if not c.added],
                    ),
                ],
            },
            parts=tuple(paths),
        )
    ]


def _commands(prefix: str, paths: Sequence[str]) -> list[str]:
    # To git a path is a pattern, even after `--`.
    words = [shell_word(f":(literal){path}" if re.search(r"^:|[*?\[\\]", path) else path) for path in paths]
    batches = (words[start : start + _PATHS_PER_COMMAND] for start in range(0, len(words), _PATHS_PER_COMMAND))
    return [f"{prefix} -- {' '.join(batch)}" for batch in batches]
