"""One sweep on one core, and on two.

python benchmarks/sweep.py
"""

import os
from collections.abc import Iterator

from measure import RACHLAB, cost_of, print_table

SWEEP = ["sweep", "--agents", "rsrp,random,dqn", "--vary", "users.count=600,900", "--no-figures"]


def rows() -> Iterator[list[object]]:
    cores, first = sorted(os.sched_getaffinity(0)), 0.0
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])  # a sweep starts a worker for each core it may use
        seconds = cost_of(RACHLAB, *SWEEP).seconds
        first = first or seconds
        yield [count, f"{seconds:.1f}", f"{first / seconds:.2f}x"]


if __name__ == "__main__":
    print_table(["Cores", "Seconds for 30 runs", "Faster by"], rows())
