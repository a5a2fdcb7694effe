import gc
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

RACHLAB = Path(sys.executable).with_name("rachlab")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """For speed. Our own processes fill the cores, so a library's threads would only spin."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # as the command line has it
    # Many tests train the same network, and XLA need compile its update only once.
    compiled = tempfile.TemporaryDirectory()
    config.add_cleanup(compiled.cleanup)
    os.environ.setdefault("TF_XLA_FLAGS", f"--tf_xla_persistent_cache_directory={compiled.name}")


@pytest.fixture(scope="session", autouse=True)
def own_cache(request):
    """Compiled programs are kept from one test run to the next, but not in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(request.config.cache.mkdir("programs")))
        yield


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the test's folder, which becomes the working one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        return tmp_path / name

    return write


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
