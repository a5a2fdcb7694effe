"""What it costs to read recorded arrivals and movement, as the files grow.

python benchmarks/traces.py
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import RACHLAB, cost_of, print_table

USERS = 10_000
ROWS = (10_000, 100_000, 1_000_000, 3_000_000)


def write_file(folder: Path, kind: str, rows: int) -> str:
    """Unsorted rows, at 2,000 a second. Gives the setting that names the file."""
    rng = np.random.default_rng(0)
    user, seconds = np.arange(rows) % USERS, rng.permutation(rows) / 2_000
    x, y = rng.uniform(0, 250, (2, rows))
    if kind == "Arrivals":
        columns, header, line = [user, seconds], "user,time_s", "%d,%.4f"
    elif kind == "Movement":
        columns, header, line = [user, seconds, x, y], "user,time_s,x,y", "%d,%.4f,%.2f,%.2f"
    else:
        columns, line = [seconds, user, x, y], '$ns_ at %.4f "$node_(%d) setdest %.2f %.2f 9.0"'
        header = "\n".join(f"$node_({n}) set {axis}_ 9" for n in range(USERS) for axis in "XY")
    path = folder / ("trace.tcl" if kind == "ns-2" else "trace.csv")
    np.savetxt(path, np.column_stack(columns), line, header=header, comments="")
    return f"{'traffic.file' if kind == 'Arrivals' else 'users.movement'}={path}"


def costs(folder: Path) -> Iterator[list[str]]:
    for kind in "Arrivals", "Movement", "ns-2":
        options = ["--agent", "rsrp", "--eval-episodes", 1, "--no-figures"]
        each = [
            cost_of(RACHLAB, "run", *options, "--set", write_file(folder, kind, rows))
            for rows in ROWS
        ]
        yield [
            kind,
            *(f"{x.seconds:.1f} s" + f", {x.peak_mb:,.0f} MB" * (x.seconds > 1.5) for x in each),
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["A whole run on", *(f"{rows:,} rows" for rows in ROWS)], costs(Path(folder)))
