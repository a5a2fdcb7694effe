"""A testbed for learned random access.

>>> run = rachlab.run("dense", "random", {"users.count": 1800})
>>> run.metrics["mean_delay_ms"]
"""

import pkgutil
from typing import Any

# Resolved on first use, so that `rachlab --help` loads nothing heavy.
_PUBLIC = {
    "run": "rachlab.api",
    "run_sweep": "rachlab.api",
    "check_agent": "rachlab.api",
    "load_results": "rachlab.api",
    "make_report": "rachlab.api",
    "load_run": "rachlab.runs.folder",
    "load_ns3": "rachlab.bindings",
    "load_scenario": "rachlab.scenarios.loading",
    "Features": "rachlab.scenarios.features",
    "Metric": "rachlab.scenarios.base",
    "Scenario": "rachlab.scenarios.base",
    "Simulation": "rachlab.scenarios.simulation",
    "Picture": "rachlab.figures",
    "drawing": "rachlab.figures.style",
    "Outcomes": "rachlab_agents",
    "Spec": "rachlab_agents",
    "Step": "rachlab_agents",
    "Agent": "rachlab_agents",
    "ActorCritic": "rachlab_agents.actor_critic",
    "ActorCriticSettings": "rachlab_agents.actor_critic",
    "Dqn": "rachlab_agents.dqn",
    "DqnSettings": "rachlab_agents.dqn",
    "Ppo": "rachlab_agents.ppo",
    "PpoSettings": "rachlab_agents.ppo",
    "TabularQ": "rachlab_agents.tabular_q",
    "TabularSettings": "rachlab_agents.tabular_q",
    "Transitions": "rachlab_agents",
    "InputError": "rachlab_agents",
    "Learner": "rachlab_agents",
    "Requests": "rachlab_agents",
    "Settings": "rachlab_agents",
}
__all__ = list(_PUBLIC)


def __dir__() -> list[str]:
    return sorted(__all__)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'rachlab' has no attribute '{name}'")
    return pkgutil.resolve_name(f"{_PUBLIC[name]}:{name}")
