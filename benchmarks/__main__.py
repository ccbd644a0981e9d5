"""Runs every benchmark, or those named: python -m benchmarks [NAME...]"""

import os
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.sandbox import GIT_ENVIRONMENT

NAMES = (
    "reaction",
    "preflight",
    "fleet",
    "growth",
    "branches",
    "workspace",
    "github_cost",
    "commands",
    "agents",
    "classifier",
    "pushes",
    "leaks",
    "soak",
    "kills",
)

os.environ.update(GIT_ENVIRONMENT)
if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"There is no benchmark {name}. Choose from {', '.join(NAMES)}.")
        print(f"\n{name}")
        with TemporaryDirectory(prefix="anu-watcher-bench-") as folder:
            import_module(f"benchmarks.{name}").run(Path(folder).resolve())
