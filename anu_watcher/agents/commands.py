"""The agents' commands in a config."""

import os
from pathlib import Path

from anu_watcher.model.config import Config


def find_program(program: str, config_file: Path) -> str:
    """A relative path is taken from the config's folder, as a hook's is, and never from the agent's worktree."""
    if "/" not in program:
        return program
    return str(config_file.parent / os.path.expanduser(program))


def agent_programs(config: Config, config_file: Path) -> list[str]:
    """Returns the program that each `launch` hook starts."""
    programs = []
    for hook in config.hooks:
        if "launch" in hook.command and "--" in hook.command[:-1]:
            program = hook.command[hook.command.index("--") + 1]
            programs.append(find_program(program, config_file))
    return programs
