"""Runs that are made on a spare core, while this process loads TensorFlow and trains."""

import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rachlab.files import atomic
from rachlab.runs.memory import available_bytes
from rachlab.runs.plan import Plan
from rachlab.sweep.pool import Pool, pack


@contextmanager
def beside(main: Plan, others: Mapping[Path, Plan]) -> Iterator[None]:
    """When the block ends, those that could be made meanwhile are in their folders.

    The rest, and any that failed, are left to the caller. A run with the user's code is never
    taken, since that need not be fit to send to a worker.
    """
    room = available_bytes() - main.memory_bytes
    has_time = main.episodes and len(os.sched_getaffinity(0)) > 1
    taken = [
        folder
        for folder, plan in others.items()
        if has_time and plan.memory_bytes < room and not (plan.code or folder.exists())
    ]
    # They are made elsewhere, since the main run takes only a folder that is empty.
    with (
        TemporaryDirectory(prefix="rachlab-") as scratch,
        ThreadPoolExecutor(1) as thread,
        closing(Pool()) as pool,
    ):
        failures = [
            thread.submit(pool.perform, pack(others[x]), Path(scratch, x.name)) for x in taken
        ]
        yield
        for folder, failure in zip(taken, failures, strict=True):
            if not failure.result():
                folder.parent.mkdir(exist_ok=True)
                with atomic(folder) as draft:
                    shutil.move(Path(scratch, folder.name), draft)
