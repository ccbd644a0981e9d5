"""One pull request, from its review to being ready. Every verdict shown is read from the daemon's own files."""

from pathlib import Path
from typing import Any

from anu_watcher.cli.demo.stage import Stage
from anu_watcher.cli.terminal import say, say_folded
from anu_watcher.model.text import count
from anu_watcher.system.files import read_toml

FILES: list[dict[str, Any]] = read_toml(Path(__file__).with_name("incident.toml"))["files"]
PATHS = [file["path"] for file in FILES]
_STRAY = "settings.py"
EVIDENCE = "task-2712+2-gemini-fix-evidence.md"


def comment(file: dict[str, Any]) -> str:
    badge = f"![{file['severity']}](https://www.gstatic.com/codereviewagent/{file['severity']}-priority.svg)"
    return f"{badge}\n\n{file['finding']}"


def tell(stage: Stage) -> None:
    _review(stage)
    _push_sent_back(stage)
    _leak(stage)
    _finish(stage)
    _scene("$ anu-watcher status")
    for line in stage.watcher(stage.root, "status").splitlines():
        say(line)
    to_chair = sum(envelope["to"] == "chair" for envelope in stage.written("envelopes"))
    _scene(f"The chair got {count(to_chair, 'message')}. Next: `anu-watcher init`.")


def _findings() -> list[dict[str, Any]]:
    return [
        {"id": f"f{number}", "path": file["path"], "line": file["line"], "body": comment(file)}
        for number, file in enumerate(FILES, 1)
    ]


def _review(stage: Stage) -> None:
    _scene("1. An agent pushes task-2712, with one round of fixes authorized. Gemini leaves four findings.")
    stage.make_repository()
    stage.push("Add the dispatcher", {file["path"]: file["before"] for file in FILES})
    stage.watcher(stage.worktree, "track", "--task", "task-2712", "--rounds", "1", "--expected", *PATHS)
    stage.post(_findings())
    _hear(stage, "agent")


def _push_sent_back(stage: Stage) -> None:
    _scene("2. The agent pushes the fix, and a change to a file that is none of its business. The push is sent back.")
    stage.push("Fix the findings", {file["path"]: file["after"] for file in FILES} | {_STRAY: "RETRIES = 5\n"})
    refusal = _hear(stage, "agent")["markers"][0]
    say_folded(refusal["reasons"][0]["detail"], 3)


def _leak(stage: Stage) -> None:
    _scene("3. It takes that file back, but commits 131 lines of evidence. The push is accepted; the evidence is not.")
    stage.run(stage.worktree, "git", "rm", _STRAY)
    stage.push("Keep to the task", {EVIDENCE: "checked\n" * 131})
    [leak] = _hear(stage, "agent")["markers"]

    _scene("4. It runs the cleanup that its order gives, and pushes.")
    for command in leak["details"]["cleanup"]:
        stage.run(stage.worktree, "sh", "-c", command)
    stage.push("Take the evidence out of the PR", {})
    stage.watcher(stage.root, "recheck", "task-2712")
    _show(stage.new_markers())


def _finish(stage: Stage) -> None:
    _scene("5. It runs its finish script in the main checkout, not in its worktree.")
    stage.watcher(stage.clone, "envelope", "write", "--task", "task-2712")
    _hear(stage, "collector")
    _hear(stage, "agent")

    _scene("6. It finishes again, in the right place, and resolves the threads.")
    stage.watcher(stage.worktree, "envelope", "write", "--task", "task-2712")
    _hear(stage, "collector")
    stage.post([finding | {"resolved": True} for finding in _findings()])
    _hear(stage, "chair")


def _scene(text: str) -> None:
    say()
    say_folded(text, bold=True)


def _hear(stage: Stage, to: str) -> dict[str, Any]:
    envelope = stage.await_envelope(to)
    _show(stage.new_markers())
    say(f"   → one envelope to the {to}, with {count(len(envelope['markers']), 'marker')}", fg="green")
    return envelope


def _show(markers: list[dict[str, Any]]) -> None:
    for marker in markers:
        say_folded(f"{marker['kind']}: {marker['summary']}", 3, dim=marker["kind"] == "CLEARED")
