"""Prints rachlab's dependencies, and those of any extras named, so that they can come first.

ns-3 is left out, since installing it with its own dependencies compiles cppyy.
"""

import sys
import tomllib
from pathlib import Path

NS3 = "ns3=="


def requirements(*extras: str) -> list[str]:
    file = Path(__file__).resolve().parents[1] / "pyproject.toml"
    project = tomllib.loads(file.read_text(encoding="utf-8"))["project"]
    more = (line for name in extras for line in project["optional-dependencies"][name])
    return [*project["dependencies"], *more]


if __name__ == "__main__":
    print(*(line for line in requirements(*sys.argv[1:]) if not line.startswith(NS3)), sep="\n")
