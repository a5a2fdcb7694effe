"""Our agents, by name."""

import pkgutil

from rachlab_agents.interface import Agent
from rachlab_agents.settings import InputError, suggest

# None of these modules imports Keras until an agent is made.
AGENTS = {
    "rsrp": "selectors:Rsrp",
    "random": "selectors:Random",
    "experience": "selectors:Experience",
    "experience-rsrp": "selectors:ExperienceRsrp",
    "load-softmax": "selectors:LoadSoftmax",
    "reserve-cell": "selectors:ReserveCell",
    "least-backlog": "selectors:LeastBacklog",
    "earliest": "selectors:Earliest",
    "first-in-slot": "selectors:FirstInSlot",
    "shortest-queue": "selectors:ShortestQueue",
    "rsrp-offsets": "offsets:RsrpOffsets",
    "tabular-q": "tabular_q:TabularQ",
    "dqn": "dqn:Dqn",
    "dqn-paper": "dqn:DqnPaper",
    "ppo": "ppo:Ppo",
    "pretrained": "pretrained:Pretrained",
    "torch-policy": "torch_policy:TorchPolicy",
    "fixed-barring": "barring:FixedBarring",
    "dynamic-barring": "barring:DynamicBarring",
    "pseudo-bayesian": "barring:PseudoBayesian",
    "known-backlog": "barring:KnownBacklog",
    "aloha": "protocols:Aloha",
    "rach": "protocols:Rach",
    "always-send": "protocols:AlwaysSend",
    "best-probability": "protocols:BestProbability",
    "round-robin": "protocols:RoundRobin",
    "highest-backoff": "backlog_rules:HighestBackoff",
    "spread-backoff": "backlog_rules:SpreadBackoff",
    "load-barring": "backlog_rules:LoadBarring",
    "actor-critic": "actor_critic:ActorCritic",
    "erach": "actor_critic:Erach",
    "erach-coop": "actor_critic:ErachCoop",
    "erach-frame": "actor_critic:ErachFrame",
    "erach-scale": "actor_critic:ErachScale",
    "erach-paper": "actor_critic:ErachPaper",
    "erach-coop-paper": "actor_critic:ErachCoopPaper",
}


def find_agent(name: str) -> type[Agent]:
    if name not in AGENTS:
        hint = f"name its class, as in {name}:MyAgent" if name.endswith(".py") else None
        raise InputError(f"unknown agent '{name}'; {hint or suggest(name, AGENTS)}")
    return pkgutil.resolve_name(f"rachlab_agents.{AGENTS[name]}")
