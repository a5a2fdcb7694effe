"""Every event of one episode, with each user's RRC state and eligibility."""

from contextlib import closing

import numpy as np
import pandas as pd

from rachlab.episode import episode_seed, play
from rachlab.runs.plan import Plan
from rachlab.scenarios.trxp.schema import TrxpScenario
from rachlab.scenarios.trxp.simulation import TrxpSimulation
from rachlab_agents.interface import Learner
from rachlab_agents.settings import InputError

# In the order of the C++ enums `AccessEvent` and `RrcState`.
EVENTS = (
    "activated",
    "selected",
    "barred",
    "collided",
    "undetected",
    "no_grant",
    "granted",
    "fell_back",
    "harq_failed",
    "connected",
    "gave_up",
    "released",
)
RRC_STATES = ("RRC_IDLE", "RRC_CONNECTED")


def trace_episode(plan: Plan) -> pd.DataFrame:
    """The plan's first evaluation episode, a row for each event."""
    stages = plan.scenario.stages()
    scenario = stages[max(stages)]
    if type(scenario) is not TrxpScenario:
        raise InputError(f"only the trxp model has an event trace, not {scenario.model}")
    if issubclass(plan.agent, Learner) and not plan.model:
        raise InputError(f"'{plan.agent_name}' has to be trained first; give its run with --load")
    with closing(TrxpSimulation(scenario, plan.features, options=["--events"])) as simulation:
        agent = plan.agent(simulation.spec, plan.settings, np.random.default_rng(plan.seed))
        if isinstance(agent, Learner) and plan.model:
            agent.load(plan.model)
        play(simulation, agent, episode_seed(plan.seed, 0, training=False))
        events = pd.DataFrame(simulation.tables["events"])
    events["event"] = pd.Categorical.from_codes(events["event"], EVENTS)
    events["rrc_state"] = pd.Categorical.from_codes(events["rrc_state"], RRC_STATES)
    return events
