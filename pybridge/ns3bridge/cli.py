"""The `ns3bridge` command."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ns3bridge.build import BuildError, compile_program, include_directory
from ns3bridge.process import SimulatorError
from ns3bridge.schema import ACTION_MASK, Column, Table
from ns3bridge.simulator import Simulator

app = typer.Typer(
    help="Connect any ns-3 program to Python.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command("compile")
def compile_scenario(
    source: Annotated[Path, typer.Argument(help="The C++ file.")],
    flags: Annotated[list[str] | None, typer.Argument(help="For the compiler, after --.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="By default, the source's stem.")
    ] = None,
) -> None:
    """Compile a one-file scenario against the installed ns-3."""
    compile_program(source, output or Path(source.stem), flags or [])


@app.command("include-dir")
def print_include_directory() -> None:
    """Print the directory of the C++ headers, for a build in your own ns-3 tree."""
    print(include_directory())


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(help="The program and its arguments.")],
    seed: Annotated[int, typer.Option(min=0, max=2**64 - 1, help="The episode's seed.")] = 1,
) -> None:
    """Run one episode with random actions, showing the program's tables and its output."""
    with Simulator(command, show_output=True, connect_timeout=None) as simulator:
        schema = simulator.schema
        several = len(schema.replies) > 1
        replies = {f"actions{f' for {x}' * several}": y for x, y in schema.replies.items()}
        for table, columns in [*schema.tables.items(), *replies.items()]:
            described = (f"{name} {x.dtype}{list(x.shape) or ''}" for name, x in columns.items())
            print(f"{table}: {', '.join(described)}", flush=True)
        random = np.random.default_rng(seed)
        start, steps = time.perf_counter(), 0
        tables, terminated, truncated = simulator.reset(seed)
        while not (terminated or truncated):
            actions = {x: _reply(random, y, tables[x]) for x, y in schema.replies.items()}
            tables, terminated, truncated = simulator.step(
                actions if several else actions.get(schema.answered or "", {})
            )
            steps += 1
        ending = "terminated" if terminated else "truncated"
        print(f"{ending} after {steps} steps, in {time.perf_counter() - start:.3f} s")


@app.command("exec", context_settings={"allow_interspersed_args": False})
def execute(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The Python file.")],
    arguments: Annotated[list[str] | None, typer.Argument(help="For the script.")] = None,
    binding: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="A binding's C++ source, if it is not beside the script."),
    ] = None,
) -> None:
    """Run a script that was written for ns3-ai, unchanged."""
    from ns3bridge.ns3ai.script import run_script

    run_script(script, arguments or [], binding or [])


def _reply(random: np.random.Generator, actions: dict[str, Column], asked: Table) -> dict[str, Any]:
    mask = asked.get(ACTION_MASK)
    if mask is not None and mask.ndim == 2 and mask.size and len(actions) == 1:
        allowed = (mask * (1 + random.random(mask.shape))).argmax(axis=1)
        return {name: allowed + (x.choices or range(1)).start for name, x in actions.items()}
    rows = len(next(iter(asked.values()), ()))
    return {name: _draw(random, column, rows) for name, column in actions.items()}


def _draw(random: np.random.Generator, column: Column, rows: int) -> Any:
    """Uniform within the limits. A missing limit is taken to be one from the other, or 0 and 1."""
    low = np.where(np.isfinite(column.low), column.low, np.minimum(0, np.subtract(column.high, 1)))
    high = np.where(np.isfinite(column.high), column.high, low + 1)
    shape = (rows, *column.shape)
    if column.dtype.kind == "f":
        return random.uniform(low, high, shape)
    return random.integers(
        np.ceil(low).astype(int), np.floor(high).astype(int), shape, endpoint=True
    )


def main() -> None:
    try:
        app()
    except (BuildError, SimulatorError) as error:
        sys.exit("\n".join([f"error: {error}", *getattr(error, "__notes__", ())]))
