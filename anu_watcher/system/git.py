"""Questions to git that no repository can answer falsely, or use to run code."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from threading import Thread
from typing import NamedTuple

from anu_watcher.model.change import Change
from anu_watcher.model.errors import TooLarge, Unavailable
from anu_watcher.model.text import excerpt, to_bytes, to_text, without_credentials
from anu_watcher.system.files import MIB
from anu_watcher.system.process import Process, limited

MAX_OUTPUT = 64 * MIB
_PIPE_ALWAYS_HOLDS = 4096  # bytes
# The account's own settings could change a diff or a merge.
NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "XDG_CONFIG_HOME": os.devnull}
_ENVIRONMENT = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.devnull + "/none",
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would otherwise fetch, through a command of its own choosing
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


def forget_calling_repository() -> None:
    """Drops the variables that git sets for hooks, which would override the repository that we name."""
    for name in ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE", "PREFIX"):
        os.environ.pop(f"GIT_{name}", None)


def as_environment(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Variables that give git these settings, after any that the environment gives it already."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        env[f"GIT_CONFIG_KEY_{index}"] = key
        env[f"GIT_CONFIG_VALUE_{index}"] = value
    return env


def rewritten_url(url: str) -> str:
    """The URL after the `url.insteadOf` rules of this account, as a mirror would fetch it."""
    env = as_environment([("remote.watched.url", url)])
    return outside_repositories().run("ls-remote", "--get-url", "watched", env=env).text


def outside_repositories() -> "Git":
    """Git with the settings of this account alone."""
    return Git(Path(os.devnull), "git")


def object_format(object_id: str) -> str:
    """Git's name for the hash that made this full id."""
    return "sha256" if len(object_id) == 64 else "sha1"


class Answer(NamedTuple):
    status: int
    output: bytes

    @property
    def text(self) -> str:
        return to_text(self.output).rstrip("\n")


class Merge(NamedTuple):
    tree: str  # a conflicted file holds markers
    conflicts: tuple[str, ...]  # paths; "." for a conflict that git lays to no one file


class Git:
    seconds: float = 10
    settings: tuple[str, ...] = (
        "core.useReplaceRefs=false",
        "core.commitGraph=false",
        "core.fsmonitor=false",
        "core.quotePath=false",
        "core.bigFileThreshold=2m",
    )

    def __init__(self, git_dir: Path, name: str) -> None:
        self.git_dir = git_dir
        self.name = name
        self._environment = _ENVIRONMENT | {"GIT_INDEX_FILE": f"{git_dir}/anu-watcher-no-index"}

    def run(
        self, *args: str, fine: Sequence[int] = (0,), stdin: str = "", env: Mapping[str, str] = {}, seconds: float = 0
    ) -> Answer:
        """Runs one git command. Raises Unavailable unless it ends in time, with a status that is `fine`."""
        settings = [word for setting in self.settings for word in ("-c", setting)]
        # Naming the folder also spares us git's ownership check, which guards discovery only.
        command = ["git", f"--git-dir={self.git_dir}", *settings, *args]
        try:
            with self._spawn(command, self._environment | dict(env)) as process:
                with limited(process, seconds or self.seconds):
                    output = self._converse(process, stdin)
                if process.returncode not in fine:
                    raise Unavailable(self.name, _complaint(process))
                return Answer(process.returncode, output)
        except OSError as error:
            raise Unavailable(self.name, f"git: {error}") from error

    def ask(self, *args: str, fine: Sequence[int] = (0,), stdin: str = "", once: bool = False) -> Answer:
        """Like `run`, for a question about objects named by their full ids, whose answer can never change.

        One that is asked only `once` is not worth keeping.
        """
        return self.run(*args, fine=fine, stdin=stdin)

    def resolve(self, *names: str) -> list[str | None]:
        """Each name's object id, or None."""
        answer = self.run("cat-file", "--batch-check=%(objectname)", stdin="".join(f"{name}\n" for name in names))
        return [None if " " in line else line for line in answer.text.split("\n") if line]

    def commit(self, sha: str) -> str | None:
        """The full id of an abbreviated one. A branch or tag that is named like it does not count."""
        found = self.resolve(f"{sha}^{{commit}}")[0]
        return found if found and found.startswith(sha) else None

    def is_ancestor(self, old: str, new: str) -> bool:
        return old == new or self.ask("merge-base", "--is-ancestor", old, new, fine=(0, 1)).status == 0

    def merge_bases(self, one: str, other: str) -> list[str]:
        return self.ask("merge-base", "--all", one, other, fine=(0, 1)).text.split()

    def changes(self, old: str, new: str, count_lines: bool = False) -> list[Change]:
        """Each file that differs between two commits or trees."""
        flags = ["-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"]
        if count_lines:
            flags.append("--numstat")
        fields = iter(to_text(self.ask("diff-tree", *flags, old, new).output).split("\0")[:-1])
        changes = {}
        for field in fields:
            if field.startswith(":"):
                old_mode, new_mode, old_blob, new_blob, _ = field[1:].split()
                path = next(fields)
                changes[path] = Change(path, old_mode, new_mode, old_blob, new_blob)
            else:
                added, removed, path = field.split("\t", 2)
                is_binary = added == "-"
                changes[path] = changes[path]._replace(lines=None if is_binary else int(added) + int(removed))
        return list(changes.values())

    def merge(self, ours: str, theirs: str, attributes_from: str, fork: str | None = None) -> Merge:
        """Merges two commits, named by their full ids. Ask this same object about the tree that results.

        A conflict is tried again under the merge attributes of the commit `attributes_from`, with git's built-in
        drivers only. With `fork`, that commit is the merge base, as in a rebase.
        """
        from tempfile import TemporaryDirectory

        try:
            with TemporaryDirectory(prefix="anu-watcher-") as folder:
                scratch = _ScratchRepository(Path(folder), self, object_format(ours))
                if fork:
                    ours, theirs = scratch.as_children_of(fork, ours, theirs)
                merge = scratch.merge_tree(ours, theirs)
                if merge.conflicts and scratch.check_out_attributes(attributes_from, merge.conflicts):
                    return scratch.merge_tree(ours, theirs)
                return merge
        except OSError as error:
            raise Unavailable(self.name, f"a merge has no temporary folder: {error}") from error

    def lend_objects(self) -> dict[str, str]:
        """The environment in which another repository reads our objects, and writes some that we can read."""
        return {"GIT_OBJECT_DIRECTORY": str(self.git_dir / "objects")}

    def _spawn(self, command: list[str], env: dict[str, str]) -> Process:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", env=os.environ | env, start_new_session=True
        )

    def _converse(self, process: Process, stdin: str) -> bytes:
        assert process.stdout
        data = to_bytes(stdin)
        if len(data) <= _PIPE_ALWAYS_HOLDS:
            _feed(process, data)
        else:  # git answers as it reads, and stops reading once nobody takes its answers
            Thread(target=_feed, args=(process, data), daemon=True).start()
        output = process.stdout.read(MAX_OUTPUT + 1)
        if len(output) > MAX_OUTPUT:
            raise TooLarge(self.name, f"git's answer is larger than {MAX_OUTPUT // MIB} MiB")
        return output


def _feed(process: Process, data: bytes) -> None:
    assert process.stdin
    with suppress(BrokenPipeError, ValueError), process.stdin:  # git ended, or was ended, before it had read all
        process.stdin.write(data)


def _complaint(process: Process) -> str:
    assert process.stderr
    os.set_blocking(process.stderr.fileno(), False)  # ssh may leave a process that holds it open
    said = to_text(process.stderr.read() or b"")
    return excerpt(without_credentials(said), 400) or f"git ended with {process.returncode}"


class _ScratchRepository(Git):
    """Another repository's objects with nobody's settings, so that no merge driver or filter is defined."""

    def __init__(self, folder: Path, lender: Git, hash_name: str) -> None:
        super().__init__(folder / ".git", lender.name)
        self.seconds = lender.seconds
        self.settings = lender.settings
        self._folder = str(folder)
        self._environment |= NO_USER_SETTINGS | lender.lend_objects()
        self._environment |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0", "GIT_CONFIG_PARAMETERS": ""}
        (self.git_dir / "refs").mkdir(parents=True)
        (self.git_dir / "HEAD").write_text("ref: refs/heads/none\n")
        config = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash_name}\n"
        (self.git_dir / "config").write_text(config)

    def merge_tree(self, ours: str, theirs: str) -> Merge:
        flags = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
        answer = self.run("-C", self._folder, "merge-tree", *flags, ours, theirs, fine=(0, 1))
        tree, *paths = to_text(answer.output).rstrip("\0").split("\0")
        if not tree:
            raise Unavailable(self.name, f"{ours[:8]} and {theirs[:8]} are not both there to merge")
        if answer.status == 0:
            return Merge(tree, ())
        return Merge(tree, tuple(paths) or (".",))

    def as_children_of(self, fork: str, *commits: str) -> list[str]:
        """Copies whose only ancestor has the tree of `fork`. Git before 2.40 cannot be told a merge base."""
        parent = self._copy(fork)
        return [self._copy(commit, "-p", parent) for commit in commits]

    def check_out_attributes(self, commit: str, paths: Iterable[str]) -> bool:
        """Writes out the commit's `.gitattributes` files that govern these paths. Returns whether it has any."""
        files = {str(folder / ".gitattributes") for path in paths for folder in PurePosixPath(path).parents}
        entries = to_text(self.run("ls-tree", "-z", commit, "--", ".gitattributes", *files).output)
        if entries:
            self.run("-C", self._folder, "update-index", "-z", "--index-info", stdin=entries)
            self.run("-C", self._folder, "checkout-index", "--all")
        return bool(entries)

    def _copy(self, commit: str, *flags: str) -> str:
        fixed = {"NAME": "anu-watcher", "EMAIL": "anu-watcher", "DATE": "2000-01-01T00:00:00Z"}
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in fixed.items()}
        return self.run("commit-tree", "-m", "copy", *flags, f"{commit}^{{tree}}", env=env).text
