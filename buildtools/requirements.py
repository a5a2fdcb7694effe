"""Prints rachlab's dependencies, and those of any extras named, so that they can come first.

ns-3 is left out, since installing it with its own dependencies compiles cppyy.
"""

import sys
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = (line for name in sys.argv[1:] for line in project["optional-dependencies"][name])
    for line in (*project["dependencies"], *extras):
        if not line.startswith("ns3="):
            print(line)
