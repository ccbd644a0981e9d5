"""Real repositories, a real workspace and the real program, in one temporary folder."""

import json
import os
import random
import signal
import string
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from anu_watcher.cli import main
from tests.support.forked import Forked
from tests.support.replicas import make_or_copy

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-P", "-m", "anu_watcher"]
WITHOUT_INOTIFY = [
    sys.executable,
    "-c",
    "import ctypes, errno, watchdog.observers.inotify_c as c; from anu_watcher.cli import main;"
    "c.inotify_add_watch = lambda *a: (ctypes.set_errno(errno.ENOSPC), -1)[1]; main()",
]
GRANT = {"id": "a1", "kind": "EXCEPTIONAL_OWNER_TRIGGER", "granted_by": "chair", "max_rounds": 3}
APP = "def total(items):\n    return sum(items)\n\n\ndef first(items):\n    return items[0]\n"
FIXED = APP.replace("items[0]", "items[0] if items else None")
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **dict.fromkeys(
        ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2027-01-02T09:00:00Z"
    ),  # the same history, the same ids
    **{f"GIT_{who}_{what}": "agent" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


def fake_token(seed=1):
    """Made at run time, so that no scanner finds one in this repository."""
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def fake_password():
    """Only its place in a file shows that it is a secret."""
    return fake_token(2)[4:24] + "7"


def statements(count):
    """Lines of source, which count against a budget."""
    return "".join(f"_value = {number}\n" for number in range(count))


def gemini(text, severity="medium"):
    return f"![{severity}](https://www.gstatic.com/codereviewagent/{severity}-priority.svg)\n\n{text}"


MICRO = gemini("An empty list raises `IndexError` here.")
UNSAFE = gemini("This builds the query by hand, which allows SQL injection.")


def git(folder, *args, **env):
    done = subprocess.run(
        ["git", *map(str, args)], cwd=folder, capture_output=True, env=os.environ | GIT_ENVIRONMENT | env
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return os.fsdecode(done.stdout).strip()


def until(condition, seconds=20, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return result


def put(path, content):
    """In one step, as a careful dispatcher would."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(4).hex()}")
    draft.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    draft.replace(path)


def codes(marker):
    return {reason["code"] for reason in marker["reasons"]}


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


class Checkout:
    def __init__(self, folder, branch):
        self.folder, self.branch = folder, branch

    def git(self, *args, **env):
        return git(self.folder, *args, **env)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def commit(self, files=None, message="Work"):
        """A file's text, or None to delete it."""
        for name, text in (files or {}).items():
            path = self.folder / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if files:
            self.git("add", "--all", "--", *files, GIT_LITERAL_PATHSPECS="1")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    def push(self, files=None, by="agent", message="Work"):
        head = self.commit(files, message) if files is not None else self.head
        self.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{self.branch}", PUSHER=by)
        return head


class Repo(Checkout):
    """A bare remote, and its main checkout."""

    def __init__(self, root, name, files=None):
        super().__init__(root / name, "main")
        self.remote = root / f"{name}.git"
        make_or_copy((name, files), root, [self.remote, self.folder], lambda: self._create(root, files))

    def _create(self, root, files):
        git(root, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", self.remote)
        git(root, "init", "--quiet", "--template=", "--initial-branch=main", self.folder)
        self.git("remote", "add", "origin", self.remote)
        # Each commit and push would start one more process, to find that there is nothing to tidy.
        self.git("config", "maintenance.auto", "false")
        git(self.remote, "config", "receive.autoGC", "false")
        self.push(files or {"README.md": "An app.\n", "lib.py": "LIMIT = 1\n"})


class Task(Checkout):
    def __init__(self, box, repo, task_id, folder, branch):
        super().__init__(folder, branch)
        self.box, self.repo, self.id = box, repo, task_id
        self.file = box.memory / "handoffs" / f"{task_id}.json"
        self.findings_file = box.memory / "findings" / f"{task_id}.json"

    @property
    def handoff(self):
        return json.loads(self.file.read_bytes())

    @property
    def authorities(self):
        return [entry["authority"] for entry in self.handoff.get("head_sha_history", [])]

    def hand_off(self, **keys):
        basics = {"task_id": self.id, "target_worktree": str(self.folder), "branch": self.branch}
        put(self.file, basics | {"expected_files": ["app.py"]} | keys)
        return self

    def amend(self, **keys):
        put(self.file, self.handoff | keys)

    def as_task(self, task_id):
        return Task(self.box, self.repo, task_id, self.folder, self.branch)

    def follow_up(self, task_id, **keys):
        return self.as_task(task_id).hand_off(**keys)

    def review(self, *findings):
        """Each is a body, or what differs from a micro-fix on the last line of app.py."""
        plain = {"path": "app.py", "line": 6, "body": MICRO}
        entries = [
            {"id": f"f{n}"} | plain | (f if isinstance(f, dict) else {"body": f}) for n, f in enumerate(findings, 1)
        ]
        put(self.findings_file, entries)

    def callback(self, name="done", without=(), **fields):
        (root := self.box.memory / "artifacts").mkdir(parents=True, exist_ok=True)
        folders = ("execution_cwd", "target_worktree", "finish_task_cwd", "goal_assertion_cwd")
        envelope = {"task_id": self.id, **dict.fromkeys(folders, str(self.folder)), "artifact_root": str(root)}
        envelope |= {
            "git_branch": self.branch,
            "git_head": fields.get("git_head") or self.head,
            "worktree_role": "task",
        }
        envelope |= {"report_path": None, "decision_path": None, "verification_commands": ["make test"]} | fields
        file = self.box.memory / "callbacks" / f"{self.id}.{name}.json"
        put(file, {key: value for key, value in envelope.items() if key not in without})
        return file

    def sync_with_base(self, *flags):
        self.git("merge", "--quiet", "--no-edit", *flags, "main")
        return self.push()

    def merge(self, *flags):
        self.repo.git("merge", "--quiet", "--no-ff", "--no-edit", *flags, self.branch)
        self.repo.push()

    def markers(self, kind=None):
        return [marker for marker in self.box.markers(kind) if marker["task_id"] == self.id]

    def kinds(self):
        return [marker["kind"] for marker in self.markers()]

    def await_marker(self, kind, number=1):
        return until(lambda: self.markers(kind)[number - 1 :])[0]

    @property
    def status(self):
        return self.box.json("status", self.id)["tasks"][0]

    @property
    def state(self):
        return self.status["state"]

    @property
    def unmet(self):
        return {proof["name"] for proof in self.status["proofs"] if not proof["met"]}

    def open_kinds(self):
        return sorted(marker["kind"] for marker in self.status["open"])


class Daemon:
    def __init__(self, box, program, env=None, **options):
        """Without a `program` to start, it is forked."""
        self.log_file = box.root / f"stderr-{time.time_ns()}.log"
        words = ["--config", box.config, "run"]
        env = os.environ | box.env | (env or {})
        with open(self.log_file, "wb") as stderr:
            if program:
                self.process = subprocess.Popen([*program, *words], stderr=stderr, env=env, **options)
            else:
                self.process = Forked(words, env, self.log_file, **options)

    @property
    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]

    def await_event(self, event):
        return until(lambda: [entry for entry in self.log if entry["event"] == event], 60)[0]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(20)


class Sandbox:
    def __init__(self, root, daemon_program=PROGRAM):
        self._daemon_program = daemon_program
        self.root, self.memory, self.config = root, root / "memory", root / "config.toml"
        self.state_dir = root / ".anu-watcher"
        self.env, self._settings, self._daemons, self._repo = {}, {}, [], None
        self.configure(poll_seconds=0.1, location={"volatile_roots": [str(root / "tmp")]})

    def configure(self, **settings):
        for key, value in settings.items():
            self._settings[key] = self._settings.get(key, {}) | value if isinstance(value, dict) else value
        self.config.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in self._settings.items()))

    @property
    def repo(self):
        self._repo = self._repo or Repo(self.root, "app")
        return self._repo

    def task(self, task_id="task-1", files=None, repo=None, pushed=True, start="main", **keys):
        is_first_use = not repo and not self._repo
        repo = repo or self.repo
        task = Task(self, repo, task_id, self.root / "agents" / task_id, f"work/{task_id}")

        def branch_off():
            repo.git("worktree", "add", "--quiet", "-b", task.branch, task.folder, start)
            save = task.push if pushed else task.commit
            save(files or {"app.py": APP})

        if is_first_use:
            folders = [repo.remote, repo.folder, task.folder]
            make_or_copy((task_id, files, pushed, start), self.root, folders, branch_off)
        else:
            branch_off()
        return task.hand_off(**keys)

    def script(self, name, text):
        (path := self.root / name).write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)

    def cli(self, *args, status=0, stdin=None, may_fail=False):
        """In this process, which saves a second of imports each time."""
        words = ["--config", str(self.config), *map(str, args)]
        result = CliRunner().invoke(main, words, stdin, self.env, catch_exceptions=False)
        assert may_fail or "Traceback" not in result.stderr, result.stderr
        assert status is None or result.exit_code == status, result.output
        return result

    def json(self, *args, status=0):
        return json.loads(self.cli(*args, "--json", status=status).stdout)

    def spawn(self, *args, cwd=None, **options):
        command, env = [*PROGRAM, "--config", self.config, *map(str, args)], os.environ | self.env
        return subprocess.run(
            command, cwd=cwd or self.root, env=env, capture_output=True, text=True, timeout=60, **options
        )

    def once(self, status=0):
        """Returns the markers that the pass wrote."""
        before = {marker["id"] for marker in self.markers()}
        self.cli("run", "--once", status=status)
        return [marker for marker in self.markers() if marker["id"] not in before]

    def kinds_once(self, status=0):
        return sorted(marker["kind"] for marker in self.once(status))

    def start(self, wait=True, program=None, **options):
        daemon = Daemon(self, program or self._daemon_program, **options)
        self._daemons.append(daemon)
        if wait:
            daemon.await_event("started")
        return daemon

    def settle(self):
        """With the daemon up: a full pass on every task has happened. It may miss a note or callback that is new."""
        self.cli("recheck", status=None)

    def close(self):
        for daemon in self._daemons:
            daemon.stop(signal.SIGKILL)

    def written(self, folder):
        files = (self.memory / folder).glob("[!.]*.json")
        return sorted((json.loads(file.read_bytes()) for file in files), key=lambda each: each["id"])

    def markers(self, kind=None):
        return [marker for marker in self.written("events") if kind in (None, marker["kind"])]

    def envelopes(self, to=None):
        return [envelope for envelope in self.written("envelopes") if to in (None, envelope["to"])]

    def everything_written(self):
        folders = (self.memory / "events", self.memory / "envelopes", self.memory / "ledger", self.state_dir)
        files = [*(f for folder in folders for f in folder.glob("*")), *self.state_dir.glob("mirrors/*/config")]
        return b"".join(file.read_bytes() for file in files if file.is_file()).decode(errors="replace")
