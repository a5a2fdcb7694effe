"""Takes a folder for a run, without ever writing over another run's results."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

import tomli_w

from rachlab.files import has_visible_files, write_json, write_text
from rachlab.runs import folder as layout
from rachlab.runs.plan import Plan
from rachlab.runs.versions import versions
from rachlab_agents.settings import InputError


def new_folder(label: str) -> Path:
    """Make an empty folder under `runs/` whose name no other has."""
    stem = f"{label}-{datetime.now():%Y%m%d-%H%M%S}"
    stem = "".join(letter if letter.isalnum() or letter in "-_" else "-" for letter in stem)
    for attempt in count(1):
        path = Path("runs") / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return path


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and keep other processes from working in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another process is writing to {folder}") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def claim(folder: Path, plan: Plan) -> Iterator[None]:
    """Hold a folder that is empty, or has an unfinished run of this very plan."""
    with lock(folder):
        if layout.is_finished(folder):
            raise InputError(f"{folder} holds a finished run; choose another --out")
        identity = plan.identity()
        if (folder / layout.DESCRIPTION).exists():
            _check_same_plan(folder, identity)
            for draft in folder.glob(".[0-9]*-*"):  # left by a process that was killed
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
        elif has_visible_files(folder):
            raise InputError(f"{folder} is not empty; choose another --out")
        else:
            labels = {"scenario_name": plan.scenario_name, "oracle": plan.agent.oracle}
            description = {"format_version": layout.FORMAT_VERSION, **labels, **identity}
            description["versions"] = versions(plan.agent)
            write_json(folder / layout.DESCRIPTION, description)
        scenario = plan.scenario.model_dump(mode="json", exclude_none=True)
        write_text(folder / layout.SCENARIO, tomli_w.dumps(scenario))
        yield


def _check_same_plan(folder: Path, identity: dict[str, object]) -> None:
    earlier = layout.read_description(folder)
    differing = [key for key, value in identity.items() if earlier.get(key) != value]
    if differing:
        raise InputError(
            f"{folder} holds an unfinished run that differs in {', '.join(differing)}; repeat its "
            "command to resume it, or choose another --out"
        )
