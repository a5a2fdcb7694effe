"""A figure or table to reproduce, and the runs that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from rachlab.runs.plan import Plan, make_plan

#: The exhibit whose figure opens the report.
HEADLINE = "headline"
HEADLINE_SEEDS = 5
ABLATION_SEEDS = 3
QUICK_EPISODES = 12
QUICK_EVAL_EPISODES = 3


@dataclass(frozen=True)
class Case:
    """One agent on one scenario, over several seeds. Exhibits that share a case share its runs."""

    scenario: str
    agent: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: int = HEADLINE_SEEDS
    episodes: int | None = None
    eval_episodes: int | None = None
    name: str = ""  # in legends and tables, if not the agent's
    quick_settings: Mapping[str, Any] = field(default_factory=dict)
    #: Each seed evaluates the model of that case's seed, and trains no further.
    trained_in: Case | None = None

    def plans(self, quick: bool, models: Sequence[Path] = ()) -> list[Plan]:
        """`models` are the runs of `trained_in`."""
        settings = {**self.settings, **(self.quick_settings if quick else {})}
        plan = partial(
            make_plan,
            self.scenario,
            self.agent,
            settings,
            eval_episodes=QUICK_EVAL_EPISODES if quick else self.eval_episodes,
        )
        if models:
            return [plan(seed=seed, load=model) for seed, model in enumerate(models)]
        first = plan(episodes=QUICK_EPISODES if quick and self.episodes != 0 else self.episodes)
        seeds = (2 if self.seeds >= HEADLINE_SEEDS else 1) if quick else self.seeds
        return [replace(first, seed=seed) for seed in range(seeds)]


@dataclass(frozen=True)
class Exhibit:
    name: str
    title: str
    reading: str  # how we read the paper's caption and text, or what we set up
    cases: Mapping[str, Case]
    #: `module:function` under `reproduce`, which turns the cases' groups into `Findings`. It is
    #: named, not imported, so that a wrong option is refused before matplotlib loads.
    presenter: str
    timed: bool = False  # whether it also needs the costs of its agents measured


def cases(scenario: str, agents: str, prefix: str = "", **options: Any) -> dict[str, Case]:
    """A case for each of these space-separated agents, under its name."""
    return {prefix + agent: Case(scenario, agent, **options) for agent in agents.split()}
