"""Whether the satellite IoT model's cost follows the terminals that have a packet.

python benchmarks/iot.py
"""

import time
from collections.abc import Iterator
from contextlib import closing

from measure import print_table

from rachlab.episode import play
from rachlab.runs.plan import make_plan

EPISODES = 6
#: Terminals, and the load. The first three rows have the same packets.
CASES = [(10_000, 0.3), (100_000, 0.3), (1_000_000, 0.3), (10_000, 4.0), (100_000, 4.0)]


def episode_ms(terminals: int, load: float) -> float:
    settings = {"terminals.count": terminals, "traffic.load": load}
    plan = make_plan("leo-iot", "load-barring", settings)
    with closing(plan.start(plan.scenario)) as view:
        agents, start = plan.agents(view.specs), time.perf_counter()
        for seed in range(EPISODES):
            play(view, agents, seed)
            plan.scenario.tally().add(view.records())
    return (time.perf_counter() - start) / EPISODES * 1e3


def rows() -> Iterator[list[str]]:
    first = 0.0
    for terminals, load in CASES:
        ms = episode_ms(terminals, load)
        first = first or ms
        yield [f"{terminals:,}", f"{load:g}", f"{ms:.0f}", f"{ms / first:.2f}x"]


if __name__ == "__main__":
    print_table(["Terminals", "Load", "ms an episode", "Of the first"], rows())
