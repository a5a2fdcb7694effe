"""An ns-2 movement file, as SUMO and BonnMotion export it, played by ns-3's own reader."""

import re
import subprocess
import tempfile

import numpy as np

from rachlab.bindings import native_path
from rachlab.models.trxp.sections import MAX_USERS
from rachlab_agents.interface import Array
from rachlab_agents.settings import InputError

_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE](?:-\d+|\+?0?\d))?"
_START = re.compile(rf"\$node_\((\d+)\) set ([XYZ])_ {_NUMBER}").fullmatch
_MOVE = re.compile(
    rf'\$ns_ at (?!-)({_NUMBER}) " ?\$node_\((\d+)\) setdest( {_NUMBER}){{2}} (?!-){_NUMBER} ?"'
).fullmatch


def waypoints(text: str) -> Array:
    """Rows of the node, the time in seconds, x and y.

    ns-3 skips a line that it cannot read, and takes moves to be in order, so both are seen to here.
    """
    starts: list[str] = []
    moves: list[tuple[float, str]] = []
    placed: set[tuple[int, str]] = set()
    nodes: set[int] = set()
    for number, line in enumerate(text.splitlines(), start=1):
        line = " ".join(line.partition("#")[0].split()).rstrip("; ")
        if move := _MOVE(line):
            moves.append((float(move[1]), line))
            nodes.add(int(move[2]))
        elif start := _START(line):
            starts.append(line)
            placed.add((int(start[1]), start[2]))
            nodes.add(int(start[1]))
        elif line and "$god_" not in line:  # ns-2's own table of routes
            raise InputError(
                f"line {number}: {line!r:.60} is neither a first position, as in "
                '$node_(0) set X_ 5, nor a move, as in $ns_ at 2 "$node_(0) setdest 9 7 1.5"'
            )
    for node in nodes:
        if node >= MAX_USERS:
            raise InputError(f"node {node} is past the limit of {MAX_USERS:,} users")
        if not {(node, "X"), (node, "Y")} <= placed:
            raise InputError(f"node {node} has no first position; set its X_ and its Y_")
    if not nodes:
        raise InputError("places no node")
    moves.sort(key=lambda move: move[0])
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as tidy:
        tidy.write("\n".join([*starts, *(line for _, line in moves), ""]))
        tidy.flush()
        command = [native_path("ns2-waypoints"), f"--file={tidy.name}", f"--nodes={max(nodes) + 1}"]
        written = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    return np.frombuffer(written).reshape(-1, 4)
