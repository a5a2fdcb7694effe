"""What the benchmarks share: timing a whole command, and printing a table."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

RACHLAB = Path(sys.executable).with_name("rachlab")
SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # resident memory of the command and its children together


def cost_of(*command: object, status: int = 0, cwd: Path | None = None) -> Cost:
    """Run a command, in an empty folder unless given one, from its start to its exit."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd or empty, stdout=output, stderr=output
        )
        while process.poll() is None:
            if time.perf_counter() - start > 1:  # sampling would disturb a short command
                peak = max(peak, resident_bytes(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(SAMPLE_SECONDS)
            else:
                time.sleep(0.002)
        seconds = time.perf_counter() - start
        if process.returncode != status:
            output.seek(0)
            sys.exit(f"{command} ended with {process.returncode}:\n{output.read()}")
    return Cost(seconds, peak / 1e6)


def resident_bytes(pid: int) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
