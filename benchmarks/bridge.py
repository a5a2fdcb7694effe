"""Times ns3bridge beside ns3-ai, on the task of ns3-ai's add-two-numbers examples.

    python benchmarks/bridge.py NS3_TREE

NS3_TREE holds a built ns3-ai whose three a-plus-b examples print nothing, with APB_SIZE at 900.
The columns are ns3-ai on both sides, the same programs and Python as `ns3bridge exec` runs them,
those programs under ns3bridge's own Python interface, and ns3bridge on both sides.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table

from ns3bridge import Simulator, SimulatorError
from ns3bridge.build import compile_program
from ns3bridge.env import BridgeEnv
from ns3bridge.ns3ai import MessageProgram
from ns3bridge.ns3ai.env import Ns3AiEnv
from ns3bridge.ns3ai.script import stand_in_for_ns3ai

ROWS = 900
TERMS, SUM = [("a", "u4"), ("b", "u4")], [("sum", "u4")]
TARGETS = {"struct": "ns3ai_apb_msg_stru", "vector": "ns3ai_apb_msg_vec", "gym": "ns3ai_apb_gym"}
TARGETS |= {"tuned vector": TARGETS["vector"], "table": TARGETS["struct"]}
STRUCTS = ("struct", "table")
SEGMENT = Path("/dev/shm/My Seg")
PATIENCE_SECONDS = 2.0


@dataclass
class Session:
    """A started program: `run(n)` makes n round trips."""

    run: Callable[[int], None]
    reset: Callable[[], object] | None = None


Contender = Callable[[str], contextlib.AbstractContextManager[Session]]


def gym_session(env: Any, as_list: bool) -> Session:
    state = [env.reset()[0]]

    def run(steps: int) -> None:
        observation = state[0]
        for _ in range(steps):
            total = observation[0] + observation[1]
            observation = env.step([total] if as_list else total)[0]
        state[0] = observation

    def reset() -> None:
        state[0] = env.reset()[0]

    return Session(run, reset)


@contextlib.contextmanager
def stock(tree: Path, mode: str, under_exec: bool = False) -> Iterator[Session]:
    contrib = tree / "contrib"
    for module in ("ns3ai_utils.py", "messages_pb2.py", "ns3ai_gym_env", "ns3ai_*_py*.so"):
        sys.path += [str(path.parent) for path in contrib.rglob(module)]
    if under_exec:
        stand_in_for_ns3ai(contrib.rglob("apb_py.cc"))
    if mode == "gym":
        from ns3ai_gym_env.envs import Ns3Env

        env = Ns3Env(TARGETS[mode], tree)
        try:
            yield gym_session(env, as_list=True)
        finally:
            env.close()
        return

    from ns3ai_utils import Experiment

    is_vector = mode not in STRUCTS
    binding = __import__("ns3ai_apb_py_vec" if is_vector else "ns3ai_apb_py_stru")
    experiment = Experiment(TARGETS[mode], tree, binding, True, is_vector, ROWS, 1 << 16)
    link = experiment.run()

    def run_struct(steps: int) -> None:
        for _ in range(steps):
            link.PyRecvBegin()
            assert not link.PyGetFinished()
            total = link.GetCpp2PyStruct().a + link.GetCpp2PyStruct().b
            link.PyRecvEnd()
            link.PySendBegin()
            link.GetPy2CppStruct().c = total
            link.PySendEnd()

    def run_vector(steps: int) -> None:
        for _ in range(steps):
            link.PyRecvBegin()
            assert not link.PyGetFinished()
            link.PySendBegin()
            if mode == "vector":
                for i in range(ROWS):
                    total = link.GetCpp2PyVector()[i].a + link.GetCpp2PyVector()[i].b
                    link.GetPy2CppVector()[i].c = total
            else:
                terms, sums = link.GetCpp2PyVector(), link.GetPy2CppVector()
                for i in range(ROWS):
                    pair = terms[i]
                    sums[i].c = pair.a + pair.b
            link.PyRecvEnd()
            link.PySendEnd()

    try:
        yield Session(run_vector if is_vector else run_struct)
    finally:
        experiment.kill()


@contextlib.contextmanager
def messages(command: list[Any], mode: str) -> Iterator[Session]:
    with MessageProgram(
        command, TERMS, SUM, vector_size=None if mode in STRUCTS else ROWS
    ) as program:

        def run_struct(steps: int) -> None:
            for terms in itertools.islice(program, steps):
                program.send(terms.a + terms.b)

        def run_vector(steps: int) -> None:
            for terms in itertools.islice(program, steps):
                program.send(terms["a"] + terms["b"])

        yield Session(run_struct if mode in STRUCTS else run_vector)


@contextlib.contextmanager
def mixed(tree: Path, mode: str) -> Iterator[Session]:
    command = [next(x for x in (tree / "build").rglob(f"*{TARGETS[mode]}*") if is_program(x))]
    if mode == "gym":
        with Ns3AiEnv(command) as env:
            yield gym_session(env, as_list=True)
    else:
        with messages(command, mode) as session:
            yield session


@contextlib.contextmanager
def ours(program: Path, mode: str) -> Iterator[Session]:
    if mode == "struct":
        with messages([program], mode) as session:
            yield session
    elif mode == "gym":
        with BridgeEnv([program, "1"]) as env:
            yield gym_session(env, as_list=False)
    else:
        with Simulator([program, "1" if mode == "table" else str(ROWS)]) as simulator:
            state = [simulator.reset(1)]

            def run(steps: int) -> None:
                for _ in range(steps):
                    terms = state[0].tables["terms"]["terms"]
                    state[0] = simulator.step(terms[:, 0] + terms[:, 1])

            def run_one_row(steps: int) -> None:
                for _ in range(steps):
                    terms = state[0].tables["terms"]["terms"]
                    state[0] = simulator.step(terms.item(0) + terms.item(1))

            yield Session(run_one_row if mode == "table" else run)


def is_program(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK) and path.suffix != ".so"


def simulator_process() -> psutil.Process:
    children = psutil.Process().children(recursive=True)
    return [x for x in children if "apb" in x.exe() or "bridge_sum" in x.exe()][-1]


def round_trip(contender: Contender, mode: str, steps: int) -> float:
    """Microseconds, as the median of nine batches."""
    with contender(mode) as session:
        session.run(steps // 2)
        times = []
        for _ in range(9):
            start = time.perf_counter()
            session.run(steps)
            times.append(time.perf_counter() - start)
    return statistics.median(times) / steps * 1e6


def on_one_core(contender: Contender) -> float:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    return round_trip(contender, "struct", 8)


def reset(contender: Contender) -> float:
    """Milliseconds, in the middle of an episode."""
    with contender("gym") as session:
        assert session.reset
        times = []
        for _ in range(3):
            session.run(10)
            start = time.perf_counter()
            session.reset()
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def idle_cpu(contender: Contender) -> float:
    """Percent of a core, while the agent takes 10 ms over each decision."""
    with contender("struct") as session:
        session.run(10)
        clock = Path(f"/proc/{simulator_process().pid}/schedstat")
        used, start = int(clock.read_text().split()[0]), time.perf_counter_ns()
        for _ in range(50):
            time.sleep(0.01)
            session.run(1)
        return 100 * (int(clock.read_text().split()[0]) - used) / (time.perf_counter_ns() - start)


def simulator_killed(contender: Contender) -> float:
    """Milliseconds until Python raises."""
    with contender("struct") as session:
        session.run(10)
        simulator_process().kill()
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)  # whose default action is fatal
        with contextlib.suppress(SimulatorError):
            session.run(10)
        return (time.perf_counter() - start) * 1e3


def wait_to_be_killed(contender: Contender, report: Any) -> None:
    with contender("struct") as session:
        session.run(10)
        report.send(simulator_process().pid)
        threading.Event().wait()


def python_killed(contender: Contender) -> str:
    receiver, sender = multiprocessing.Pipe()
    with child_process(lambda: wait_to_be_killed(contender, sender)) as child:
        simulator = psutil.Process(receiver.recv())
        child.kill()
        time.sleep(0.3)
        left = ["segment"] if SEGMENT.exists() else []
        with contextlib.suppress(psutil.NoSuchProcess):
            if simulator.status() != psutil.STATUS_ZOMBIE:
                left.append("process")
                simulator.kill()
    return " and ".join(left) or "nothing"


@contextlib.contextmanager
def child_process(job: Callable[[], object]) -> Iterator[Any]:
    """ns3-ai allows one experiment per process, and prints about it."""

    def quietly() -> None:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        job()

    if SEGMENT.exists():
        sys.exit(f"{SEGMENT} exists, and ns3-ai would take it over: end that run, or remove it")
    child = multiprocessing.get_context("fork").Process(target=quietly)
    child.start()
    try:
        yield child
    finally:
        child.join()
        SEGMENT.unlink(missing_ok=True)


def isolated(measure: Callable[[Contender], float], contender: Contender) -> float | None:
    """None if the measurement ran out of patience."""
    receiver, sender = multiprocessing.Pipe()
    with child_process(lambda: sender.send(measure(contender))) as child:
        child.join()
    if child.exitcode == -signal.SIGALRM:
        return None
    if child.exitcode:
        sys.exit("a measurement failed")
    return receiver.recv()


# Each row: what is measured, how, and whether ratios make sense.
CASES: list[tuple[str, Callable[[Contender], float], bool]] = [
    ("Struct round trip, µs", lambda x: round_trip(x, "struct", 1000), True),
    ("The same as a table of one row, µs", lambda x: round_trip(x, "table", 1000), True),
    (f"Vector of {ROWS} records, µs", lambda x: round_trip(x, "vector", 100), True),
    ("The same, ns3-ai's loop tuned, µs", lambda x: round_trip(x, "tuned vector", 100), True),
    ("Gymnasium step, µs", lambda x: round_trip(x, "gym", 1000), True),
    ("Round trip on one core, µs", on_one_core, True),
    ("Reset, ms", reset, True),
    ("Simulator's CPU while the agent thinks, %", idle_cpu, False),
    ("Simulator killed: error after, ms", simulator_killed, False),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tree", type=Path, help="an ns-3 tree with ns3-ai built in it")
    parser.add_argument("--repeats", type=int, default=5, help="of each timing, interleaved")
    arguments = parser.parse_args()
    tree = arguments.tree.resolve()
    table = Table("", "ns3-ai", "Unchanged script", "ns3-ai program, our Python", "ns3bridge")
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "bridge_sum")
        compile_program(Path(__file__).with_name("bridge_sum.cc"), program)
        contenders: list[Contender] = [
            lambda mode: stock(tree, mode),
            lambda mode: stock(tree, mode, under_exec=True),
            lambda mode: mixed(tree, mode),
            lambda mode: ours(program, mode),
        ]
        for name, measure, is_timing in CASES:
            repeats = range(arguments.repeats if is_timing else 1)
            runs = [[isolated(measure, x) for x in contenders] for _ in repeats]
            values = [None if None in x else statistics.median(x) for x in zip(*runs, strict=True)]
            cells = [f"over {PATIENCE_SECONDS:g} s" if x is None else f"{x:.4g}" for x in values]
            for column in (1, 2, 3) if is_timing else ():
                cells[column] += f" ({values[0] / values[column]:,.1f}x)"
            table.add_row(name, *cells)
        table.add_row("Python killed: left behind", *map(python_killed, contenders))
    Console(width=150).print(table)


if __name__ == "__main__":
    main()
