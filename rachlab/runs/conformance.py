"""Checks that an agent keeps the rules. Every run does this for a user's own."""

import logging
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rachlab.episode import play
from rachlab.runs.cast import Player
from rachlab.runs.independence import is_coordinated
from rachlab.runs.plan import Plan
from rachlab.scenarios.simulation import Simulation
from rachlab.user.code import blame
from rachlab_agents import choice
from rachlab_agents.interface import LEAD, Agent, Array, Learner, Requests
from rachlab_agents.joiner import Reward
from rachlab_agents.settings import InputError

SAMPLE_ROWS, SAMPLE_STEPS, MAX_STEPS = 1_500, 30, 300
# Odd, as training's seeds are, so that the check shows an agent no evaluation episode.
_SEED = 1

_log = logging.getLogger("rachlab")


class Conformance(NamedTuple):
    #: No user's row decides another's. Tables call an agent that fails this "coordinated".
    decides_alone: bool
    #: The same generator gives the same actions, so that a seed repeats.
    repeats: bool
    #: `load` brings back the policy that `save` wrote, so that training can be resumed.
    restores: bool


def check(plan: Plan) -> Conformance:
    """All the checks on the users' agent, after an episode of training if it learns."""
    with closing(plan.start(plan.scenario)) as simulation:
        agents = plan.agents(simulation.specs)
        steps, agent, player = sample(simulation)[LEAD], agents[LEAD], plan.cast[LEAD]
        _actions(agent, player.name, steps)
        play(simulation, agents, _SEED, bool(plan.episodes), plan.scenario.reward_in_force())
    repeats = _same(*(_actions(agent, player.name, steps) for _ in range(2)))
    return Conformance(not is_coordinated(agent, steps), repeats, _restores(agent, player, steps))


def rehearse(plan: Plan, simulation: Simulation, reward: Reward) -> bool:
    """Try spare copies of the user's agents, before any result. Says whether they can resume."""
    own = {role: player for role, player in plan.cast.items() if player.code}
    if not own:
        return True
    agents, steps = plan.agents(simulation.specs), sample(simulation)
    for role, player in own.items():
        _actions(agents[role], player.name, steps[role])
    if not (plan.episodes and any(player.learns for player in own.values())):
        return True
    play(simulation, agents, _SEED, True, reward)
    forgetful = [x.name for role, x in own.items() if not _restores(agents[role], x, steps[role])]
    for name in forgetful:
        _log.warning("%s does not load the policy that it saves, so it keeps no checkpoints.", name)
    return not forgetful


def coordinated(simulation: Simulation, agents: Mapping[str, Agent]) -> bool:
    steps = sample(simulation) if agents else {}
    return any(is_coordinated(agent, steps[role]) for role, agent in agents.items() if steps[role])


def sample(simulation: Simulation) -> dict[str, list[Requests]]:
    """Each role's requests from the start of an episode that is played at random."""
    steps: dict[str, list[Requests]] = {role: [] for role in simulation.specs}
    rng, step = np.random.default_rng(0), simulation.reset(_SEED)
    for _ in range(MAX_STEPS):
        if step.terminated or step.truncated:
            break
        sizes = [len(requests.user) for requests in steps[step.role]]
        if sum(sizes) < SAMPLE_ROWS and sum(size > 1 for size in sizes) < SAMPLE_STEPS:
            steps[step.role] += [step.requests] if len(step.requests.user) else []
        elif not simulation.roles:
            break
        step = simulation.step(choice.uniform(step.requests.action_mask, rng))
    return steps


def _actions(agent: Agent, name: str, steps: list[Requests]) -> list[Array]:
    agent.start_episode(np.random.default_rng(0), False)
    replies = []
    for requests in steps:
        given = Requests._make(x if x is None else x.copy() for x in requests)
        actions, mask = np.array(agent.act(given)), requests.action_mask
        whole = actions.dtype.kind in "biuf" and (actions == actions.round()).all()
        if not (whole and actions.shape == (len(mask),)):
            raise InputError(
                f"agent '{name}': act should return a whole number for each of {len(mask)} rows, "
                f"not {actions.dtype} of shape {actions.shape}"
            )
        for row, action in enumerate(actions.astype(int).tolist()):
            if not (0 <= action < mask.shape[1] and mask[row, action]):
                allowed = mask[row].nonzero()[0].tolist()
                raise InputError(
                    f"agent '{name}': act chose {action} where action_mask allows {allowed!r:.80}"
                )
        replies.append(actions)
    return replies


def _same(first: list[Array], second: list[Array]) -> bool:
    return all(map(np.array_equal, first, second, strict=True))


def _restores(agent: Agent, player: Player, steps: list[Requests]) -> bool:
    if not isinstance(agent, Learner):
        return True
    expected, again = (_actions(agent, player.name, steps) for _ in range(2))
    with tempfile.TemporaryDirectory(prefix="rachlab-") as scratch:
        try:
            agent.save(Path(scratch), True)
        except Exception as error:
            raise InputError(f"agent '{player.name}' cannot save: {blame(error)}") from error
        if not any(Path(scratch).iterdir()):
            return False
        try:
            twin = replace(player, model=Path(scratch, agent.model_file)).make(agent.spec, 0)
        except Exception as error:
            _log.warning("%s cannot load: %s", player.name, blame(error))
            return False
    # One that draws from a generator of its own cannot be compared, and is believed.
    return not _same(expected, again) or _same(expected, _actions(twin, player.name, steps))
