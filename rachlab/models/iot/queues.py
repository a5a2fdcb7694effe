"""An episode's packets: when they arrive, where they wait, and what becomes of each."""

import math

import numpy as np

from rachlab.models.iot.settings import IotSettings, Traffic
from rachlab.scenarios.simulation import Records
from rachlab_agents.groups import rank_in_group
from rachlab_agents.interface import Array

FATES = ("delivered", "overflowed", "expired", "queued")
DELIVERED, OVERFLOWED, EXPIRED, QUEUED = range(len(FATES))


def draw_arrivals(
    traffic: Traffic, period_ms: float, terminals: int, duration_ms: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The times, rising, and the terminal of each."""
    if traffic.model == "poisson":
        count = rng.poisson(terminals * duration_ms / period_ms)
        return np.sort(rng.uniform(0, duration_ms, count)), rng.integers(terminals, size=count)
    shape = math.ceil(duration_ms / period_ms), terminals
    if traffic.model == "periodic":
        into_ms = rng.uniform(0, period_ms, terminals)
    elif traffic.model == "beta":
        into_ms = traffic.burst_ms * rng.beta(traffic.alpha, traffic.beta, shape)
    else:
        into_ms = rng.uniform(0, traffic.burst_ms, shape)
    times = (np.arange(shape[0])[:, None] * period_ms + into_ms).ravel()
    kept = np.flatnonzero(times < duration_ms)
    kept = kept[times[kept].argsort()]
    return times[kept], kept % terminals


class Queues:
    """Each terminal's is first in, first out, in a ring of packet numbers."""

    def __init__(self, scenario: IotSettings, period_ms: float, rng: np.random.Generator) -> None:
        traffic, terminals = scenario.traffic, scenario.terminals.count
        self._limit, self._deadline_ms = traffic.queue_limit, traffic.deadline_ms
        self.arrival_ms, self._terminal = draw_arrivals(
            traffic, period_ms, terminals, scenario.duration_ms, rng
        )
        self._ring = np.empty((terminals, self._limit), np.int32)
        self._first, self.length = np.zeros((2, terminals), np.int32)
        packets = len(self.arrival_ms)
        self._fate = np.full(packets, QUEUED, np.int8)
        self._delay_ms = np.full(packets, np.nan, np.float32)
        self._unseen_ms = np.zeros(packets)
        self._preambles = np.zeros(packets, np.int32)
        self._admitted = 0
        # How long each terminal has been without a satellite, up to the end of its last such wait.
        self._dark_ms, self._dark_until_ms = np.zeros((2, terminals))

    def admit(self, now_ms: float) -> Array:
        """Takes in what has arrived since the last call, and gives its terminals, each once."""
        start, end = self._admitted, int(self.arrival_ms.searchsorted(now_ms, "right"))
        self._admitted, terminal = end, self._terminal[start:end]
        if start == end:
            return terminal
        arrivers, whose, counts = np.unique(terminal, return_inverse=True, return_counts=True)
        place = self.length[terminal] + rank_in_group(whose, counts)
        fits = place < self._limit
        self._fate[start:end][~fits] = OVERFLOWED
        place = (self._first[terminal] + place) % self._limit
        self._ring[terminal[fits], place[fits]] = np.arange(start, end)[fits]
        self.length[arrivers] = np.minimum(self.length[arrivers] + counts, self._limit)
        to_come_ms = np.maximum(self._dark_until_ms[terminal] - self.arrival_ms[start:end], 0)
        self._unseen_ms[start:end] = to_come_ms - self._dark_ms[terminal]
        return arrivers

    def heads(self, terminals: Array) -> Array:
        return self._ring[terminals, self._first[terminals]]

    def expire(self, terminals: Array, now_ms: float) -> None:
        """Drops these terminals' packets that are past the deadline."""
        while now_ms > self._deadline_ms and len(terminals):
            terminals = terminals[self.length[terminals] > 0]
            late = self.arrival_ms[self.heads(terminals)] < now_ms - self._deadline_ms
            terminals = terminals[late]
            self._remove(terminals, EXPIRED)

    def wait_in_the_dark(self, terminals: Array, now_ms: float, until_ms: float) -> None:
        self._dark_ms[terminals] += until_ms - now_ms
        self._dark_until_ms[terminals] = until_ms

    def send(self, terminals: Array, delivered: Array, answer_ms: Array) -> None:
        packets = self.heads(terminals)
        self._preambles[packets] += 1
        self._delay_ms[packets[delivered]] = (answer_ms - self.arrival_ms[packets])[delivered]
        self._remove(terminals[delivered], DELIVERED)

    def records(self) -> Records:
        return {
            "terminal": self._terminal.astype(np.int32),
            "fate": self._fate,
            "arrival_ms": self.arrival_ms,
            "delay_ms": self._delay_ms,
            "no_view_ms": np.where(self._fate == DELIVERED, self._unseen_ms, np.nan).astype("f4"),
            "preambles": self._preambles,
        }

    def _remove(self, terminals: Array, fate: int) -> None:
        packets = self.heads(terminals)
        self._fate[packets] = fate
        self._unseen_ms[packets] += self._dark_ms[terminals]
        self._first[terminals] = (self._first[terminals] + 1) % self._limit
        self.length[terminals] -= 1
