"""The program of a worker process: it carries out one run after another, as its parent asks.

It lives on between runs because TensorFlow takes longer to import than many a run takes.
"""

import os
import pickle
import resource
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from rachlab.runs.execute import execute

# TensorFlow keeps what it compiled for each run, so a worker that has grown makes way for another.
_RETIRE_KB = 1_500_000


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        spent = False
        while not spent:
            failure = _attempt(*connection.recv())
            spent = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _RETIRE_KB
            connection.send((failure, spent))
    os._exit(0)  # TensorFlow is slow to tear down, and nothing is left to save


def _end_with_parent() -> None:
    """Standard input is a pipe that the parent never writes to, so it ends when the parent does."""
    os.read(0, 1)
    os._exit(1)


def _attempt(pickled_plan: bytes, model_files: dict[str, bytes], folder: Path) -> str | None:
    """None, or what went wrong: one line, then the traceback."""
    try:
        plan = pickle.loads(pickled_plan)
        with tempfile.TemporaryDirectory(prefix="rachlab-") as scratch:
            for name, content in model_files.items():
                Path(scratch, name).write_bytes(content)
            if plan.model:
                plan = replace(plan, model=Path(scratch, plan.model.name))
            execute(plan, folder)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        return f"{type(error).__name__}: {cause}\n\n{traceback.format_exc()}"
    finally:
        sys.stdout.flush()
    return None


if __name__ == "__main__":
    main()
