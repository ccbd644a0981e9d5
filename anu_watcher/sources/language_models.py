"""Gives our prompt to a language model's command-line program, in an empty folder."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from anu_watcher.system.process import run_command

_TEMPLATES = Path(__file__).parent.parent / "templates"
_PROMPT = _TEMPLATES / "second-opinion.txt"
_GEMINI_POLICY = _TEMPLATES / "gemini-no-tools.toml"

# For each program: answer once, from standard input, with no tools.
_FLAGS = {
    "claude": "--print --tools '' --strict-mcp-config --disable-slash-commands --no-session-persistence",
    "codex": (
        "exec --skip-git-repo-check --ephemeral --ignore-user-config --sandbox read-only"
        " -c features.shell_tool=false -c web_search=disabled"
    ),
    "gemini": f"--skip-trust --extensions none --admin-policy {shlex.quote(str(_GEMINI_POLICY))}",
}


def consult(name: str, command_line: str, question: str, seconds: float) -> str:
    """What the program prints when it is given the prompt and the question, which is JSON."""
    program, *arguments = shlex.split(command_line)
    flags = shlex.split(_FLAGS.get(Path(program).name, ""))
    # These programs attach the file that `@path` names, even with their tools off.
    prompt = _PROMPT.read_text() + question.replace("@", r"\u0040") + "\n"
    with TemporaryDirectory(prefix="anu-watcher-") as folder:
        return run_command(name, [program, *flags, *arguments], prompt, seconds, cwd=Path(folder))
