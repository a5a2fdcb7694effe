"""Selectors that follow a fixed rule. Equations and algorithms are Bekele and Choi's."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from rachlab_agents import choice
from rachlab_agents.interface import NO_OPTION, Agent, Array, Requests
from rachlab_agents.settings import Settings


class Random(Agent):
    """Any allowed action, each as likely as the next (Algorithm 4)."""

    def act(self, requests: Requests) -> Array:
        return choice.uniform(requests.action_mask, self.rng)


class Rsrp(Agent):
    """The strongest signal, as 3GPP's cell selection has it."""

    observes: ClassVar[tuple[str, ...]] = ("signal",)

    def act(self, requests: Requests) -> Array:
        return choice.best(self.strengths(requests), requests.action_mask)

    def strengths(self, requests: Requests) -> Array:
        """Each action's signal. Sending nothing is the last resort."""
        signal = self.spec.by_action(requests, "signal")
        signal[:, self.spec.options == NO_OPTION] = np.finfo(signal.dtype).min
        return signal


class ExperienceSettings(Settings):
    #: Each weight is multiplied by the signal's margin to this power; 0 is experience alone.
    rsrp_exponent: Annotated[float, Field(ge=0, le=16)] = 0.0


class Experience(Agent):
    """A draw weighted by the inverse of the user's last delay at each option (Eqs. 4 and 5)."""

    settings: ExperienceSettings = ExperienceSettings()
    observes = ("experience", "signal")

    def act(self, requests: Requests) -> Array:
        weights = self.spec.by_action(requests, "experience")
        weights *= self.spec.by_action(requests, "signal") ** self.settings.rsrp_exponent
        return choice.weighted(weights, requests.action_mask, self.rng)


class ExperienceRsrp(Experience):
    """`experience`, with each weight multiplied by the signal's margin."""

    settings = ExperienceSettings(rsrp_exponent=1.0)


class LoadSettings(Settings):
    #: Another tenth of its preambles in use divides an option's weight by exp(sharpness / 10).
    sharpness: Annotated[float, Field(ge=0, le=1_000)] = 20.0


class LoadSoftmax(Agent):
    """A draw that leans away from the TRxPs that broadcast a high load."""

    settings: LoadSettings = LoadSettings()
    observes = ("load",)

    def act(self, requests: Requests) -> Array:
        logits = -self.settings.sharpness * self.spec.by_action(requests, "load")
        return choice.softmax(logits, requests.action_mask, self.rng)


class ReserveCell(Agent):
    """Leaves the most powerful TRxP in sight to the named classes, and the others to the rest."""

    observes = ("user_class", "power")

    def act(self, requests: Requests) -> Array:
        power = self.spec.by_action(requests, "power")
        is_reserved = _least(-power, requests.action_mask)
        is_ordinary = requests.observation[:, self.spec.features["user_class"].start] > 0
        wanted = is_reserved != is_ordinary[:, None]
        return choice.best(self.rng.random(wanted.shape) + wanted, requests.action_mask)


class LeastBacklog(Agent):
    """Oracle: the shortest queue, counting this occasion's earlier choices."""

    observes = ("backlog", "identity")
    oracle = True

    def act(self, requests: Requests) -> Array:
        backlogs = self.spec.by_action(requests, "backlog")
        # Less than one user, to break ties between options; an option's first action wins its own.
        ties = self.rng.random((len(backlogs), self.spec.options.max() + 1))[:, self.spec.options]
        scores = np.where(requests.action_mask, backlogs + ties, np.inf).tolist()
        identities = self.spec.by_action(requests, "identity").astype(int)
        joined = [0] * (identities.max(initial=0) + 1)
        actions = []
        for score, identity in zip(scores, identities.tolist(), strict=True):
            queues = [queue + joined[name] for queue, name in zip(score, identity, strict=True)]
            action = queues.index(min(queues))
            joined[identity[action]] += 1
            actions.append(action)
        return np.array(actions, dtype=np.int64)


class Earliest(Agent):
    """The beam whose PRACH slot comes soonest, and the strongest of equals."""

    observes = ("wait", "signal")

    def act(self, requests: Requests) -> Array:
        soonest = _least(self.spec.by_action(requests, "wait"), requests.action_mask)
        return choice.best(self.spec.by_action(requests, "signal"), soonest)


class FirstInSlot(Agent):
    """A beam that has the first occasion of its slot, if there is one, and then the soonest."""

    observes = ("place", "wait")

    def act(self, requests: Requests) -> Array:
        first = _least(self.spec.by_action(requests, "place") > 0, requests.action_mask)
        return choice.uniform(_least(self.spec.by_action(requests, "wait"), first), self.rng)


def _least(values: Array, mask: Array) -> Array:
    """The mask of the allowed actions that share their row's least value."""
    values = np.where(mask, values, np.inf)
    return values == values.min(axis=1, keepdims=True)


class QueueSettings(Settings):
    #: What others are taken to lose when a user is the first to need Msg3 at a surplus occasion.
    opening_ms: Annotated[float, Field(ge=0, le=1000)] = 50.0
    #: What each user who is bound for the same occasion is taken to cost in collisions.
    rival_ms: Annotated[float, Field(ge=0, le=1000)] = 0.5


class ShortestQueue(Agent):
    """Oracle: the beam whose Msg3 would come soonest, counting rivals and the harm to others.

    If a TRxP has slots for Msg3 for only the first few occasions of a slot, the rest are surplus.
    """

    settings: QueueSettings = QueueSettings()
    observes = ("msg3_ms", "senders", "identity", "beam", "place", "capacity")
    oracle = True

    def act(self, requests: Requests) -> Array:
        features = (self.spec.by_action(requests, name) for name in self.observes)
        forecast, senders, trxp, beam, place, capacity = features
        opening, rival = self.settings.opening_ms * (place >= capacity), self.settings.rival_ms
        forecast = np.where(requests.action_mask, forecast, np.inf)
        occasions = (trxp * (beam.max(initial=0) + 1) + beam).astype(int)
        joined = np.zeros(occasions.max(initial=0) + 1)  # by this slot's earlier choices
        actions = np.empty(len(forecast), np.int64)
        for row, own in enumerate(occasions):
            bound = senders[row] + joined[own]
            actions[row] = (forecast[row] + np.where(bound, rival * bound, opening[row])).argmin()
            joined[own[actions[row]]] += 1
        return actions
