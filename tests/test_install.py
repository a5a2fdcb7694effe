import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-build-isolation", "--no-deps", "--no-index"]


def run(*command, cwd, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "MAKEFLAGS": "", "PIP_COMPILE": "0"} | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*command, cwd, **variables):
    result = run(*command, cwd=cwd, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The source archive, unpacked."""
    folder = tmp_path_factory.mktemp("sdist")
    build = "import backend, sys; backend.build_sdist(sys.argv[1])"
    succeed(sys.executable, "-c", build, folder, cwd=ROOT, PYTHONPATH="buildtools")
    (archive,) = folder.iterdir()
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def wheels(source):
    """The folder with ns-3's wheel, fetched as docs/install.md says."""
    folder = source.with_name("wheels")
    succeed(sys.executable, "buildtools/ns3_wheel.py", folder, cwd=source)
    # It needs cppyy, which `make setup` has taken minutes to compile.
    for built in Path(sys.prefix).glob("wheels/*cppyy*.whl", case_sensitive=False):
        shutil.copy(built, folder)
    return folder


def environment_with_dependencies(folder):
    """A new environment with links to this one's packages, all but rachlab's own."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(ours in package.name for ours in ("rachlab", "ns3bridge", "__pycache__")):
            (packages / package.name).symlink_to(package)
    return folder / "bin"


def test_a_wheel_of_the_source_archive_runs_the_main_job_elsewhere(source, wheels, tmp_path):
    copy = shutil.copytree(source, tmp_path / "source")
    quick_to_compile = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"
    # Built as a user's pip builds it: in isolation, by a Python that has no build tools.
    venv.create(tmp_path / "bare", symlinks=True)
    bare = ["--python", tmp_path / "bare/bin/python"]
    options = ["--no-deps", "--find-links", wheels, quick_to_compile]
    succeed(*PIP, *bare, "wheel", *options, copy, cwd=tmp_path)
    shutil.rmtree(copy)
    (wheel,) = tmp_path.glob("*.whl")
    (metadata,) = zipfile.Path(wheel).glob("*.dist-info/METADATA")
    assert "Requires-Dist: tensorflow>=" in metadata.read_text()  # that Python had none
    scripts = environment_with_dependencies(tmp_path / "environment")
    succeed(scripts / "python", *PIP[1:], "install", *OFFLINE, wheel, cwd=tmp_path)

    folder = tmp_path / "unrelated folder"
    folder.mkdir()
    where = succeed(scripts / "python", "-c", "import rachlab; print(rachlab.__file__)", cwd=folder)
    assert where.startswith(str(scripts.parent))
    short = ["--episodes", "1", "--eval-episodes", "1"]
    succeed(scripts / "rachlab", "run", "--baselines", *short, "--out", "main", cwd=folder)
    summary = json.loads((folder / "main" / "summary.json").read_text())
    assert summary["metrics"]["completed"] > 4000
    assert (folder / "main" / "report.html").is_file()

    few = ["--set", "users.count=3", "--eval-episodes", "1"]
    succeed(
        scripts / "rachlab", "run", "--scenario", "fullstack", "--agent", "rsrp", *few, cwd=folder
    )


@pytest.mark.parametrize(
    "command", [["make", "setup", f"PYTHON={sys.executable}"], [*PIP, "wheel", *OFFLINE, "."]]
)
def test_a_missing_compiler_is_named_before_anything_is_made(source, command):
    result = run(*command, cwd=source, CXX="no-such-compiler")
    assert result.returncode != 0
    assert "sudo apt install g++" in result.stderr
    assert not (source / ".venv").exists()


def test_a_missing_python_is_named(source):
    result = run("make", "setup", "PYTHON=python2.1", cwd=source)
    assert result.returncode != 0
    assert "There is no python2.1. Install Python 3.14" in result.stdout


@pytest.mark.parametrize(
    ("pretence", "advice"),
    [
        ("platform.machine = lambda: 'aarch64'", "docker compose up sim"),
        ("platform.system = lambda: 'Windows'", "WSL 2"),
        ("platform.libc_ver = lambda *_: ('glibc', '2.17')", "glibc 2.28"),
        ("platform.libc_ver = lambda *_: ('', '')", "glibc 2.28"),
        ("platform.python_version_tuple = lambda: ('3', '15', '0')", "PYTHON=python3.14"),
        ("sysconfig.get_path = lambda _: '.'", "-dev\n"),
        ("sys.modules['ensurepip'] = None", "-venv\n"),
    ],
)
def test_an_unsupported_machine_is_told_what_to_do(pretence, advice):
    code = f"import platform, sys, sysconfig; {pretence}; import preflight; preflight.check(True)"
    result = run(sys.executable, "-c", code, cwd=ROOT / "buildtools")
    assert result.returncode == 1
    assert advice in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("theirs", ["tensorflow", "tensorflow-cpu"])
def test_the_users_own_tensorflow_is_the_one_that_is_required(theirs, source, wheels, tmp_path):
    venv.create(tmp_path, symlinks=True)
    (packages,) = tmp_path.glob("lib/python*/site-packages")
    record = packages / f"{theirs.replace('-', '_')}-2.23.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {theirs}\nVersion: 2.23.0")
    dry = ["install", "--dry-run", "--no-deps", "--quiet", "--report=-", "-f", wheels, source]
    (ours,) = json.loads(succeed(*PIP, "--python", "bin/python", *dry, cwd=tmp_path))["install"]
    required = [name for name in ours["metadata"]["requires_dist"] if "tensorflow" in name]
    assert required == [f"{theirs}>=2.22.1"]
