"""The command line. Commands import what they need when called, so help and errors are quick."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from rachlab.cli import look, reproduce, results, run, sweep

app = typer.Typer(
    help="Train and compare random-access agents against ns-3. Start with: rachlab compare",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
app.command()(run.run)
app.command()(sweep.compare)
app.command()(sweep.sweep)
app.command()(reproduce.reproduce)
app.command()(results.report)
app.command("list")(look.list_names)
app.command()(look.deployment)
app.command()(look.trace)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0, 1 if a run failed, 2 for a fault in the input, or 130 if interrupted."""
    # Starting a BLAS thread for each core costs more than our small products gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        sys.exit(app(words or ["--help"], prog_name="rachlab", standalone_mode=False))
    except typer.TyperException as error:
        _fail(getattr(error, "format_message", error.__str__)(), 2)
    except Exception as error:
        from ns3bridge import SimulatorError
        from rachlab_agents import InputError

        if isinstance(error, InputError):
            _fail(" ".join(str(error).splitlines()), 2)
        if isinstance(error, SimulatorError):
            _fail(str(error), 1)
        if isinstance(error, OSError) and error.filename:
            _fail(f"{error.filename}: {error.strerror}", 1)
        raise


def _fail(message: str, status: int) -> NoReturn:
    print(f"rachlab: {message}", file=sys.stderr)
    sys.exit(status)
