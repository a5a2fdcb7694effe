"""Worker processes. Each run has one to itself, so a run that crashes takes no other with it.

A worker lives on between runs, because TensorFlow takes longer to import than many a run takes.
"""

import os
import pickle
import re
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Generator, Mapping
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cloudpickle
from loky import ProcessPoolExecutor

from rachlab.runs.plan import Plan
from rachlab_agents.settings import InputError

# The runs fill the cores, so a library's own threads would only fight over them.
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONFAULTHANDLER": "",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # it would take loading TensorFlow for a leak
}
# TensorFlow keeps what it compiled for each run, so a worker that has grown makes way for another.
RETIRE_KB = 1_500_000
_STOPPED = "the sweep was stopped"

#: Each run's folder as the run ends, with what went wrong, if anything did.
Results = Generator[tuple[Path, str | None]]


def pack(plan: Plan) -> bytes:
    """The user's classes and functions travel by value, in the version that was planned."""
    try:
        return cloudpickle.dumps(plan)
    except Exception as error:
        raise InputError(
            f"the code behind '{plan.agent_name}' cannot be sent to a worker ({error}); make that "
            "object in __init__, not at the top of its file"
        ) from None


def run_locally(plans: Mapping[Path, Plan], workers: int) -> Results:
    packed = {folder: pack(plan) for folder, plan in plans.items()}
    with ThreadPoolExecutor(workers) as threads, closing(Pool()) as pool:
        folders = {threads.submit(pool.perform, packed[folder], folder): folder for folder in plans}
        # An interrupt inside `as_completed` leaves futures locked, and their threads stuck.
        ended: SimpleQueue[Future[str | None]] = SimpleQueue()
        for future in folders:
            future.add_done_callback(ended.put)
        for future in (ended.get() for _ in folders):
            yield folders[future], future.result()


class Pool:
    """Starts a worker whenever a thread asks for a run and none is idle."""

    def __init__(self) -> None:
        self._pids: dict[Any, int] = {}
        self._idle: list[Any] = []
        self._closed = False

    def perform(self, plan: bytes, folder: Path) -> str | None:
        """Carry out a run in a folder. Gives None, or what went wrong, with the gist first."""
        if self._closed:
            return _STOPPED
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = ProcessPoolExecutor(1, initializer=_end_with_parent, env=_ENVIRONMENT)
        try:
            self._pids[worker] = _start(worker)
            failure, peak_kb = _STOPPED, 0
            if not self._closed:  # while the worker was starting
                failure, peak_kb = worker.submit(_attempt, plan, folder).result()
        except BrokenExecutor as error:
            cause = re.search(r"\{(.*?)\}", str(error))
            failure, peak_kb = f"its process died: {cause[1] if cause else error}", RETIRE_KB
        self._pids.pop(worker, None)
        if peak_kb >= RETIRE_KB or self._closed:
            worker.shutdown(kill_workers=True)
        else:
            self._idle.append(worker)
        return failure

    def close(self) -> None:
        """Ask the workers to stop. One that is training saves a checkpoint first."""
        self._closed = True
        for pid in list(self._pids.values()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        while self._idle:
            self._idle.pop().shutdown(kill_workers=True)  # TensorFlow is slow to tear down


def _start(worker: Any) -> int:
    """A worker inherits the mask. It hears of Ctrl-C once, from us, and keeps a checkpoint."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return worker.submit(os.getpid).result()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _end_with_parent() -> None:
    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


def _attempt(plan: bytes, folder: Path) -> tuple[str | None, int]:
    """In a worker: what went wrong, as one line and then the traceback, and its peak memory."""
    from rachlab.runs.execute import execute

    failure = None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        execute(pickle.loads(plan), folder)
    except BaseException as error:
        gist = str(error).partition("\n")[0]
        failure = f"{type(error).__name__}: {gist}\n\n{traceback.format_exc()}"
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout.flush()
    return failure, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
