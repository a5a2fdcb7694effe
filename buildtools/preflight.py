"""Says what a machine lacks to build rachlab, before pip downloads or compiles anything.

It has to run on the Pythons that it turns away, so it keeps to the syntax of 3.6.
"""

import importlib.util
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

PYTHON = (Path(__file__).parents[1] / ".python-version").read_text().strip()
OLDEST_GLIBC = [2, 28]  # of ns-3's wheel

VERSION = ".".join(platform.python_version_tuple()[:2])
DOCKER = "or run `docker compose up sim`, which needs none of this."


def check_platform() -> None:
    libc, release = platform.libc_ver()
    recent = libc == "glibc" and [int(part) for part in release.split(".")] >= OLDEST_GLIBC
    if (platform.system(), platform.machine(), recent) != ("Linux", "x86_64", True):
        sys.exit(
            "rachlab needs Linux on x86-64 with glibc 2.28 or later, as ns-3's wheel does; this is "
            f"{platform.platform()}.\nOn Windows use WSL 2; elsewhere run `docker compose up sim`."
        )


def check_python() -> None:
    if VERSION != PYTHON:
        sys.exit(
            f"rachlab needs Python {PYTHON}, the newest that TensorFlow is built for; "
            f"{sys.executable} is {VERSION}.\n"
            f"Install it and use it, as in `make setup PYTHON=python{PYTHON}`, {DOCKER}"
        )


def has_compiler() -> bool:
    command = [*shlex.split(os.environ.get("CXX") or "c++"), "-std=c++20", "-fsyntax-only", "-xc++"]
    source = b"#include <span>\nstd::span<int> needs_cxx20;"
    try:
        subprocess.run([*command, "-"], input=source, stderr=subprocess.DEVNULL, check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def check_tools(venv: bool) -> None:
    """Names everything that is missing at once, with its Debian and Fedora packages."""
    missing = []
    if not has_compiler():
        missing.append(
            ("a C++20 compiler (such as GCC 12; set CXX to choose one)", "g++", "gcc-c++")
        )
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        missing.append(("Python's headers", f"python{VERSION}-dev", f"python{VERSION}-devel"))
    if venv and not importlib.util.find_spec("ensurepip"):
        missing.append(("Python's venv module", f"python{VERSION}-venv", "python3-pip"))
    if missing:
        names, debian, fedora = zip(*missing, strict=True)
        sys.exit(
            f"rachlab needs {' and '.join(names)}.\n"
            f"  Debian, Ubuntu: sudo apt install {' '.join(debian)}\n"
            f"  Fedora:         sudo dnf install {' '.join(fedora)}\n"
            f"Then repeat this command, {DOCKER}"
        )


def check(venv: bool = False) -> None:
    check_platform()
    check_python()
    check_tools(venv)


if __name__ == "__main__":
    check(venv=True)
