"""What the commands show: tables on standard output, and progress on standard error."""

import logging
import math
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rachlab.cli import interrupts

if TYPE_CHECKING:
    from rachlab.report.table import Table
    from rachlab.sweep.store import Status

LOG_SECONDS = 5


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def notices_once() -> Iterator[None]:
    """A grid plans each scenario many times, and what is said of it is worth saying once."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = record.getMessage() in said
        said.add(record.getMessage())
        return not known

    logging.getLogger("rachlab").addFilter(is_new)
    try:
        yield
    finally:
        logging.getLogger("rachlab").removeFilter(is_new)


def show(tables: Iterable[Table]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False)
    for table in tables:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, numeric in zip(table.columns, table.numeric, strict=True):
            grid.add_column(heading, justify="right" if numeric else "left")
        for row in table.rows:
            grid.add_row(*map(str, row))
        console.print(f"\n{table.title}", style="bold")
        # A narrow terminal wraps the lines, where Rich would cut the numbers short.
        Console(markup=False, highlight=False, emoji=False, width=10_000).print(grid)
        if table.notes:
            console.print(" ".join(table.notes), style="dim")
    print()


@contextmanager
def resumable(out: Path | None, label: str) -> Iterator[Path]:
    """Give the folder for a command's results, and say how to go on if it is stopped."""
    from rachlab.runs.claim import out_folder

    with out_folder(out, label) as folder:
        try:
            yield folder
        except KeyboardInterrupt, OSError:
            say(f"Stopped. To go on, repeat the command with --out {shlex.quote(str(folder))}")
            raise


class Meter:
    """A bar with the time left. Without a terminal, it is a line every few seconds."""

    def __init__(self) -> None:
        self._label = ""
        self._bar: Any = None
        self._first = (0.0, 0.0)  # when this stage was first heard of, and how far it had got
        self._logged = time.monotonic()

    def update(
        self, label: str, done: int, total: int, detail: str, share: float | None = None
    ) -> None:
        """`share` is how much of the work is done, if the steps differ in length."""
        if interrupts:
            raise KeyboardInterrupt
        now, share = time.monotonic(), done / total if share is None else share
        if label != self._label:
            self.close()
            self._label, self._first = label, (now, share)
        since, start = self._first
        if start < share and done < total:
            left = timedelta(seconds=math.ceil((now - since) * (1 - share) / (share - start)))
            detail = f"{detail}  {left} left"
        text = f"{done}/{total}  {detail}"
        if sys.stderr.isatty():
            self._bar = self._bar or self._start(label, total)
            self._bar.update(self._bar.task_ids[0], completed=done, text=text)
        elif now - max(self._logged, since) >= LOG_SECONDS:
            self._logged = now
            say(f"{label}  {text}")

    def watch_runs(self, status: Status) -> None:
        if status.ended == status.reused > 0:
            say(f"{status.reused} of {status.total} runs are already there.")
        failed = f"{status.failed} failed" if status.failed else ""
        self.update("runs", status.ended, status.total, failed, status.share)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _start(self, label: str, total: int) -> Any:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        name = TextColumn("{task.description:<24}", markup=False)
        text = TextColumn("{task.fields[text]}", markup=False)
        console = Console(stderr=True)
        bar = Progress(
            name, BarColumn(20), text, console=console, refresh_per_second=4, redirect_stdout=False
        )
        bar.add_task(label, total=total, text="")
        bar.start()
        return bar
