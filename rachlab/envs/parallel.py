"""PettingZoo: every user of any scenario is an agent."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from rachlab.envs.episodes import Episodes, Features, check_render_mode
from rachlab.scenarios.loading import Source, load_scenario
from rachlab.scenarios.simulation import Metrics
from rachlab_agents.choice import replace_masked
from rachlab_agents.interface import Array, Step

Observations = dict[str, dict[str, Array]]
Infos = dict[str, dict[str, bool]]
_NOT_DECIDING = {"deciding": False, "action_was_masked": False}


class AllUsersEnv(ParallelEnv, EzPickle):
    """A step is one moment at which some users decide: those in `deciding`.

    Every user stays until the episode ends. One that is not deciding sees its last observation
    and a mask that allows only action 0; its action is ignored, and may be left out. A reward
    comes in the step in which it settles, which may be long after the decision. With
    `only_active`, a step's dicts leave out the users who neither decide nor earn, but for the last.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "rachlab_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        scenario: Source = "dense",
        settings: Mapping[str, Any] | None = None,
        *,
        features: Features = "local",
        only_active: bool = False,
        render_mode: str | None = None,
    ) -> None:
        check_render_mode(render_mode)
        EzPickle.__init__(self, scenario, settings, features=features, only_active=only_active)
        self._only_active = only_active
        self._episodes = episodes = Episodes(load_scenario(scenario, settings), features)
        #: The columns of each feature in an observation.
        self.features = episodes.spec.features
        self.possible_agents = [f"user_{user}" for user in range(episodes.spec.users)]
        self.agents: list[str] = []
        self.deciding: list[str] = []
        self._rng = np.random.default_rng()
        # Made on demand: there may be 100,000 users, and each space has a generator of its own.
        self._spaces: dict[str, tuple[spaces.Dict, spaces.Space[Any]]] = {}
        self._idle_mask = (np.arange(episodes.spec.actions) == 0).astype(np.int8)
        self._idle_mask.flags.writeable = False

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._spaces_of(agent)[0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces_of(agent)[1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        episodes = self._episodes
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        for episode_seed in episodes.seeds(seed, self._rng):
            step = episodes.simulation.reset(episode_seed)
            if not (step.terminated or step.truncated):
                break
        self.agents = list(self.possible_agents)
        self._deciders: dict[int, str] = {}
        nothing_yet = np.zeros(episodes.spec.width, np.float32)
        nothing_yet.flags.writeable = False
        # What a user who is not deciding gets, made once, so that a step need only copy the dicts.
        self._latest = {name: self._idle(nothing_yet) for name in self.agents}
        self._infos = {name: dict(_NOT_DECIDING) for name in self.agents}
        self._zeros = dict.fromkeys(self.agents, 0.0)
        self._falses = dict.fromkeys(self.agents, False)
        return self._observe(step, None)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """A masked action is replaced by a random allowed one, and that user's info says so."""
        episodes, deciding = self._episodes, self.deciding
        episodes.require_running()
        chosen = [episodes.checked(actions.get(name), f"the action of {name}") for name in deciding]
        allowed = np.array(chosen, np.int64)
        masked = replace_masked(allowed, self._requests.action_mask, self._rng)
        self._deciders.update(zip(self._requests.decision_id.tolist(), deciding, strict=True))
        step = episodes.simulation.step(allowed)

        paid: dict[str, float] = {}
        settled, earned = step.outcomes.decision_id, episodes.rewards(step.outcomes)
        for decision, reward in zip(settled.tolist(), earned.tolist(), strict=True):
            name = self._deciders.pop(decision)
            paid[name] = paid.get(name, 0.0) + reward
        replaced = [deciding[row] for row in masked.nonzero()[0]]
        is_over = step.terminated or step.truncated
        is_sparse = self._only_active and not is_over
        observations, infos = self._observe(step, [*paid, *replaced] if is_sparse else None)
        for name in replaced:
            infos[name] = infos[name] | {"action_was_masked": True}
        if is_sparse or is_over:
            zeros = dict.fromkeys(infos, 0.0)
            terminations = dict.fromkeys(infos, step.terminated)
            truncations = dict.fromkeys(infos, step.truncated)
        else:
            zeros, terminations, truncations = self._zeros, self._falses.copy(), self._falses.copy()
        return observations, zeros | paid, terminations, truncations, infos

    def metrics(self) -> Metrics:
        """The finished episode's metrics."""
        return self._episodes.metrics()

    def render(self) -> None:
        """There is no render mode."""

    def close(self) -> None:
        self._episodes.simulation.close()

    def _idle(self, observation: Array) -> dict[str, Array]:
        return {"observation": observation, "action_mask": self._idle_mask}

    def _observe(self, step: Step, others: Collection[str] | None) -> tuple[Observations, Infos]:
        """Of those who decide, and of these others, or else of everyone."""
        self._requests = requests = step.requests
        self._episodes.is_running = is_running = not (step.terminated or step.truncated)
        names = [self.possible_agents[user] for user in requests.user.tolist()]
        if others is None:
            observations, infos = self._latest.copy(), self._infos.copy()
        else:
            observations = {name: self._latest[name] for name in others}
            infos = {name: self._infos[name] for name in others}
        seen, masks = self._episodes.observations(requests), requests.action_mask.astype(np.int8)
        for name, observation, mask in zip(names, seen, masks, strict=True):
            self._latest[name] = self._idle(observation)
            observations[name] = {"observation": observation, "action_mask": mask}
            infos[name] = _NOT_DECIDING | {"deciding": is_running}
        self.deciding = names if is_running else []
        if not is_running:
            self.agents = []
        return observations, infos

    def _spaces_of(self, agent: str) -> tuple[spaces.Dict, spaces.Space[Any]]:
        if agent not in self._spaces:
            actions = self._episodes.spec.actions
            observed = spaces.Dict(
                observation=self._episodes.observation_space(),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            self._spaces[agent] = observed, spaces.Discrete(actions)
        return self._spaces[agent]
