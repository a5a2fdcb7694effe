"""Worker processes. Each run has one to itself, so a run that crashes takes no other with it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from rachlab.runs.folder import DESCRIPTION
from rachlab.runs.plan import Plan
from rachlab_agents.settings import InputError

# The runs fill the cores, so a library's own threads would only fight over them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CHECKPOINT_SECONDS = 60

#: Each run's folder as the run ends, with what went wrong, if anything did.
Endings = Generator[tuple[Path, str | None], None, None]


class Order(NamedTuple):
    """A plan that needs no file of the sender's: a user's agent class travels by value."""

    plan: bytes
    model_files: dict[str, bytes]

    @classmethod
    def of(cls, plan: Plan) -> "Order":
        try:
            pickled = cloudpickle.dumps(plan)
        except Exception as error:
            raise InputError(
                f"agent '{plan.agent_name}' cannot be sent to a worker ({error}); make that "
                "object in __init__, not at the top of its file"
            ) from None
        return cls(pickled, {path.name: path.read_bytes() for path in _model_files(plan.model)})


def _model_files(model: Path | None) -> set[Path]:
    """A model, and whatever its learner saved beside it in a run's folder."""
    if model is None:
        return set()
    beside = model.parent.iterdir() if model.with_name(DESCRIPTION).exists() else ()
    results = (".parquet", ".csv", ".html")
    return {model, *(path for path in beside if path.is_file() and path.suffix not in results)}


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        # The child inherits the mask. It hears of Ctrl-C once, from us, and keeps a checkpoint.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rachlab.sweep.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | path,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()

    def wait(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_CHECKPOINT_SECONDS)
        self.process.kill()
        self.connection.close()
        with self.process:  # closes its standard input
            return self.process.wait()


class Pool:
    """Starts a worker whenever a thread asks for a run and none is idle."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._closed = False

    def perform(self, order: Order, folder: Path) -> str | None:
        """Carry out a run in a folder. Gives None, or what went wrong, with the gist first."""
        with self._lock:
            if self._closed:
                return "the sweep was stopped"
            if not self._idle:
                self._all.append(_Worker())
                self._idle.append(self._all[-1])
            worker = self._idle.pop()
        try:
            worker.connection.send((*order, folder))
            failure, spent = worker.connection.recv()
        except (EOFError, OSError):
            status = worker.wait()
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return f"its process died: {cause}"
        if spent:
            worker.wait()
        else:
            self._idle.append(worker)
        return failure

    def close(self) -> None:
        """Ask the workers to stop, and wait while any that is training saves a checkpoint."""
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.process.terminate()
        for worker in self._all:
            worker.wait()
