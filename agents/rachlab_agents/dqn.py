"""A deep Q-network (Bekele and Choi, Algorithms 1 and 2).

When an episode ends, its updates run in a second thread while the next is played. The new weights
take over one round later, never sooner, so a seed repeats whatever the threads' timing.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from rachlab_agents import choice
from rachlab_agents.archive import read_arrays
from rachlab_agents.forward import forward
from rachlab_agents.interface import Array, Learner, Requests, Spec, Transitions
from rachlab_agents.learner_settings import Exploration, Layers, NetworkSettings, check_finite
from rachlab_agents.replay import Replay
from rachlab_agents.settings import Probability

STATE_FILE = "learner.npz"
#: An action this far below the best, in log probability, is left to epsilon to try.
CUTOFF = 4.0
MAX_SAMPLED_BYTES = 2**26


class DqnSettings(NetworkSettings, Exploration):
    """The defaults are for users who share a policy and crowd each other: see docs/agents.md."""

    hidden: Layers = Field(default=[48, 48, 48])
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.001
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.0
    replay_size: Annotated[int, Field(ge=1, le=10_000_000)] = 9_000
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 256
    #: Updates in each round of learning.
    updates: Annotated[int, Field(ge=1, le=1_000_000)] = 32
    #: Steps from one round to the next, besides the round that ends each episode; 0 for none.
    learn_every: Annotated[int, Field(ge=0)] = 0
    #: The share of the way that the target network moves at each update.
    copy_rate: Annotated[float, Field(gt=0, le=1)] = 0.05
    #: Above 0, actions are drawn in proportion to exp(Q / temperature), as in Eq. 4.
    temperature: Annotated[float, Field(ge=0, le=1_000)] = 8.0
    #: How much of an action's present advantage its target keeps (Munchausen DQN's alpha).
    persistence: Annotated[float, Field(ge=0, lt=1)] = 0.995
    #: Whether rewards are measured in their own standard deviations.
    standardise: bool = True
    epsilon_start: Probability = 0.01
    #: Learning stops after this many episodes of a run, and the policy plays on as it is.
    freeze_after: Annotated[int, Field(ge=0)] | None = None


class Dqn(Learner):
    """A Keras DQN whose users spread over the options, and which goes on adapting."""

    settings: DqnSettings = DqnSettings()
    default_episodes = 300
    model_file = "model.keras"

    @classmethod
    def features(cls, settings: DqnSettings) -> tuple[str, ...]:
        return tuple(settings.observation)

    def __init__(self, spec: Spec, settings: DqnSettings, rng: np.random.Generator) -> None:
        super().__init__(spec, settings, rng)
        sizes, self._copies = settings.sizes(spec), settings.copies(spec)
        from rachlab_agents.q_network import QNetwork

        self._network = QNetwork(sizes, self._copies, settings, rng)
        capacity = max(settings.replay_size // self._copies, settings.batch_size)
        self._replay = Replay(self._copies, capacity, self._network.row_width)
        self._policy = self._network.weights()
        self._updates = self._episodes = 0
        self._thread = ThreadPoolExecutor(1, "dqn-updates")
        self._round: Future[list[Array]] | None = None

    @property
    def learn_every(self) -> int:
        return self.settings.learn_every

    def start_episode(self, rng: np.random.Generator, learning: bool) -> None:
        self._episodes += learning
        limit = self.settings.freeze_after
        super().start_episode(rng, learning and (limit is None or self._episodes <= limit))
        if not self.learning:
            self._adopt_last_round()

    def act(self, requests: Requests) -> Array:
        settings, mask = self.settings, requests.action_mask
        values = forward(self._policy, requests.observation, requests.user)
        if settings.temperature:
            logits = np.where(mask, values / settings.temperature, -np.inf)
            plausible = logits >= logits.max(axis=1, keepdims=True) - CUTOFF
            actions = choice.softmax(logits, plausible, self.rng)
        else:
            actions = choice.best(values, mask)
        if self.learning:
            return choice.explore(actions, mask, settings.epsilon(self._updates), self.rng)
        return actions

    def learn(self, transitions: Transitions) -> None:
        if self.learning:
            self._adopt_last_round()
            self._round = self._thread.submit(self._learn_round, transitions, *self.rng.spawn(1))
            self._updates += self.settings.updates

    def _learn_round(self, transitions: Transitions, rng: np.random.Generator) -> list[Array]:
        self._replay.add(transitions.user % self._copies, self._network.pack(transitions))
        size, left = self.settings.batch_size, self.settings.updates
        at_once = max(MAX_SAMPLED_BYTES // (self._copies * size * self._network.row_width * 4), 1)
        while left > 0:
            self._network.update(self._replay.sample(min(left, at_once), size, rng))
            left -= at_once
        return check_finite(self._network.weights())

    def _adopt_last_round(self) -> None:
        if self._round:
            self._policy, self._round = self._round.result(), None

    def save(self, folder: Path, resumable: bool) -> None:
        if self._round:
            self._round.result()
        self._network.model.save(folder / self.model_file)
        state = {"updates": np.array(self._updates)}
        if resumable:
            state |= {
                "episodes": np.array(self._episodes),
                "replay": self._replay.rows[:, : self._replay.added.max()],
                "added": self._replay.added,
                **{f"policy_{index}": weights for index, weights in enumerate(self._policy)},
                **self._network.training_state(),
            }
        np.savez(folder / STATE_FILE, allow_pickle=False, **state)

    def load(self, model: Path) -> None:
        self._adopt_last_round()
        self._network.load(model)
        self._policy = self._network.weights()
        if not model.with_name(STATE_FILE).exists():
            return
        state = read_arrays(model.with_name(STATE_FILE), ["updates"])
        self._updates = int(state["updates"])
        # A checkpoint given to --load may come from a run with another size of memory.
        if "replay" in state and self._replay.restore(state["replay"], state["added"]):
            self._episodes = int(state["episodes"])
            self._network.restore_training_state(state)
            self._round = Future()
            self._round.set_result(self._policy)
            self._policy = [state[f"policy_{index}"] for index in range(len(self._policy))]


class DqnPaper(Dqn):
    """The paper's recipe: Eq. 19's state, Table 2's values and a greedy policy."""

    settings = DqnSettings(
        observation=["paper"],
        learning_rate=0.0001,
        discount=0.95,
        replay_size=500_000,
        batch_size=32,
        updates=500,
        temperature=0.0,
        persistence=0.0,
        standardise=False,
        epsilon_start=1.0,
    )
    default_episodes = 1_000
