"""Compiles a scenario against the ns-3 wheel."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path


class BuildError(RuntimeError):
    """The scenario could not be compiled."""


def include_directory() -> Path:
    """The directory that holds ns3bridge/agent.h."""
    return Path(str(resources.files("ns3bridge") / "include"))


def ns3_directory() -> Path:
    return Path(str(metadata.distribution("ns3").locate_file("ns3")))


def compile_program(source: Path, output: Path, flags: Sequence[str] = ()) -> None:
    """Builds with $CXX, linking the ns-3 modules that are used. Diagnostics go to stderr."""
    if not source.is_file():
        raise BuildError(f"there is no file {source}")
    if output.resolve() == source.resolve():
        raise BuildError(f"the program would overwrite its source {source}: name it with -o")
    ns3 = ns3_directory()
    modules = [x for x in sorted(ns3.glob("lib64/libns3*.so")) if "visualizer" not in x.name]
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *("-std=c++20", "-O2", "-pthread", "-DNS3_ASSERT_ENABLE", "-DNS3_LOG_ENABLE"),
        *(f"-I{include_directory()}", "-isystem", f"{ns3}/include", f"-L{ns3}/lib64"),
        *(str(source.absolute()), "-o", str(output), *flags),
        *("-Xlinker", "-rpath", "-Xlinker", f"{ns3}/lib64"),
        # Some modules name GTK symbols that they never use.
        "-Wl,--as-needed,--allow-shlib-undefined",
        *map(str, modules),
    ]
    try:
        status = subprocess.run(command, check=False).returncode
    except FileNotFoundError:
        raise BuildError(f"there is no compiler {command[0]}: install g++, or set CXX") from None
    if status:
        raise BuildError(f"{source} did not compile")
