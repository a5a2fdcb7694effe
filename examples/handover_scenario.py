"""A scenario in Python: a car passes three 28 GHz sites, and an agent chooses which one serves it.

ns3bridge run python examples/handover_scenario.py
python examples/handover.py
"""

import math

import rachlab
from ns3bridge import Agent, Column

SITES_M = [50, 150, 250]
POWER_OVER_NOISE_DB = 140
HANDOVER_LOSS = 0.5  # the share of an interval without data

agent = Agent(
    tables={
        "state": {
            "snr_db": Column("f4", shape=[len(SITES_M)]),
            "serving": Column("i4", low=0, high=len(SITES_M) - 1),
            "reward": Column("f4"),
        }
    },
    actions={"site": Column("i4", low=0, high=len(SITES_M) - 1)},
)
ns = rachlab.load_ns3()  # `from ns import ns`, and this project's models with it


def play(seed: int) -> None:
    ns.RngSeedManager.SetRun(seed)
    channel = ns.CreateObject[ns.AkdenizPropagationLossModel]()
    channel.AssignStreams(0)
    car = ns.CreateObject[ns.ConstantVelocityMobilityModel]()
    car.SetPosition(ns.Vector(0, 0, 1.5))
    car.SetVelocity(ns.Vector(15, 0, 0))
    sites = [ns.CreateObject[ns.ConstantPositionMobilityModel]() for _ in SITES_M]
    for site, x in zip(sites, SITES_M, strict=True):
        site.SetPosition(ns.Vector(x, 20, 10))

    def observe(serving: int, reward: float) -> dict[str, list]:
        snr_db = [channel.CalcRxPower(POWER_OVER_NOISE_DB, site, car) for site in sites]
        return {"snr_db": [snr_db], "serving": [serving], "reward": [reward]}

    state = observe(serving=0, reward=0)
    for _ in range(100):
        actions = agent.exchange(state=state)
        if actions is None:  # the agent has reset or closed
            return
        site = int(actions["site"][0])
        efficiency = math.log2(1 + 10 ** (state["snr_db"][0][site] / 10))
        share = 1 if site == state["serving"][0] else 1 - HANDOVER_LOSS
        ns.Simulator.Stop(ns.Seconds(0.2))
        ns.Simulator.Run()
        state = observe(site, efficiency * share)
    agent.end_episode(terminated=True, state=state)


for seed in agent.episodes():
    play(seed)
    ns.Simulator.Destroy()
