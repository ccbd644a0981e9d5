"""Where a repository's push guard lies, and whether git still runs it.

The guard is a script in the git folder, which no hook manager touches. Some pre-push hook has to call it.
"""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anu_watcher.model.errors import InputError
from anu_watcher.model.text import to_text
from anu_watcher.sources.worktree import Worktree
from anu_watcher.system.files import read_named

GUARD_NAME = "anu-watcher-guard"
_OUR_SIGNATURE = "Written by `anu-watcher install hook`"
_LEFTHOOK_CONFIGS = ("lefthook*.*", ".lefthook*.*", ".config/lefthook*.*")


@dataclass(frozen=True)
class PushHook:
    """The pre-push hook that git runs for one worktree, whether or not the file exists."""

    worktree: Worktree
    file: Path
    is_set_by_repository: bool  # its folder is named in the repository's own config

    @classmethod
    def of(cls, worktree: Worktree) -> "PushHook":
        setting = worktree.run("config", "--show-scope", "--type=path", "--get", "core.hooksPath", fine=(0, 1))
        scope, _, folder = setting.text.partition("\t")
        if not folder:
            return cls(worktree, worktree.common_dir / "hooks/pre-push", is_set_by_repository=False)
        return cls(worktree, worktree.top / folder / "pre-push", is_set_by_repository=scope in ("local", "worktree"))

    @property
    def guard(self) -> Path:
        return self.worktree.common_dir / GUARD_NAME

    @property
    def is_ours(self) -> bool:
        return _OUR_SIGNATURE in _text(self.file)

    @property
    def is_private(self) -> bool:
        """Whether its folder is neither in a checkout, where it may be tracked, nor set for the whole machine."""
        folder = self.file.parent.resolve()
        if folder.is_relative_to(self.worktree.common_dir.resolve()):
            return True
        is_in_a_checkout = any(Worktree.at(above) for above in (folder, *folder.parents))
        return self.is_set_by_repository and not is_in_a_checkout

    @property
    def husky_script(self) -> Path | None:
        """The user's own pre-push script, if husky manages the hooks."""
        folder = self.file.parent
        if folder.name == "_" and folder.parent.name == ".husky":
            return folder.parent / "pre-push"
        return self.file if folder.name == ".husky" else None

    @property
    def lefthook_configs(self) -> list[Path]:
        return [file for pattern in _LEFTHOOK_CONFIGS for file in self.worktree.top.glob(pattern)]

    def calls_guard(self) -> bool:
        """Whether the hook runs the guard, itself or through husky, lefthook or pre-commit."""
        if not os.access(self.file, os.X_OK):
            return False
        script = _text(self.file)
        callers = [self.file]
        if self.husky_script:
            callers.append(self.husky_script)
        if "lefthook" in script:
            callers += self.lefthook_configs
        if "pre-commit" in script:
            callers.append(self.file.with_name("pre-push.legacy"))
        return any(re.search(rf"(?m)^[^#\n]*{GUARD_NAME}", _text(caller)) for caller in callers)


def lost_guard(worktree: Worktree) -> str | None:
    """Why a guard that was installed no longer runs. None if it does run, or was never installed."""
    hook = PushHook.of(worktree)
    if not hook.guard.exists():
        return f"its push guard {hook.guard} is gone" if hook.calls_guard() and hook.is_ours else None
    if not hook.calls_guard():
        return f"its push guard is installed, but {hook.file} does not run it"
    command = re.search(r"(?m)^report=\$\((.*)\)$", _text(hook.guard))
    if not command or not os.access(hook.guard, os.X_OK):
        return f"its push guard {hook.guard} is damaged"
    python = shlex.split(command[1])[0]
    if not os.access(python, os.X_OK):
        return f"its push guard needs {python}, which is gone"
    return None


def _text(file: Path) -> str:
    with suppress(InputError):
        return to_text(read_named(file))
    return ""
