"""The DQN of SBX or Stable-Baselines3, with the paper's schedule, on an empty environment.

python benchmarks/dqn_peer.py sbx|sb3 STEPS ROUND
"""

import sys
from typing import Any

import gymnasium
import numpy as np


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
    steps, each_round = map(int, sys.argv[2:])
    if sys.argv[1] == "sbx":
        from sbx import DQN
    else:
        import torch
        from stable_baselines3 import DQN

        torch.set_num_threads(1)  # quicker than two for a network this small
    DQN(
        "MlpPolicy",
        Idle(),
        buffer_size=500_000,
        learning_starts=0,
        batch_size=32,
        train_freq=each_round,
        gradient_steps=each_round,
        gamma=0.95,
        policy_kwargs={"net_arch": [48, 48]},
        device="cpu",
    ).learn(steps)
