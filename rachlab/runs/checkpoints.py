"""Keeps a learner's progress, so that stopped training goes on where it was."""

import json
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from rachlab.files import atomic, write_json
from rachlab_agents.interface import Learner

_PROGRESS = "progress.json"


class Checkpoint(NamedTuple):
    episodes: int = 0
    log_bytes: int = 0  # of the episode log, at that point


def save(folder: Path, learner: Learner, checkpoint: Checkpoint, resumable: bool) -> None:
    path = folder / f"checkpoint-{checkpoint.episodes:08d}"
    if path.exists():
        return
    older = _all(folder)
    with atomic(path) as draft:
        draft.mkdir()
        learner.save(draft, resumable)
        write_json(draft / _PROGRESS, checkpoint._asdict())
    for stale in older:
        shutil.rmtree(stale)


def restore(folder: Path, learner: Learner) -> Checkpoint:
    """Load the newest checkpoint into the learner, if there is one."""
    for newest in _all(folder)[-1:]:
        learner.load(newest / learner.model_file)
        return Checkpoint(**json.loads((newest / _PROGRESS).read_text()))
    return Checkpoint()


def discard(folder: Path) -> None:
    for path in _all(folder):
        shutil.rmtree(path)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into a flag, so that training stops between episodes."""
    asked = threading.Event()

    def ask(number: int, frame: FrameType | None) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    handles_signals = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if handles_signals else ()
    before = {number: signal.signal(number, ask) for number in numbers}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _all(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-*"))
