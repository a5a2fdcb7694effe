"""Times every path that users call, at the usual size and at ten times it.

python benchmarks/paths.py [--table NAME] [--scenario NAME]
"""

import argparse
import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from measure import RACHLAB, cost_of, print_table, resident_bytes

from rachlab import InputError, Learner, load_scenario
from rachlab.envs import parallel_env
from rachlab.episode import play
from rachlab.runs.execute import Progress, execute
from rachlab.runs.plan import make_plan
from rachlab.scenarios.loading import presets
from rachlab_agents.registry import AGENTS
from rachlab_agents.selectors import Random

FACTORS = (1, 10)
BUDGET_SECONDS = 0.3
Row = list[object]


def scaled(name: str, factor: int) -> dict[str, Any]:
    """More users. On the ground their bursts grow too, so they arrive at the same rate."""
    scenario = load_scenario(name)
    if scenario.model == "leo-iot":  # whose cost follows the packets, and not the terminals
        return {"episode.occasions": scenario.episode.occasions * factor}
    if scenario.model == "leo":
        return {"terminals.count": scenario.terminals.count * factor}
    if scenario.model == "fullstack":  # whose cost is users times seconds
        return {"episode.occasions": scenario.episode.occasions * factor}
    users = {"users.count": scenario.users.count * factor}
    if scenario.layout:
        users = {"layout.users_per_trxp": scenario.layout.users_per_trxp * factor}
    return users | {
        "traffic.burst_ms": scenario.traffic.burst_ms * factor,
        "traffic.period_ms": scenario.traffic.period_ms * factor,
        "episode.occasions": scenario.episode.occasions * factor,
    }


def milliseconds(episode: Callable[[int], object]) -> float:
    """The median of as many episodes as fit the budget. One that is slow by itself stands alone."""
    times: list[float] = []
    while sum(times) < BUDGET_SECONDS:
        start = time.perf_counter()
        episode(len(times))
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def agent_times(name: str, agent: str, factor: int) -> list[str]:
    plan = make_plan(name, agent, scaled(name, factor))
    with closing(plan.start(plan.scenario)) as simulation:
        cast, training = plan.agents(simulation.specs), ""
        if issubclass(plan.agent, Learner) and plan.scenario.model != "fullstack":
            train = functools.partial(play, simulation, cast, training=True)
            train(0)  # XLA compiles here, and a round of updates may trail the episode
            train(1)
            training = f"{milliseconds(train):,.1f}"
        return [training, f"{milliseconds(functools.partial(play, simulation, cast)):,.1f}"]


def agents(names: Iterable[str]) -> Iterator[Row]:
    """Every agent on each model's main preset; on the others, `random` and their usual learner."""
    for name in names:
        learner = {"leo": "erach-scale" if "scale" in name else "erach-frame", "leo-iot": "ppo"}
        usual = ["random", learner.get(load_scenario(name).model, "dqn")]
        everyone = (x for x in AGENTS if name == "leo" or not x.startswith("erach"))
        for agent in everyone if name in ("dense", "leo") else usual:
            cells: list[str] = []
            for factor in FACTORS:
                try:
                    cells += agent_times(name, agent, factor)
                except InputError:  # it observes what this model lacks, or is past a stated limit
                    cells += ["refused"] * 2
            if set(cells) != {"refused"}:
                yield [f"`{name}`", f"`{agent}`", *cells[::2], *cells[1::2]]


def one_user(env: Any, seed: int) -> None:
    env.reset(seed=seed)
    while not any(env.step(0)[2:4]):
        pass


def eight_users(env: Any, seed: int) -> None:
    env.reset(seed=8 * seed)
    while not np.any(env.step(np.zeros(8, int))[2:4]):
        pass


def all_users(env: Any, seed: int) -> None:
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    actions = env.action_space(env.agents[0]).n
    while env.agents:
        drawn = rng.integers(actions, size=len(env.deciding)).tolist()
        env.step(dict(zip(env.deciding, drawn, strict=True)))


def environment_times(name: str, settings: dict[str, Any]) -> Iterator[float]:
    with closing(load_scenario(name, settings).start(["local"])) as simulation:
        agent = Random(simulation.spec, Random.settings, np.random.default_rng())
        yield milliseconds(functools.partial(play, simulation, agent))
    options: dict[str, Any] = {"scenario": name, "settings": settings, "others": Random}
    with gymnasium.make("rachlab/TRxP-v0", **options) as env:
        yield milliseconds(functools.partial(one_user, env))
    with closing(gymnasium.make_vec("rachlab/TRxP-v0", 8, **options)) as vector:
        yield milliseconds(functools.partial(eight_users, vector)) / 8
    with closing(parallel_env(name, settings)) as parallel:
        yield milliseconds(functools.partial(all_users, parallel))
    with closing(parallel_env(name, settings, only_active=True)) as parallel:
        yield milliseconds(functools.partial(all_users, parallel))


def environments() -> Iterator[Row]:
    for name in ("dense", "leo"):
        for factor in FACTORS:
            times = environment_times(name, scaled(name, factor))
            yield [f"`{name}`, {factor}x", *(f"{value:,.1f}" for value in times)]


def commands() -> Iterator[Row]:
    def lines(factor: int) -> dict[str, list[object]]:
        size = [f"--set={key}={value}" for key, value in scaled("dense", factor).items()]
        quick = [*size, "--eval-episodes", 50, "--no-figures"]
        grid = ["--agents", "rsrp,random", "--vary", "users.count=600,900", "--seeds", 5 * factor]
        return {
            "`run`, a baseline": ["run", "--agent", "random", *quick],
            "`run`, the DQN": ["run", *quick, "--out", "dqn"],
            "`run --load`": ["run", *quick, "--load", "dqn"],
            "`report` of that run": ["report", "dqn"],
            "`sweep` of 20 baseline runs": ["sweep", *grid, "--no-figures", "--out", "sweep"],
            "The same again, all reused": ["sweep", *grid, "--no-figures", "--out", "sweep"],
            "`report` of that sweep": ["report", "sweep"],
            "`deployment`": ["deployment", *size],
            "`trace`": ["trace", *size],
        }

    seconds: dict[str, list[str]] = {}
    for factor in FACTORS:
        with tempfile.TemporaryDirectory() as folder:
            for name, words in lines(factor).items():
                cost = cost_of(RACHLAB, *words, cwd=Path(folder))
                seconds.setdefault(name, []).append(f"{cost.seconds:.1f}")
    return ([name, *cells] for name, cells in seconds.items())


def start_up() -> Iterator[Row]:
    lines = {
        "--help": 0,
        "list": 0,
        "run --scenario dens": 2,
        "run --agent dqm": 2,
        "run --set users.count=-1": 2,
        "run --set channel.rsrp_min_dbm=0": 2,
        "run --scenario leo --agent erach --set access.preambles=0": 2,
        "sweep --vary users.cont=1,2": 2,
        "reproduce --only fig99": 2,
        "report nowhere": 2,
    }
    for line, status in lines.items():
        times = [cost_of(RACHLAB, *line.split(), status=status).seconds for _ in range(5)]
        yield [f"`rachlab {line}`", f"{statistics.median(times):.2f}"]


def memory() -> Iterator[Row]:
    marks = (1_000, 5_000, 10_000)
    short = {"dense": {"episode.occasions": 100}, "leo": {"episode.slots": 260}}
    for name, agent in (("dense", "random"), ("dense", "dqn"), ("leo", "erach")):
        seen: list[str] = []

        def watch(progress: Progress, seen: list[str] = seen) -> None:
            if progress.total == marks[-1] and progress.done in marks:
                seen.append(f"{resident_bytes(os.getpid()) / 1e6:,.0f}")

        count = "eval_episodes" if agent == "random" else "episodes"
        with tempfile.TemporaryDirectory() as folder:
            execute(make_plan(name, agent, short[name], **{count: marks[-1]}), Path(folder), watch)
        yield [f"`{agent}` on `{name}`", *seen]


def main() -> None:
    tables: dict[str, tuple[list[str], Callable[[], Iterator[Row]]]] = {
        "memory": (["MB after episode", "1,000", "5,000", "10,000"], memory),
        "agents": (
            ["Scenario", "Agent", "Train, ms", "10x", "Evaluate, ms", "10x"],
            lambda: agents(options.scenario or presets()),
        ),
        "environments": (
            ["ms an episode", "Loop", "Gymnasium", "Each of 8", "PettingZoo", "`only_active`"],
            environments,
        ),
        "commands": (["Command", "Seconds", "10x"], commands),
        "start-up": (["Command", "Seconds"], start_up),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--table", action="append", choices=tables, help="default: all")
    parser.add_argument("--scenario", action="append", choices=presets(), help="of the agents")
    options = parser.parse_args()
    for key in options.table or tables:
        headings, rows = tables[key]
        print_table(headings, rows())


if __name__ == "__main__":
    main()
