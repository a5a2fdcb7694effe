"""Stable-Baselines3 on the TRxP environment, with no wrapper.

    pip install stable-baselines3
    python examples/stable_baselines.py [STEPS]

One user learns among 899 who take the strongest signal, so it pays to avoid their favourite.
"""

import sys

import gymnasium
import numpy as np
from stable_baselines3 import PPO

env = gymnasium.make("rachlab.envs:rachlab/TRxP-v0", scenario="dense", others="rsrp")
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
model = PPO("MlpPolicy", env, n_steps=256, gamma=0, learning_rate=1e-3, seed=0).learn(steps)

signal = env.unwrapped.features["signal"]
policies = {
    "strongest": lambda observation, info: observation[signal].argmax(),
    "random": lambda observation, info: env.action_space.sample(info["action_mask"]),
    "PPO": lambda observation, info: model.predict(observation, deterministic=True)[0],
}
for name, policy in policies.items():
    returns = []
    for seed in range(1000, 1000 + max(steps // 50, 2)):  # the same unseen episodes for each
        observation, info = env.reset(seed=seed)
        returns.append(0.0)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(policy(observation, info))
            returns[-1] += reward
    error = 1.96 * np.std(returns, ddof=1) / np.sqrt(len(returns))
    print(f"{name}: return {np.mean(returns):.3f} ± {error:.3f} (95%)")
env.close()
