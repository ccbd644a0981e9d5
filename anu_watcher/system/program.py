"""How another process starts this same program."""

import sys
from pathlib import Path

# -P: the current folder may be an agent's worktree, whose files must not be imported in place of ours.
PROGRAM = (sys.executable, "-P", "-m", "anu_watcher")
TEMPLATES = Path(__file__).parents[1] / "templates"
