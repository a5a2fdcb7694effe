"""A second, slow model of docs/nr-model.md, for the tables of docs/validation.md.

    python benchmarks/reference_nr.py

It plays one burst at a time, slot by slot, with users who stand still. It knows only the pattern
DDDDDDDSUU, a power of two of beams, and the two PRACH configurations that use every tenth slot.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from reference import Case, draw_links, print_expected

SLOT_MS = 0.125
PATTERN, MSG3_SLOT, PRACH_SLOT = 10, 8, 9
OCCASIONS_IN_SLOT = {52: 2, 135: 1}
MOST_CLUSTERS = 8
AGENTS = ("rsrp", "random", "earliest", "first-in-slot")
CASES: list[Case] = [
    ("dense-nr", {}, AGENTS, 60),
    ("dense-nr", {"nr.prach_configuration_index": 135}, AGENTS, 60),
    ("dense-nr", {"nr.beams": 64}, AGENTS, 60),
    ("dense-nr", {"users.count": 150}, AGENTS, 240),
    ("dense-nr", {"nr.rar_window_slots": 20}, AGENTS, 60),
]

#: The power, in mW, at which each sender of one preamble arrived.
Senders = dict[int, float]


def beam_gains_db(links: Any, beams: int, rng: np.random.Generator) -> Any:
    """Of each user, TRxP and beam, below the peak."""
    shape = (*links.in_sight.shape, MOST_CLUSTERS)
    clusters = np.where(links.in_sight, 1, np.maximum(rng.poisson(1.8, shape[:2]), 1))
    power = rng.random(shape) ** 1.8 * 10 ** (-0.4 * rng.normal(size=shape))
    power *= np.arange(MOST_CLUSTERS) < clusters[..., None]
    scattered = 360 * rng.random(shape)
    azimuth = np.where(links.in_sight[..., None], links.azimuth_deg[..., None], scattered)
    off_axis = (azimuth[..., None] - 360 * np.arange(beams) / beams + 180) % 360 - 180
    gain = 10 ** (-np.minimum(12 * (off_axis * beams / 360) ** 2, 30) / 10)
    return 10 * np.log10((gain * power[..., None]).sum(axis=2) / power.sum(axis=2)[..., None])


@dataclass
class Trxp:
    #: Occasions that await a response, each with its slot and its detected preambles.
    heard: deque[tuple[int, list[Senders]]] = field(default_factory=deque)
    #: Msg3s that await their Msg4, each with its slot, its winners and their rivals.
    decoded: deque[tuple[int, list[int], list[int]]] = field(default_factory=deque)
    granted: set[int] = field(default_factory=set)


class NrBurst:
    def __init__(self, scenario: Any, agent: str, rng: np.random.Generator) -> None:
        self.scenario, self.agent, self.rng = scenario, agent, rng
        self.access, self.nr, traffic = scenario.access, scenario.nr, scenario.traffic
        self.places = OCCASIONS_IN_SLOT[self.nr.prach_configuration_index]
        self.links = draw_links(scenario, rng)
        self.rsrp = self.links.rsrp_dbm[..., None] + beam_gains_db(self.links, self.nr.beams, rng)
        strongest = np.argsort(-self.rsrp)[..., : self.nr.beams_offered].tolist()
        is_heard = self.rsrp > scenario.channel.rsrp_min_dbm
        self.offered = [
            [(trxp, x) for trxp, beams in enumerate(own) for x in beams if is_heard[user, trxp, x]]
            for user, own in enumerate(strongest)
        ]
        self.woken_ms = rng.beta(traffic.alpha, traffic.beta, len(strongest)) * traffic.burst_ms
        self.attempts, self.ramp = np.zeros((2, len(strongest)), int)
        self.last: dict[int, tuple[int, int]] = {}
        self.deciding: dict[int, list[int]] = defaultdict(list)
        self.sent: dict[int, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
        self.trxps = [Trxp() for _ in scenario.trxps]
        for user, options in enumerate(self.offered):
            if options:
                self._decide_after(user, self.woken_ms[user])

    def play(self) -> Iterator[tuple[float, int]]:
        """The delay and the preambles of each request that completes."""
        for slot in count():
            if not (self.deciding or self.sent or any(x.heard or x.decoded for x in self.trxps)):
                return
            if slot % PATTERN == PRACH_SLOT:
                for user in self.deciding.pop(slot, ()):
                    self._send(user, slot)
                self._detect(slot)
            for trxp in self.trxps:
                self._close_windows(trxp, slot)
                if slot % PATTERN < MSG3_SLOT and not self._respond(trxp, slot):
                    for user in self._resolve(trxp, slot):
                        yield (slot + 1) * SLOT_MS - self.woken_ms[user], self.attempts[user]

    def _decide_after(self, user: int, ms: float) -> None:
        turn = math.ceil((ms / SLOT_MS - PRACH_SLOT) / PATTERN)
        self.deciding[turn * PATTERN + PRACH_SLOT].append(user)

    def _fail(self, users: Any, ms: float) -> None:
        for user in users:
            if self.attempts[user] < self.access.max_attempts:
                self._decide_after(user, ms + self.rng.random() * self.access.backoff_ms)

    def _wait(self, beam: int, slot: int) -> int:
        return (beam // self.places - slot // PATTERN) % (self.nr.beams // self.places) * PATTERN

    def _choose(self, user: int, slot: int) -> tuple[int, int]:
        def rank(option: tuple[int, int]) -> Any:
            weakness, wait = -self.rsrp[user, *option], self._wait(option[1], slot)
            return {
                "rsrp": weakness,
                "random": self.rng.random(),
                "earliest": (wait, weakness),
                "first-in-slot": (option[1] % self.places > 0, wait, self.rng.random()),
            }[self.agent]

        chosen = min(self.offered[user], key=rank)
        self.offered[user] = [option for option in self.offered[user] if option[0] == chosen[0]]
        return chosen

    def _send(self, user: int, slot: int) -> None:
        access, scenario = self.access, self.scenario
        trxp, beam = option = self._choose(user, slot)
        self.attempts[user] += 1
        self.ramp[user] += self.last.get(user) == option
        self.last[user] = option
        broadcast = scenario.trxps[trxp].power_dbm - 10 * math.log10(scenario.channel.subcarriers)
        at_most = scenario.users.max_power_dbm + self.rsrp[user, trxp, beam] - broadcast
        dbm = min(access.target_power_dbm + self.ramp[user] * access.power_ramp_db, at_most)
        fading = 1 if self.links.in_sight[user, trxp] else self.rng.exponential()
        preambles = self.sent[slot + self._wait(beam, slot)][trxp, beam]
        preambles[self.rng.integers(access.preambles)][user] = 10 ** (dbm / 10) * fading

    def _detect(self, slot: int) -> None:
        least = 10 ** ((self.access.noise_dbm + self.access.min_snr_db) / 10)
        for (trxp, _), preambles in sorted(self.sent.pop(slot, {}).items()):
            detected = []
            for senders in preambles.values():
                if sum(senders.values()) >= least:
                    detected.append(senders)
                else:
                    self._fail(senders, (slot + 1 + self.nr.rar_window_slots) * SLOT_MS)
            if detected:
                self.trxps[trxp].heard.append((slot, detected))

    def _close_windows(self, trxp: Trxp, slot: int) -> None:
        while trxp.heard and slot > trxp.heard[0][0] + self.nr.rar_window_slots:
            for senders in trxp.heard.popleft()[1]:
                self._fail(senders, slot * SLOT_MS)

    def _respond(self, trxp: Trxp, slot: int) -> bool:
        access, nr = self.access, self.nr
        if not trxp.heard or slot <= trxp.heard[0][0] + access.preamble_processing_ms / SLOT_MS:
            return False
        first = slot + 1 + round(access.rar_processing_ms / SLOT_MS)
        first += (MSG3_SLOT - first) % PATTERN
        within = range(first, slot + nr.max_grant_slots + 1, PATTERN)
        uplink = next((x for x in within if x not in trxp.granted), None)
        if uplink is None:
            return False
        trxp.granted.add(uplink)
        waiting = trxp.heard[0][1]
        self._hear_msg3(trxp, uplink, waiting[: nr.users_per_slot])
        del waiting[: nr.users_per_slot]
        if not waiting:
            trxp.heard.popleft()
        return True

    def _hear_msg3(self, trxp: Trxp, slot: int, preambles: list[Senders]) -> None:
        winners, rivals = [], []
        for senders in preambles:
            *rest, strongest = sorted(senders, key=senders.__getitem__)
            if senders[strongest] >= 10 ** (self.nr.capture_db / 10) * sum(map(senders.get, rest)):
                winners.append(strongest)
                rivals += rest
            else:
                self._fail(senders, (slot + 1) * SLOT_MS + self.access.contention_timer_ms)
        if winners:
            trxp.decoded.append((slot, winners, rivals))

    def _resolve(self, trxp: Trxp, slot: int) -> list[int]:
        processing = self.access.msg3_processing_ms / SLOT_MS
        if not trxp.decoded or slot <= trxp.decoded[0][0] + processing:
            return []
        _, winners, rivals = trxp.decoded.popleft()
        self._fail(rivals, (slot + 1) * SLOT_MS)
        return winners


if __name__ == "__main__":
    print_expected(CASES, NrBurst)
