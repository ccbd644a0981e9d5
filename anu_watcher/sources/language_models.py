"""Gives our prompt to a language model's command-line program, in an empty folder."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from anu_watcher.system.process import run_command
from anu_watcher.system.program import TEMPLATES

_PROMPT = TEMPLATES / "second-opinion.txt"
_GEMINI_POLICY = str(TEMPLATES / "gemini-no-tools.toml")
# Codex has no one switch for its tools.
_CODEX_FEATURES = (
    "shell_tool",
    "unified_exec",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "multi_agent",
    "apps",
    "plugins",
    "hooks",
)

# For each program: answer once, from standard input, with no tools.
_FLAGS = {
    "claude": ["--print", "--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"],
    "codex": [
        "exec",
        "--skip-git-repo-check",
        "--ephemeral",
        "--ignore-user-config",
        "--sandbox=read-only",
        '--config=web_search="disabled"',
        *(f"--config=features.{feature}=false" for feature in _CODEX_FEATURES),
    ],
    # The policy is given at both levels, in case the host's own admin policies take the higher one's place.
    "gemini": ["--skip-trust", "--extensions=none", f"--policy={_GEMINI_POLICY}", f"--admin-policy={_GEMINI_POLICY}"],
}


def consult(name: str, command_line: str, question: str, seconds: float) -> str:
    """What the program prints when it is given the prompt and the question, which is JSON."""
    program, *arguments = shlex.split(command_line)
    flags = _FLAGS.get(Path(program).name, [])
    # Some of these programs attach the file that `@path` names, even with their tools off.
    prompt = _PROMPT.read_text() + question.replace("@", r"\u0040") + "\n"
    with TemporaryDirectory(prefix="anu-watcher-") as folder:
        return run_command(name, [program, *flags, *arguments], prompt, seconds, cwd=Path(folder))
