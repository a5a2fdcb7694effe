"""What each satellite counts of its preambles, and broadcasts."""

import numpy as np

from rachlab_agents.interface import Array

#: The weight of the newest occasion in a satellite's running means.
SMOOTHING = 0.2
MAX_CONTENDERS = 10_000.0


class Satellites:
    def __init__(self, count: int, preambles: int) -> None:
        self._preambles = preambles
        #: The share of its preambles in use, and its estimate of the contenders for each of them.
        self.load, self.contenders = np.zeros((2, count))

    def barring_factor(self, satellites: Array) -> Array:
        """The share of the contenders that would make one sender for each preamble."""
        return 1 / np.maximum(self.contenders[satellites], 1)

    def hear(self, near: Array, satellite: Array, preamble: Array) -> Array:
        """Takes the preambles that arrive in one occasion, and says which of them are alone."""
        resource = satellite * self._preambles + preamble
        used, which, senders = np.unique(resource, return_inverse=True, return_counts=True)
        in_use = np.bincount(used // self._preambles, minlength=len(self.load))[near]
        self.count(near, in_use / self._preambles)
        return senders[which] == 1

    def count(self, near: Array, share: Array | float) -> None:
        """With G senders for each preamble, a share exp(-G) of them is idle."""
        senders = -np.log(np.maximum(1 - share, min(0.5 / self._preambles, 0.1)))
        estimate = np.minimum(senders / self.barring_factor(near), MAX_CONTENDERS)
        self.contenders[near] += SMOOTHING * (estimate - self.contenders[near])
        self.load[near] += SMOOTHING * (share - self.load[near])
