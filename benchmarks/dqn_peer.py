"""Stable-Baselines3's DQN with the paper's network, on an environment that does nothing.

python benchmarks/dqn_peer.py STEPS
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN


class Idle(gymnasium.Env[Any, Any]):
    """The shape of the paper's state on `dense`: E and five TRxPs."""

    observation_space = gymnasium.spaces.Box(0, 1, (6,))
    action_space = gymnasium.spaces.Discrete(5)
    state = np.zeros(6, np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return self.state, {}

    def step(self, action: Any) -> Any:
        return self.state, 0.0, False, False, {}


if __name__ == "__main__":
    torch.set_num_threads(1)  # quicker than two for a network this small
    DQN(
        "MlpPolicy",
        Idle(),
        buffer_size=500_000,
        learning_starts=0,
        batch_size=32,
        train_freq=1,
        gradient_steps=1,
        gamma=0.95,
        policy_kwargs={"net_arch": [48, 48, 48]},
        device="cpu",
    ).learn(int(sys.argv[1]))
