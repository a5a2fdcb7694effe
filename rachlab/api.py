"""`rachlab run` as a function."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rachlab.runs.claim import new_folder
from rachlab.runs.execute import execute
from rachlab.runs.folder import Run
from rachlab.runs.plan import make_plan
from rachlab_agents.interface import Agent


def run(
    scenario: str | Path = "dense",
    agent: str | type[Agent] = "dqn",
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    **options: Any,
) -> Run:
    """Train an agent if it learns, evaluate it, and keep the results in `out` or under `runs/`.

    `settings` has dotted keys, such as "users.count" or "agent.learning_rate". The options are
    `episodes`, `eval_episodes`, `seed` and `load`.
    """
    plan = make_plan(scenario, agent, settings, **options)
    return execute(plan, Path(out or new_folder(f"{plan.scenario_name}-{plan.agent_name}")))
