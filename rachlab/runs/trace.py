"""Every event of a plan's first evaluation episode."""

from contextlib import closing

import pandas as pd

from rachlab.episode import episode_seed, play
from rachlab.runs.plan import Plan
from rachlab.scenarios.hooks import in_words
from rachlab.scenarios.simulation import Simulation
from rachlab_agents.interface import LEAD


def trace_episode(plan: Plan, requests: bool = False) -> pd.DataFrame:
    """With `requests`, its records in place of its events."""
    seed = episode_seed(plan.seed, 0, training=False)
    scenario = plan.stages[max(plan.stages)].drawn(seed)
    for player in plan.cast.values():
        player.require_trained("give its run with --load")
    if requests:
        with closing(plan.start(scenario)) as view:
            play(view, plan.agents(view.specs), seed)
            return pd.DataFrame(in_words(view.records(), scenario.categories))
    asked = {role: player.features for role, player in plan.cast.items()}
    needed = {role: scenario.needed_for(names, role) for role, names in asked.items()}
    features = asked.pop(LEAD)

    def play_one(simulation: Simulation) -> None:
        view = scenario.view(simulation, features, **asked)
        play(view, plan.agents(view.specs), seed)

    return pd.DataFrame(scenario.trace(needed.pop(LEAD), play_one, **needed))
