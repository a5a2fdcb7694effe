"""Which code made a result."""

import hashlib
import importlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from rachlab_agents.interface import Agent

LIBRARIES = ("rachlab", "ns3", "numpy", "keras", "tensorflow-cpu")
# What only reads or arranges results. An edit to a figure leaves finished runs valid.
_PRESENTATION = {"cli", "envs", "figures", "report", "reproduce", "sweep", "__pycache__"}


def versions(agent: type[Agent]) -> dict[str, str]:
    """Library versions, and `code`: a digest of them, of our sources and of the agent's own."""
    digest = hashlib.sha256(repr(_libraries()).encode() + _our_code())
    for kind in agent.__mro__:
        for source in sorted(_source_files(kind)):
            digest.update(source.read_bytes())
    return {"python": platform.python_version(), **_libraries(), "code": digest.hexdigest()[:16]}


@cache
def _libraries() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


@cache
def _our_code() -> bytes:
    files = {}
    for package in ("rachlab", "rachlab_agents"):
        for folder in map(Path, importlib.import_module(package).__path__):
            for path in folder.rglob("*"):
                name = path.relative_to(folder)
                # Binaries differ from build to build; the build stores a digest of their sources.
                if path.suffix in (".py", ".sha256") and _PRESENTATION.isdisjoint(name.parts):
                    files[package, name] = path
    return hashlib.sha256(b"".join(files[key].read_bytes() for key in sorted(files))).digest()


def _source_files(kind: type) -> set[Path]:
    methods = (getattr(member, "__code__", None) for member in vars(kind).values())
    paths = {Path(code.co_filename) for code in methods if code}
    return {path for path in paths if path.is_file()}
