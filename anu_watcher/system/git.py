"""Questions to git that no repository can answer falsely, or use to run code."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from anu_watcher.model.change import Change
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.text import excerpt, to_bytes, to_text, without_credentials
from anu_watcher.system.files import MIB
from anu_watcher.system.process import Process, limited

MAX_OUTPUT = 64 * MIB
_SETTINGS = (
    "core.useReplaceRefs=false",
    "core.commitGraph=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.bigFileThreshold=2m",
)
_ENVIRONMENT = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.devnull + "/none",
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would otherwise fetch, through a command of its own choosing
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


def forget_calling_repository() -> None:
    """Git sets these for hooks, and they would override the repository that we name."""
    for name in ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE", "PREFIX"):
        os.environ.pop(f"GIT_{name}", None)


class Answer(NamedTuple):
    status: int
    output: bytes

    @property
    def text(self) -> str:
        return to_text(self.output).rstrip("\n")


class Git:
    seconds: float = 10

    def __init__(self, git_dir: Path, name: str) -> None:
        self.git_dir, self.name = git_dir, name

    def run(
        self, *args: str, fine: Sequence[int] = (0,), stdin: str = "", env: Mapping[str, str] = {}, seconds: float = 0
    ) -> Answer:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        # Naming the folder also spares us git's ownership check, which guards discovery only.
        command = ["git", f"--git-dir={self.git_dir}", *settings, *args]
        no_index = {"GIT_INDEX_FILE": str(self.git_dir / "anu-watcher-no-index")}
        try:
            with self._spawn(command, _ENVIRONMENT | no_index | dict(env)) as process:
                assert process.stdin and process.stdout and process.stderr
                with limited(process, seconds or self.seconds):
                    with suppress(BrokenPipeError), process.stdin:
                        process.stdin.write(to_bytes(stdin))
                    if len(output := process.stdout.read(MAX_OUTPUT + 1)) > MAX_OUTPUT:
                        raise TooLarge(self.name, f"git's answer is larger than {MAX_OUTPUT // MIB} MiB")
                if process.returncode in fine:
                    return Answer(process.returncode, output)
                os.set_blocking(process.stderr.fileno(), False)  # ssh may leave a process that holds it open
                said = to_text(process.stderr.read() or b"")
        except OSError as error:
            raise Unavailable(self.name, f"git: {error}") from error
        raise Unavailable(self.name, excerpt(without_credentials(said), 400) or f"git ended with {process.returncode}")

    def _spawn(self, command: list[str], env: dict[str, str]) -> Process:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", env=os.environ | env, start_new_session=True
        )

    def ask(self, *args: str, fine: Sequence[int] = (0,), stdin: str = "") -> Answer:
        """For a question about objects named by their full ids, whose answer can never change."""
        return self.run(*args, fine=fine, stdin=stdin)

    def resolve(self, *names: str) -> list[str | None]:
        """Each name's object id, or None."""
        lines = self.run("cat-file", "--batch-check=%(objectname)", stdin="".join(f"{n}\n" for n in names)).text
        return [None if " " in line else line for line in lines.split("\n") if line]

    def commit(self, sha: str) -> str | None:
        """The full id of an abbreviated one. A branch or tag that is named like it does not count."""
        found = self.resolve(f"{sha}^{{commit}}")[0]
        return found if found and found.startswith(sha) else None

    def is_ancestor(self, old: str, new: str) -> bool:
        return old == new or self.ask("merge-base", "--is-ancestor", old, new, fine=(0, 1)).status == 0

    def merge_bases(self, one: str, other: str) -> list[str]:
        return self.ask("merge-base", "--all", one, other, fine=(0, 1)).text.split()

    def changes(self, old: str, new: str, count_lines: bool = False) -> list[Change]:
        flags = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", *["--numstat"] * count_lines)
        fields = iter(to_text(self.ask("diff-tree", *flags, old, new).output).split("\0")[:-1])
        changes = {}
        for field in fields:
            if field.startswith(":"):
                old_mode, new_mode, old_blob, new_blob, _ = field[1:].split()
                path = next(fields)
                changes[path] = Change(path, old_mode, new_mode, old_blob, new_blob)
            else:
                added, removed, path = field.split("\t", 2)
                changes[path] = changes[path]._replace(lines=None if added == "-" else int(added) + int(removed))
        return list(changes.values())
