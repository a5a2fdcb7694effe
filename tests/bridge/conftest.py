import hashlib
import os
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from ns3bridge.build import compile_program, include_directory

SOURCES = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def build(request):
    """Compiles a test program, once for each state of its sources."""
    digest = hashlib.sha256(str(include_directory()).encode())
    for path in sorted([*SOURCES.iterdir(), *include_directory().rglob("*.h")]):
        digest.update(path.read_bytes())
    directory = request.config.cache.mkdir(f"bridge programs {digest.hexdigest()[:12]}")

    def built(name):
        program = directory / name
        if not program.exists():
            compile_program(SOURCES / f"{name}.cc", program, ["-O0", "-Wall", "-Wextra", "-Werror"])
        return str(program)

    return built


@pytest.fixture(scope="session")
def tables(build):
    return build("tables")


@pytest.fixture(scope="session")
def peer(build):
    return build("minimal-peer")


@pytest.fixture
def segment():
    """The path of a segment with a name of this test's own."""
    path = Path("/dev/shm", f"ns3bridge test {uuid.uuid4().hex}")
    yield path
    path.unlink(missing_ok=True)


@pytest.fixture
def execute(peer, tmp_path):
    """Runs a script by `ns3bridge exec`, beside a folder `tree` whose `./ns3 run` is the peer."""
    launcher = tmp_path / "tree/ns3"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\necho "$@" >>launches\nshift\n{shlex.quote(peer)} "$@"\n')
    launcher.chmod(0o755)

    def run(script, *arguments, status=0):
        (tmp_path / "script.py").write_text(script)
        command = [Path(sys.executable).with_name("ns3bridge"), "exec", "script.py", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def ns3ai_tree():
    if "NS3AI_TREE" not in os.environ:
        pytest.skip("set NS3AI_TREE to an ns-3 tree with ns3-ai's a-plus-b examples built in it")
    return Path(os.environ["NS3AI_TREE"])
