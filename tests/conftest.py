import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

RACHLAB = Path(sys.executable).with_name("rachlab")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def start(tmp_path):
    """Starts the real command in the test's folder, and kills whatever the test leaves."""
    started = []

    def start(*words, program=RACHLAB):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(psutil.Popen([program, *map(str, words)], cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                member.kill()
        process.communicate()


@pytest.fixture
def cli(start):
    """Runs the real command to its end; gives its output, or its errors if it is to fail."""

    def cli(*words, status=0):
        process = start(*words)
        output, errors = process.communicate(timeout=300)
        assert process.returncode == status, output + errors
        return errors if status else output

    return cli


@pytest.fixture(scope="session")
def eventually():
    def holds(condition, seconds=10):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.01)
        return condition()

    return holds


@pytest.fixture(scope="session")
def is_gone():
    def gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return gone
