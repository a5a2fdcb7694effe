"""Drives handover_scenario.py with plain arrays: python examples/handover.py"""

import sys
from pathlib import Path

from ns3bridge import Simulator

POLICIES = {
    "stay": lambda state: state["serving"],
    "strongest": lambda state: state["snr_db"].argmax(axis=1),
}

command = [sys.executable, Path(__file__).with_name("handover_scenario.py")]
with Simulator(command) as simulator:
    for name, policy in POLICIES.items():
        rewards = []
        for seed in range(5):
            tables, terminated, truncated = simulator.reset(seed)
            while not (terminated or truncated):
                tables, terminated, truncated = simulator.step(policy(tables["state"]))
                rewards.append(tables["state"]["reward"][0])
        print(f"{name}: mean reward {sum(rewards) / len(rewards):.2f}")
