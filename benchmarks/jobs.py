"""The main job beside the other jobs that train, each as a whole process.

python benchmarks/jobs.py
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from measure import RACHLAB, cost_of, print_table

MAIN_JOB = [sys.executable, Path(__file__).resolve().parents[1] / "agents" / "run_dqn.py"]
JOBS = {
    "The main job": MAIN_JOB,
    "The main job on `dense-nr`": [*MAIN_JOB, "--scenario", "dense-nr"],
    "The main job on `tr37868-control`": [*MAIN_JOB, "--scenario", "tr37868-control"],
    "The main job on `leo-iot`": [*MAIN_JOB, "--scenario", "leo-iot", "--agent", "ppo"],
    "The main job with `ppo`": [*MAIN_JOB, "--agent", "ppo"],
    "`pretrained` on `dense`": [RACHLAB, "run", "--agent", "pretrained"],
    "`pretrained` on `massive`": [RACHLAB, "run", "--agent", "pretrained", "--scenario", "massive"],
    "`random` on `dense`": [RACHLAB, "run", "--agent", "random"],
    "`random` on `massive`": [RACHLAB, "run", "--agent", "random", "--scenario", "massive"],
}


def rows() -> Iterator[list[str]]:
    first = 0.0
    for name, command in JOBS.items():
        seconds, peak_mb = cost_of(*command)
        first = first or seconds
        yield [
            name,
            f"{seconds:.1f}",
            f"{seconds / first:.2f}x",
            f"{peak_mb:,.0f}" if peak_mb else "",
        ]


if __name__ == "__main__":
    print_table(["Job", "Seconds", "Of the main job", "Peak memory, MB"], rows())
