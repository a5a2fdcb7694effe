"""The command line. This file imports little, so that Ctrl-C is ours from the first moment."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

INTERRUPTED = 130
#: Has an entry for each Ctrl-C. A library or a finaliser may swallow it, so `Meter` looks here.
interrupts: list[bool] = []


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0, 1 if a run failed, 2 for a fault in the input, or 130 if interrupted."""

    def interrupt(*_: object) -> NoReturn:
        interrupts.append(True)
        raise KeyboardInterrupt

    def report_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        if unraisable.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(unraisable)

    try:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, interrupt)
        sys.unraisablehook = report_unraisable
        gc.set_threshold(100_000)  # libraries make that many objects as they load, and keep them
        status = carry_out(list(sys.argv[1:] if arguments is None else arguments))
    except BaseException:
        # A library that is interrupted while it loads may raise anything.
        if not interrupts:
            raise
        status = INTERRUPTED
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.freeze()  # nor need they be searched for garbage on the way out
    sys.exit(status)


def carry_out(words: list[str]) -> int | None:
    # Starting a BLAS thread for each core costs more than our small products gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every package for them
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    import typer

    from rachlab.cli.commands import app
    from rachlab.cli.terminal import notices_once, say

    try:
        with notices_once():
            return app(words or ["--help"], prog_name="rachlab", standalone_mode=False)
    except typer.TyperException as error:
        message, status = getattr(error, "format_message", error.__str__)(), 2
    except Exception as error:
        if not (explained := _explain(error)):
            raise
        message, status = explained
    say(f"rachlab: {message}")
    return status


def _explain(error: Exception) -> tuple[str, int] | None:
    from ns3bridge import SimulatorError
    from rachlab_agents import InputError

    if isinstance(error, InputError):
        return " ".join(str(error).splitlines()), 2
    if isinstance(error, SimulatorError):
        return str(error), 1
    if isinstance(error, MemoryError):
        return f"out of memory: {error}", 1
    if isinstance(error, OSError) and error.errno:
        return f"{error.filename or 'cannot go on'}: {os.strerror(error.errno)}", 1
    return None
