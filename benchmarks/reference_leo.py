"""What the baselines of docs/leo-model.md should give, by counting and by one small simulation.

    python benchmarks/reference_leo.py

It shares only the scenario's numbers with the real model, and puts all terminals at one point.
"""

from typing import Any

import numpy as np
from measure import print_table

from rachlab import load_scenario

EARTH_RADIUS_M = 6_371e3
RACH_WINDOW = 10
SAMPLES = 100_000


def success_mbps(scenario: Any, rng: np.random.Generator) -> float:
    """The mean rate of a slot that succeeds, over a satellite's pass."""
    channel, lanes, access = scenario.channel, scenario.constellation, scenario.access
    height = lanes.altitude_km * 1e3
    between = 2 * np.pi * (EARTH_RADIUS_M + height) / lanes.satellites_per_plane
    ground = np.linspace(0, between / 2, SAMPLES)
    elevation = np.degrees(np.arctan2(height, ground))
    clear = 1 / (1 + channel.los_l1 * np.exp(-channel.los_l2 * (elevation - channel.los_l1)))
    k = 10 ** (channel.rician_k_db / 10)
    scatter = (rng.normal(size=SAMPLES) + 1j * rng.normal(size=SAMPLES)) / np.sqrt(2)
    rician, rayleigh = abs(np.sqrt(k) + scatter) ** 2 / (k + 1), abs(scatter) ** 2
    fading = np.where(rng.random(SAMPLES) < clear, rician, channel.nlos_attenuation * rayleigh)
    loss = np.hypot(height, ground) ** channel.path_loss_exponent
    snr = 10 ** (channel.reference_snr_db / 10) / loss
    duty = access.data_ms / (access.data_ms + access.signalling_ms)
    return duty * channel.bandwidth_mhz * np.log2(1 + snr * fading).mean()


def at_random(terminals: int, resources: int, sending: float = 1.0) -> tuple[float, float]:
    """The chances that a terminal succeeds in a slot, and that it collides."""
    success = sending * (1 - sending / resources) ** (terminals - 1)
    return success, sending - success


def with_backoff(terminals: int, resources: int, rng: np.random.Generator) -> tuple[float, float]:
    next_slot, sent, collisions = np.zeros(terminals, int), 0, 0
    for slot in range(SAMPLES):
        senders = np.flatnonzero(next_slot <= slot)
        taken = rng.integers(resources, size=len(senders))
        collided = senders[np.bincount(taken)[taken] > 1]
        next_slot[collided] = slot + rng.integers(1, RACH_WINDOW + 1, len(collided))
        sent, collisions = sent + len(senders), collisions + len(collided)
    return (sent - collisions) / (terminals * SAMPLES), collisions / (terminals * SAMPLES)


def expected(scenario: Any) -> dict[str, tuple[float, float, float]]:
    """Each agent's throughput, collision rate and delay."""
    rng, access = np.random.default_rng(0), scenario.access
    terminals, planes = scenario.terminals.count, scenario.constellation.planes
    resources, mbps = planes * access.preambles, success_mbps(scenario, rng)
    chances = {
        "aloha": at_random(terminals, planes),
        "rach": with_backoff(terminals, resources, rng),
        "always-send": at_random(terminals, resources),
        "best-probability": at_random(terminals, resources, resources / terminals),
    }
    slot_ms = access.data_ms + access.signalling_ms
    return {
        agent: (terminals * p * mbps, collision, (1 / p - 1) * slot_ms + access.signalling_ms)
        for agent, (p, collision) in chances.items()
    }


if __name__ == "__main__":
    rows = expected(load_scenario("leo")).items()
    print_table(
        ["Agent", "Mbit/s", "Collision rate", "Delay, ms"],
        ([agent, *(f"{value:.4g}" for value in values)] for agent, values in rows),
    )
