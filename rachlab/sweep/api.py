"""`rachlab sweep` as a function, and results as a DataFrame."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rachlab.report.outputs import write_tables
from rachlab.runs.claim import new_folder
from rachlab.sweep.grid import Grid
from rachlab.sweep.launch import launch
from rachlab.sweep.store import check_workers
from rachlab.sweep.study import load_study
from rachlab_agents.interface import Agent


def run_sweep(
    scenario: str | Path | Sequence[str | Path] = "dense",
    agents: str | type[Agent] | Sequence[str | type[Agent]] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run each agent with each seed at each point of a grid, and give a row for each run.

    The options are `vary`, such as {"users.count": [300, 900]}, `seeds` (a count or a list),
    `episodes`, `eval_episodes` and `load`.
    """
    check_workers(workers, scheduler)
    scenarios = [scenario] if isinstance(scenario, str | Path) else scenario
    chosen = [agents] if isinstance(agents, str | type) else agents
    jobs = Grid(list(map(str, scenarios)), chosen, settings=settings or {}, **options).jobs()
    folder = Path(out or new_folder("sweep"))
    launch(jobs, folder, workers, scheduler)
    write_tables(load_study(folder))
    return load_results(folder)


def load_results(folder: str | Path) -> pd.DataFrame:
    """A row for each finished run of a sweep, or for a run and each of its baselines."""
    study = load_study(folder)
    if study.missing:
        what, cause = study.missing[0]
        warnings.warn(f"{len(study.missing)} runs are missing, first {what}: {cause}", stacklevel=2)
    return pd.DataFrame(study.rows())
