"""Runs a script that was written for ns3-ai."""

import runpy
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ns3bridge.ns3ai.binding import BindingFinder
from ns3bridge.process import Launch

#: Holds modules with ns3-ai's names, and is on the path only while such a script runs.
STAND_INS = Path(__file__).with_name("stand-ins")


def stand_in_for_ns3ai(bindings: Iterable[Path]) -> None:
    sys.meta_path.insert(0, BindingFinder(source.absolute() for source in bindings))
    sys.path.insert(0, str(STAND_INS))


def run_script(script: Path, arguments: Sequence[str], bindings: Sequence[Path]) -> None:
    folder = script.resolve().parent
    sys.path[0] = str(folder)
    stand_in_for_ns3ai([*folder.glob("*.cc"), *folder.glob("*.cpp"), *bindings])
    sys.argv = [str(script), *arguments]
    runpy.run_path(str(script.absolute()), run_name="__main__")


def ns3_run(target: str, settings: Mapping[str, Any] | None, show_output: bool) -> Launch:
    """What ns3-ai would have a shell run in this folder. It may have to build the program first."""
    options = "".join(f" --{key}={value}" for key, value in (settings or {}).items())
    command = ["./ns3", "run", *shlex.split(target + (options and f" --{options}"))]
    libraries = {"LD_LIBRARY_PATH": str(Path("build/lib").absolute())}
    return Launch(command, Path.cwd(), libraries, show_output, None)
