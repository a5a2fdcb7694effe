"""The one episode loop."""

import numpy as np

from rachlab.scenarios.base import Divisible, Simulation
from rachlab_agents.interface import Agent, Learner
from rachlab_agents.joiner import Joiner


def episode_seed(run_seed: int, episode: int, training: bool) -> int:
    """Odd for training and even for evaluation, so no run is judged on what any run trained on."""
    sequence = np.random.SeedSequence(run_seed, spawn_key=(int(training), episode))
    fifty_bits = int(sequence.generate_state(1, np.uint64)[0]) >> 14
    return fifty_bits * 2 + training


def play(simulation: Simulation, agent: Agent, seed: int, training: bool = False) -> float:
    """Run one episode, and give the mean reward of its decisions."""
    learner = agent if training and isinstance(agent, Learner) else None
    learn_every = learner.learn_every if learner else 0
    joiner = Joiner()
    agent.start_episode(np.random.default_rng([seed, 1]), learning=learner is not None)

    if learner and not learn_every and isinstance(simulation, Divisible):
        step = simulation.reset_in_stretches(seed, learner.stretches)
    else:
        step = simulation.reset(seed)
    rewards = [step.outcomes.reward]
    while not (step.terminated or step.truncated):
        actions = agent.act(step.requests)
        if learner:
            joiner.add(step, actions)
            if learn_every and len(rewards) % learn_every == 0:
                _teach(learner, joiner)
        step = simulation.step(actions)
        rewards.append(step.outcomes.reward)
    if learner:
        joiner.add(step)
        _teach(learner, joiner)

    settled = np.concatenate(rewards)
    return float(settled.mean(dtype=np.float64)) if len(settled) else np.nan


def _teach(learner: Learner, joiner: Joiner) -> None:
    transitions = joiner.take()
    if len(transitions.user):
        learner.learn(transitions)
