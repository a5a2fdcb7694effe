"""Settings that several learners share."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rachlab_agents.interface import Array, Spec
from rachlab_agents.settings import InputError, Probability, Settings

MAX_WEIGHTS = 100_000_000

Layers = Annotated[list[Annotated[int, Field(ge=1, le=4_096)]], Field(max_length=8)]


class LearnerSettings(Settings):
    #: The features, or groups of them such as "paper" and "local", that make up the state.
    observation: Annotated[list[str], Field(min_length=1)] = Field(default=["local"])
    weights: Literal["shared", "per-user"] = "shared"

    def copies(self, spec: Spec) -> int:
        """How many sets of weights there are. A user's is `user % copies`."""
        return spec.users if self.weights == "per-user" else 1


class NetworkSettings(LearnerSettings):
    hidden: Layers
    learning_rate: Annotated[float, Field(gt=0, le=10)]

    def sizes(self, spec: Spec) -> list[int]:
        """The layers of a network with an output for each action, if it is not too large."""
        sizes = [spec.width, *self.hidden, spec.actions]
        weights = self.copies(spec) * int(np.dot(sizes[:-1], sizes[1:]))
        if not spec.width:
            raise InputError("agent.observation: these features have no columns; name another")
        if weights > MAX_WEIGHTS:
            raise InputError(
                f"agent.hidden: the networks would hold {weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}; change agent.observation, agent.hidden or agent.weights"
            )
        return sizes


def check_finite(weights: list[Array]) -> list[Array]:
    if not all(np.isfinite(layer).all() for layer in weights):
        raise InputError("agent.learning_rate: training has diverged; lower it")
    return weights


class Exploration(Settings):
    """Epsilon falls by `epsilon_decay` with each update, from its start to its end."""

    epsilon_start: Probability = 1.0
    epsilon_end: Probability = 0.01
    epsilon_decay: Probability = 0.0001

    def epsilon(self, updates: int) -> float:
        return max(self.epsilon_start - self.epsilon_decay * updates, self.epsilon_end)
