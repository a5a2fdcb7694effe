"""Compiles a scenario against the ns-3 wheel."""

import os
import re
import shlex
import subprocess
import sys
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


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def compile_program(
    source: Path, output: Path, flags: Sequence[str] = (), cwd: str | None = None
) -> None:
    """Builds with $CXX, linking the ns-3 modules that are used. Diagnostics go to stderr."""
    if output.resolve() == source.resolve():
        raise BuildError(f"the program would overwrite its source {source}: name it with -o")
    libraries = ns3_directory() / "lib64"
    modules = [x for x in sorted(libraries.glob("libns3*.so")) if "visualizer" not in x.name]
    linking = [f"-L{libraries}", "-Xlinker", "-rpath", "-Xlinker", str(libraries)]
    # Some modules name GTK symbols that they never use.
    linking += ["-Wl,--as-needed,--allow-shlib-undefined", *map(str, modules)]
    _compile(source, ["-o", str(output), *flags, *linking], cwd)


def dependencies(source: Path, flags: Sequence[str] = (), cwd: str | None = None) -> list[Path]:
    """The source and the headers that it includes, other than ns-3's and the system's."""
    compiled = [flag for flag in flags if not flag.endswith((".so", ".a", ".o"))]
    rules = _compile(source, ["-MM", "-w", *compiled], cwd)
    words = shlex.split(rules.replace("\\\n", " ").replace("'", r"\'").replace("$$", "$"))
    return [Path(cwd or "", word).absolute() for word in words if not word.endswith(":")]


def _compile(source: Path, options: Sequence[str], cwd: str | None) -> str:
    if not source.is_file():
        raise BuildError(f"there is no file {source}")
    command = [
        *compiler(),
        *("-std=c++20", "-O2", "-pthread", "-DNS3_ASSERT_ENABLE", "-DNS3_LOG_ENABLE"),
        *(f"-I{include_directory()}", "-isystem", f"{ns3_directory()}/include"),
        *(str(source.absolute()), *options),
    ]
    try:
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise BuildError(f"there is no compiler {command[0]}: install g++, or set CXX") from None
    sys.stderr.write(result.stderr)
    if result.returncode:
        first = re.search(r"^.*(error|undefined reference).*", result.stderr, re.MULTILINE)
        raise BuildError(f"{source} did not compile" + (f": {first[0]}" if first else ""))
    return result.stdout
