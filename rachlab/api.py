"""The commands as functions."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rachlab.report.outputs import write_report, write_tables
from rachlab.runs import conformance
from rachlab.runs.cast import AgentSource
from rachlab.runs.claim import out_folder
from rachlab.runs.execute import execute
from rachlab.runs.folder import Run
from rachlab.runs.plan import make_plan
from rachlab.runs.progress import Callback
from rachlab.scenarios.loading import Source
from rachlab.sweep.grid import Grid
from rachlab.sweep.launch import launch
from rachlab.sweep.presentation import Presentation
from rachlab.sweep.store import check_workers
from rachlab.sweep.study import load_study
from rachlab_agents.settings import InputError

if TYPE_CHECKING:
    import pandas as pd


def run(
    scenario: Source = "dense",
    agent: AgentSource = "dqn",
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> Run:
    """Train an agent if it learns, evaluate it, and keep the results in `out` or under `runs/`.

    `settings` has dotted keys, such as "users.count" or "agent.learning_rate". `callback` is given
    a `Progress` after each episode. The options are `episodes`, `eval_episodes`, `seed`, `load`
    and `tensorboard`.
    """
    plan = make_plan(scenario, agent, settings, **options)
    with out_folder(out, f"{plan.scenario_name}-{plan.agent_name}") as folder:
        return execute(plan, folder, callback)


def check_agent(
    agent: AgentSource,
    scenario: Source = "dense",
    settings: Mapping[str, Any] | None = None,
    *,
    load: str | Path | None = None,
) -> conformance.Conformance:
    """Whether an agent keeps the rules. One that gives no valid actions raises InputError."""
    return conformance.check(make_plan(scenario, agent, settings, load=load))


def run_sweep(
    scenario: Source | Sequence[Source] = "dense",
    agents: AgentSource | Sequence[AgentSource] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run each agent with each seed at each point of a grid, and give a row for each run.

    The options are `vary`, such as {"users.count": [300, 900]}, `seeds` (a count or a list),
    `episodes`, `eval_episodes`, `load` and `tensorboard`.
    """
    check_workers(workers, scheduler)
    jobs = Grid(_listed(scenario), _listed(agents), settings=settings or {}, **options).jobs()
    with out_folder(out, "sweep") as folder:
        launch(jobs, folder, workers, scheduler)
    write_tables(load_study(folder))
    return load_results(folder)


def load_results(folder: str | Path) -> pd.DataFrame:
    """A row for each finished run of a sweep, or for a run and each of its baselines."""
    import pandas as pd

    study = load_study(folder)
    if study.missing:
        what, cause = study.missing[0]
        warnings.warn(f"{len(study.missing)} runs are missing, first {what}: {cause}", stacklevel=2)
    return pd.DataFrame(study.rows())


def make_report(
    folder: str | Path,
    *,
    metrics: str | Sequence[str] = (),
    agents: Sequence[str] | Mapping[str, str] = (),
    log: str | Sequence[str] = (),
    along: str = "",
    lines: str = "",
) -> Path:
    """Write the tables, figures and page of a run or a sweep, and give the page's path.

    `agents` orders them, and as a dict it renames them too. `log` is "x", "y" or ("x", "y").
    `along` is the varied key on x, and `lines` one whose values are styles of line.
    """
    names = agents if isinstance(agents, Mapping) else dict.fromkeys(_listed(agents), "")
    chosen = Presentation(_listed(metrics), names, _listed(log), along, lines)
    study = load_study(folder)
    if not study.groups:
        raise InputError(f"{folder} holds no finished run")
    return write_report(study, write_tables(study, chosen), presentation=chosen)


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
