"""Print a pip constraint for the lowest version of each dependency that pyproject.toml declares."""

import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    name, _, version = requirement.partition(">=")
    if version:
        print(f"{name.partition('[')[0]}=={version}")
