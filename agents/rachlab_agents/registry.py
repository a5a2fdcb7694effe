"""Finds an agent by its name, or a user's own class by `FILE.py:Class` or `module:Class`."""

import importlib
import runpy
from pathlib import Path

from rachlab_agents.interface import Agent
from rachlab_agents.settings import InputError, suggest

# None of these modules imports Keras until an agent is made.
AGENTS = {
    "rsrp": "selectors:Rsrp",
    "random": "selectors:Random",
    "experience": "selectors:Experience",
    "experience-rsrp": "selectors:ExperienceRsrp",
    "least-backlog": "selectors:LeastBacklog",
    "rsrp-offsets": "offsets:RsrpOffsets",
    "tabular-q": "tabular_q:TabularQ",
    "dqn": "dqn:Dqn",
    "dqn-paper": "dqn:DqnPaper",
    "aloha": "protocols:Aloha",
    "rach": "protocols:Rach",
    "always-send": "protocols:AlwaysSend",
    "best-probability": "protocols:BestProbability",
    "round-robin": "protocols:RoundRobin",
    "actor-critic": "actor_critic:ActorCritic",
    "erach": "actor_critic:Erach",
    "erach-coop": "actor_critic:ErachCoop",
    "erach-frame": "actor_critic:ErachFrame",
    "erach-scale": "actor_critic:ErachScale",
    "erach-paper": "actor_critic:ErachPaper",
    "erach-coop-paper": "actor_critic:ErachCoopPaper",
}


def find_agent(name: str) -> type[Agent]:
    reference = f"rachlab_agents.{AGENTS[name]}" if name in AGENTS else name
    source, colon, class_name = reference.rpartition(":")
    if not colon:
        hint = f"name its class, as in {name}:MyAgent" if name.endswith(".py") else None
        raise InputError(f"unknown agent '{name}'; {hint or suggest(name, AGENTS)}")
    agents = {
        key: value
        for key, value in _names_in(source).items()
        if isinstance(value, type) and issubclass(value, Agent) and not value.__abstractmethods__
    }
    if class_name not in agents:
        raise InputError(
            f"{source} has no complete subclass of Agent named '{class_name}'; "
            f"{suggest(class_name, agents)}"
        )
    return agents[class_name]


def _names_in(source: str) -> dict[str, object]:
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise InputError(f"{source}: no such file")
        return runpy.run_path(source, run_name=Path(source).stem)
    try:
        return vars(importlib.import_module(source))
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import the agent's module '{source}': {error}") from None
