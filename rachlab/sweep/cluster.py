"""Runs on a Dask cluster. Plans go out and run folders come back, so no disk is shared."""

import json
import logging
import shutil
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from distributed import Client, as_completed, get_worker

from rachlab.files import atomic, write_json
from rachlab.runs.folder import DESCRIPTION
from rachlab.runs.plan import Plan
from rachlab.runs.versions import versions
from rachlab.sweep.pool import Endings, Order, Pool
from rachlab_agents.selectors import Random
from rachlab_agents.settings import InputError

CONNECT_SECONDS = 10

_pool = Pool()  # on a Dask worker; its processes end when that worker does


def run_on_cluster(plans: Mapping[Path, Plan], address: str) -> Endings:
    orders = {folder: Order.of(plan) for folder, plan in plans.items()}
    codes = {folder: versions(plan.agent)["code"] for folder, plan in plans.items()}
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.warning("%s has no workers yet; waiting for one", address)
        ours = versions(Random)["code"]
        folders = {
            client.submit(partial(_perform, order, ours), pure=False, priority=-rank): folder
            for rank, (folder, order) in enumerate(orders.items())
        }
        for future in as_completed(list(folders), loop=client.loop):
            folder = folders.pop(future)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = f"the cluster lost it: {type(error).__name__}: {error}"
            future.release()
            if isinstance(outcome, dict):
                _unpack(outcome, folder, codes[folder])
            yield folder, outcome if isinstance(outcome, str) else None


def _perform(order: Order, code: str) -> dict[str, bytes] | str:
    """On a Dask worker: the files of the finished run, or what went wrong."""
    worker = get_worker()
    if versions(Random)["code"] != code:
        return f"worker {worker.address} has another version of rachlab or of its libraries"
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        folder = Path(scratch)
        failure = _pool.perform(order, folder)
        files = (path for path in folder.rglob("*") if path.is_file())
        return failure or {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _unpack(files: Mapping[str, bytes], folder: Path, code: str) -> None:
    with atomic(folder) as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        description = json.loads(files[DESCRIPTION])
        description["versions"]["code"] = code  # the worker could not read a user's agent file
        write_json(draft / DESCRIPTION, description)
        shutil.rmtree(folder, ignore_errors=True)  # an unfinished local attempt at this run
