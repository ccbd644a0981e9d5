"""Prints each run-time dependency, pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for text in project["dependencies"] + project["optional-dependencies"]["notify"]:
    requirement = Requirement(text)
    [floor] = (clause.version for clause in requirement.specifier if clause.operator == ">=")
    print(f"{requirement.name}=={floor}")
