"""Measures each agent's memory and time per decision (Section 5.4.4 of the TRxP paper)."""

import gc
import json
import logging
import platform
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rachlab.episode import episode_seed, play
from rachlab.files import write_json
from rachlab.runs.folder import SCENARIO, Run
from rachlab.runs.plan import make_plan
from rachlab_agents.interface import Agent, Learner, Requests
from rachlab_agents.settings import InputError

COSTS = "costs.json"
SINGLE_DECISIONS = 500


def measure(run: Run) -> None:
    """Keep the costs of a finished run's agent in its folder."""
    if not (run.folder / COSTS).exists():
        write_json(run.folder / COSTS, _measure(run) | {"processor": _processor()})


def costs_of(run: Run) -> dict[str, Any]:
    if not (run.folder / COSTS).exists():
        raise InputError(f"{run.folder} has not been timed; repeat `rachlab reproduce` to finish")
    return json.loads((run.folder / COSTS).read_text())


def _measure(run: Run) -> dict[str, float]:
    # TensorFlow takes several agents in one process for one that keeps being traced.
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    trained = run.folder if run.summary["episodes"] else None
    plan = make_plan(run.folder / SCENARIO, run.summary["agent"], load=trained)
    with closing(plan.scenario.start(plan.features)) as simulation:
        agent, pupil = (
            plan.agent(simulation.spec, plan.settings, np.random.default_rng(0)) for _ in range(2)
        )
        if isinstance(agent, Learner) and plan.model:
            agent.load(plan.model)
        batches: list[Requests] = []
        step = simulation.reset(episode_seed(plan.seed, 0, training=False))
        while not (step.terminated or step.truncated):
            batches.append(step.requests)
            step = simulation.step(agent.act(step.requests))
        rows = [
            Requests(*(c[i : i + 1] for c in b[:4])) for b in batches for i in range(len(b.user))
        ]
        costs = {
            "alone_us": _microseconds_each(agent, rows[:SINGLE_DECISIONS]),
            "batched_us": _microseconds_each(agent, batches),
        }
        # A table grows with training. A loaded network keeps a copy that training has no need of.
        if plan.model and plan.model.suffix == ".npz":
            pupil = agent
        play(simulation, pupil, episode_seed(plan.seed, 0, training=True), training=True)
        pupil.start_episode(pupil.rng, learning=False)
    return costs | {
        "policy_kb": _policy_bytes(pupil, plan.model) / 1000,
        "learning_kb": _learning_bytes(pupil) / 1000 if trained else 0,
    }


def _microseconds_each(agent: Agent, batches: list[Requests]) -> float:
    """The best of three, in this thread's CPU time, which other processes do not add to."""
    seconds = []
    for _ in range(3):
        start = time.thread_time()
        for batch in batches:
            agent.act(batch)
        seconds.append(time.thread_time() - start)
    return 1e6 * min(seconds) / sum(len(batch.user) for batch in batches)


def _policy_bytes(agent: Agent, model: Path | None) -> int:
    if model and model.suffix == ".npz":
        with np.load(model) as arrays:
            return sum(array.nbytes for array in arrays.values())
    networks = (item for item in _held(agent) if hasattr(item, "get_weights"))
    return max((sum(w.nbytes for w in network.get_weights()) for network in networks), default=0)


def _learning_bytes(agent: Agent) -> int:
    total = 0
    for item in _held(agent):
        variables = getattr(item, "variables", ())  # of a network or an optimizer
        total += getattr(item, "nbytes", 0) + sum(v.numpy().nbytes for v in variables)
    return total


def _held(agent: Agent) -> Iterator[Any]:
    """Everything that the agent's own objects and containers refer to."""
    seen = {id(agent.spec)}
    waiting: list[Any] = [agent]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type):
            seen.add(id(item))
            yield item
            if isinstance(item, list | tuple | dict) or "rachlab" in type(item).__module__:
                waiting += gc.get_referents(item)


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
