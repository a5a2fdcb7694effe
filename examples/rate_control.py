"""Drives rate_control.cc through Gymnasium: python examples/rate_control.py ./rate_control"""

import sys

import numpy as np
from numpy.typing import ArrayLike

from ns3bridge.env import BridgeEnv


def flood(observation: dict) -> ArrayLike:
    return [20.0]


def follow_the_queue(observation: dict) -> ArrayLike:
    """Send what gets through, corrected towards a queue of ten packets."""
    correction = 0.1 * (10 - observation["queued_packets"])
    return np.clip(observation["delivered_mbps"] + correction, 0, 20)


with BridgeEnv(sys.argv[1:]) as env:
    for policy in flood, follow_the_queue:
        rewards = []
        for seed in range(5):
            observation, _ = env.reset(seed=seed)
            terminated = truncated = False
            while not (terminated or truncated):
                observation, reward, terminated, truncated, _ = env.step(policy(observation))
                rewards.append(reward)
        print(f"{policy.__name__}: mean reward {np.mean(rewards):.2f}")
