"""Times an episode through each environment, beside the same episode in rachlab's own loop.

python benchmarks/bridge_envs.py
"""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
from rich.console import Console
from rich.table import Table

from rachlab import load_scenario
from rachlab.envs import parallel_env
from rachlab.episode import play
from rachlab_agents.selectors import Random

CASES = {
    "dense": ("dense", {}),
    "dense, 9,000 users": ("dense", {"users.count": 9000}),
    "leo": ("leo", {}),
    "leo, 50 terminals": ("leo", {"terminals.count": 50}),
}


def milliseconds(episode: Callable[[int], object]) -> float:
    times = []
    for seed in range(5):
        start = time.perf_counter()
        episode(seed)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def one_user(env: Any, seed: int) -> None:
    env.reset(seed=seed)
    while not any(env.step(0)[2:4]):
        pass


def all_users(env: Any, seed: int) -> None:
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    actions = env.action_space(env.agents[0]).n
    while env.agents:
        drawn = rng.integers(actions, size=len(env.deciding)).tolist()
        env.step(dict(zip(env.deciding, drawn, strict=True)))


def timings(name: str, settings: dict[str, int]) -> Iterator[float]:
    with closing(load_scenario(name, settings).start(["local"])) as simulation:
        agent = Random(simulation.spec, Random.settings, np.random.default_rng())
        yield milliseconds(functools.partial(play, simulation, agent))
    with gymnasium.make("rachlab/TRxP-v0", scenario=name, settings=settings, others=Random) as env:
        yield milliseconds(functools.partial(one_user, env))
    with closing(parallel_env(name, settings)) as env:
        yield milliseconds(functools.partial(all_users, env))


if __name__ == "__main__":
    table = Table("ms per episode", "Episode loop", "Gymnasium", "PettingZoo")
    for label, case in CASES.items():
        table.add_row(label, *(f"{value:.1f}" for value in timings(*case)))
    Console().print(table)
