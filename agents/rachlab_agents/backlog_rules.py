"""Fixed rules for terminals that decide only while they have a packet. Action 0 waits."""

import numpy as np

from rachlab_agents.interface import Agent, Array, Requests


class _Rule(Agent):
    def columns(self, requests: Requests, feature: str) -> Array:
        return requests.observation[:, self.spec.features[feature]]


def _first_of(scores: Array) -> Array:
    """The action of the best option that scores above 0, and otherwise the one that waits."""
    return np.where(scores.any(axis=1), scores.argmax(axis=1) + 1, 0)


class HighestBackoff(_Rule):
    """Sends to the highest satellite that it hears, and backs off after a failure."""

    observes = ("heard", "collision")

    def act(self, requests: Requests) -> Array:
        ready = 1 - self.columns(requests, "collision")
        return _first_of(self.columns(requests, "heard") * ready)


class SpreadBackoff(_Rule):
    """Sends to any satellite that it hears, and backs off after a failure."""

    observes = ("heard", "collision")

    def act(self, requests: Requests) -> Array:
        heard, ready = self.columns(requests, "heard"), 1 - self.columns(requests, "collision")
        return _first_of(heard * ready * (1 + self.rng.random(heard.shape)))


class LoadBarring(_Rule):
    """Tests each satellite's broadcast barring factor, and prefers the one that it is on."""

    observes = ("heard", "barring", "serving")

    def act(self, requests: Requests) -> Array:
        heard, barring, serving = (self.columns(requests, name) for name in self.observes)
        return _first_of(heard * (self.rng.random(heard.shape) >= barring) * (1 + serving))
