"""The paper's DQN schedule, ns-3 included, beside a peer on an empty environment.

    python benchmarks/dqn.py PEER_PYTHON

PEER_PYTHON is an interpreter that has sbx-rl. Each time is that of a whole process. The peer makes
its updates in rounds, as we do, which is its quickest way. Both have two hidden layers of 48, since
SBX's DQN can have no third.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from measure import RACHLAB, cost_of, print_table

from rachlab import load_scenario
from rachlab_agents.dqn import DqnPaper

HERE = Path(__file__).resolve().parent


def rows(peer_python: Path, peer: str, episodes: int, repeats: int) -> Iterator[list[str]]:
    occasions = load_scenario("dense").episode.occasions
    assert occasions == DqnPaper.settings.updates, "the peer makes one update for each step"
    paper = ["--agent", "dqn-paper", "--episodes", episodes, "--no-figures"]
    paper += ["--set", "agent.hidden=[48,48]"]
    for _ in range(repeats):
        theirs = cost_of(peer_python, HERE / "dqn_peer.py", peer, episodes * occasions, occasions)
        ours = cost_of(RACHLAB, "run", *paper)
        costs = [f"{x.seconds:.1f} s, {x.peak_mb:,.0f} MB" for x in (theirs, ours)]
        yield [*costs, f"{theirs.seconds / ours.seconds:.1f}x"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer_python", type=Path)
    parser.add_argument("--peer", choices=["sbx", "sb3"], default="sbx")
    parser.add_argument("--episodes", type=int, default=DqnPaper.default_episodes)
    parser.add_argument("--repeats", type=int, default=1, help="of both, interleaved")
    given = parser.parse_args()
    measured = rows(given.peer_python.absolute(), given.peer, given.episodes, given.repeats)
    print_table([given.peer, "`dqn-paper`, with ns-3 and evaluation", "Faster by"], measured)
