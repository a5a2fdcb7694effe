"""A second, slow model of docs/trxp-model.md, for the tables of docs/validation.md.

    python benchmarks/reference.py

It shares only the scenarios' numbers with the real model. It plays one burst at a time, with users
who stand still and are spread evenly, and it takes every visible link to close.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from measure import print_table

from rachlab import load_scenario

AGENTS = ("rsrp", "random", "least-backlog")
#: The scenario, its settings, the agents, and how many bursts are played.
Case = tuple[str, dict[str, Any], tuple[str, ...], int]
CASES: list[Case] = [
    *(("dense", {"traffic.burst_ms": ms}, AGENTS, 200) for ms in (100, 150, 200, 300)),
    *(("tr37868", {"users.count": count}, AGENTS[:1], 4) for count in (5_000, 10_000, 30_000)),
    ("tr37868", {"access.barring_factor": 0.5}, AGENTS[:1], 4),
]


class Links(NamedTuple):
    """Of each user and TRxP."""

    rsrp_dbm: Any  # minus infinity in outage
    in_sight: Any
    azimuth_deg: Any  # from the TRxP to the user


def draw_links(scenario: Any, rng: np.random.Generator) -> Links:
    users, channel, trxps = scenario.users, scenario.channel, scenario.trxps
    ground = rng.random((users.count, 2)) * [scenario.area.width_m, scenario.area.height_m]
    places = np.c_[ground, np.full(users.count, users.height_m)]
    offsets = places[:, None] - [trxp.position_m for trxp in trxps]
    metres = np.linalg.norm(offsets, axis=2)
    outage = np.maximum(0, 1 - np.exp(5.2 - metres / 30))
    state, shadow = rng.random(metres.shape), rng.normal(size=metres.shape)
    in_sight = state < outage + (1 - outage) * np.exp(-metres / 67.1)
    clear = 61.4 + 20 * np.log10(metres) + 5.8 * shadow
    loss = np.where(in_sight, clear, 72 + 29.2 * np.log10(metres) + 8.7 * shadow)
    eirp = np.array([trxp.power_dbm + trxp.antenna_gain_db for trxp in trxps])
    level = eirp + users.antenna_gain_db - loss - 10 * math.log10(channel.subcarriers)
    azimuth = np.degrees(np.arctan2(offsets[..., 1], offsets[..., 0]))
    return Links(np.where(state >= outage, level, -np.inf), in_sight, azimuth)


def rsrp_dbm(scenario: Any, rng: np.random.Generator) -> Any:
    """Of each user and TRxP, and minus infinity where it is out of reach."""
    if scenario.channel.model == "ideal":
        return np.zeros((scenario.users.count, len(scenario.trxps)))
    level = draw_links(scenario, rng).rsrp_dbm
    return np.where(level > scenario.channel.rsrp_min_dbm, level, -np.inf)


class Burst:
    def __init__(self, scenario: Any, agent: str, rng: np.random.Generator) -> None:
        self.access, self.agent, self.rng = scenario.access, agent, rng
        level, traffic = rsrp_dbm(scenario, rng), scenario.traffic
        self.visible, self.period_ms = np.isfinite(level), self.access.occasion_period_ms
        woken_ms = rng.beta(traffic.alpha, traffic.beta, len(level)) * traffic.burst_ms
        self.first = np.ceil(woken_ms / self.period_ms).astype(int)
        at_random = np.where(self.visible, rng.random(level.shape), -np.inf)
        self.trxp = (level if agent == "rsrp" else at_random).argmax(axis=1)
        self.attempts, self.backlog = np.zeros(len(level), int), np.zeros(level.shape[1])
        self.heard_ms = self.access.preamble_ms + self.access.preamble_processing_ms
        self.due: dict[int, list[int]] = defaultdict(list)
        for user in np.flatnonzero(self.visible.any(axis=1)):
            self.due[self.first[user]].append(user)

    def play(self) -> Iterator[tuple[float, int]]:
        """The delay and the preambles of each request that completes."""
        now = 0
        while self.due:
            detected = defaultdict(list)
            for (trxp, _), users in self._send(now).items():
                chance = math.exp(-self.attempts[users[0]]) * (self.access.detection == "tr37868")
                if len(users) > 1 or self.rng.random() < chance:
                    self._fail(users, now)
                else:
                    detected[trxp] += users
            for users in detected.values():
                self.rng.shuffle(users)
                self._fail(users[self.access.grants_per_occasion :], now)
                for rank, user in enumerate(users[: self.access.grants_per_occasion]):
                    self.backlog[self.trxp[user]] -= 1
                    waited_ms = (now - self.first[user]) * self.period_ms
                    yield waited_ms + self._handshake_ms(rank), self.attempts[user]
            now += 1

    def _send(self, now: int) -> dict[tuple[int, int], list[int]]:
        access, rng, senders = self.access, self.rng, defaultdict(list)
        for user in self.due.pop(now, ()):
            if not self.attempts[user]:
                if rng.random() >= access.barring_factor:
                    self._wait(user, now, rng.uniform(0.7, 1.3) * access.barring_time_ms)
                    continue
                if self.agent == "least-backlog":
                    queues = self.backlog + rng.random(len(self.backlog)) / 2
                    self.trxp[user] = np.where(self.visible[user], queues, np.inf).argmin()
                self.backlog[self.trxp[user]] += 1
            self.attempts[user] += 1
            senders[self.trxp[user], rng.integers(access.preambles)].append(user)
        return senders

    def _handshake_ms(self, rank: int) -> float:
        access = self.access
        slots = rank * access.rar_window_slots // access.grants_per_occasion + 3
        msg3, msg4 = self.rng.geometric(1 - access.harq_error, 2) - 1
        repeats_ms = msg3 * access.msg3_harq_rtt_ms + msg4 * access.msg4_harq_rtt_ms
        processing_ms = access.rar_processing_ms + access.msg3_processing_ms
        return self.heard_ms + slots * access.slot_ms + processing_ms + repeats_ms

    def _fail(self, users: list[int], now: int) -> None:
        access = self.access
        known_ms = self.heard_ms + access.rar_window_slots * access.slot_ms
        for user in users:
            if self.attempts[user] < access.max_attempts:
                self._wait(user, now, known_ms + self.rng.random() * access.backoff_ms)
            else:
                self.backlog[self.trxp[user]] -= 1

    def _wait(self, user: int, now: int, ms: float) -> None:
        self.due[now + math.ceil(ms / self.period_ms)].append(user)


def expected(scenario: Any, agent: str, bursts: int, model: Any = Burst) -> dict[str, float]:
    rng = np.random.default_rng(0)
    completed = [row for _ in range(bursts) for row in model(scenario, agent, rng).play()]
    delays, preambles = np.array(completed).T
    return {
        "success_probability": len(delays) / (bursts * scenario.users.count),
        "mean_delay_ms": delays.mean(),
        "p95_delay_ms": np.percentile(delays, 95),
        "mean_preambles": preambles.mean(),
    }


def print_expected(cases: Iterable[Case], model: Any) -> None:
    def rows() -> Iterator[list[str]]:
        for name, settings, agents, bursts in cases:
            for agent in agents:
                values = expected(load_scenario(name, settings), agent, bursts, model).values()
                yield [f"{name} {settings}", agent, *(f"{value:.4g}" for value in values)]

    columns = ["Scenario", "Agent", "Success", "Delay, ms", "95th percentile", "Preambles"]
    print_table(columns, rows())


if __name__ == "__main__":
    print_expected(CASES, Burst)
