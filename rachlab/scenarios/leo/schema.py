"""A whole LEO scenario: its tables, the checks that span them, and what agents may observe."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from rachlab.scenarios.base import Metric, Scenario, Simulation, Tally
from rachlab.scenarios.leo import sections
from rachlab.scenarios.leo.metrics import SlotTally
from rachlab.validation import Table, read_text
from rachlab_agents.settings import InputError

MAX_LINKS = 50_000_000
MAX_ACTIONS = 4_097
MAX_FILE_BYTES = 200_000_000
#: Around a real site the terminals stand on flat ground and share one view of the sky.
MAX_SPACING_AT_A_SITE_M = 50_000
MAX_SECONDS_AT_A_SITE = 7_200

_EQUATION_19 = ("slot", "position", "rate", "collision", "action")


class LeoScenario(Scenario):
    headline: ClassVar[tuple[Metric, ...]] = (
        Metric("throughput_mbps", "Throughput, Mbit/s", 2),
        Metric("collision_rate", "Collision rate", 4),
        Metric("mean_delay_ms", "Mean delay, ms", 1),
        Metric("jain_index", "Jain's index", 4),
    )
    higher_is_better = True
    baselines = ("rach", "aloha", "always-send", "best-probability", "round-robin")
    feature_groups: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "paper": _EQUATION_19,
        "paper-clock": (*_EQUATION_19, "frame"),
        "local": (*_EQUATION_19, "visible", "signal", "experience"),
    }
    local_features = (*feature_groups["local"], "frame", "preambles", "no_preamble")
    oracle_features = ("network_reward", "network_collisions")

    model: Literal["leo"]
    episode: sections.Episode
    terminals: sections.Terminals
    constellation: sections.Constellation
    site: sections.Site
    channel: sections.Channel
    access: sections.Access
    reward: sections.Reward

    @property
    def options(self) -> int:
        """How many satellites a terminal chooses among."""
        lanes = self.constellation.model == "lanes"
        return self.constellation.planes if lanes else self.site.candidates

    @property
    def episode_seconds(self) -> float:
        return self.episode.slots * self.access.slot_ms / 1000

    @property
    def larger_action_space(self) -> bool:
        return self.access.choose_preamble

    @property
    def requests_per_episode(self) -> int:
        return self.episode.slots * self.terminals.count

    @property
    def default_eval_episodes(self) -> int:
        return min(max(260_400 // self.requests_per_episode, 3), 20)

    @classmethod
    def resolve_files(cls, values: Table, folder: Path, earlier: Table) -> Table:
        """Naming a file selects it, and its digest joins the run's identity."""
        table = values.get("constellation")
        if not (isinstance(table, dict) and isinstance(table.get("file"), str) and table["file"]):
            return values
        path = (folder / Path(table["file"]).expanduser()).resolve()
        digest = table.get("file_sha256") or read_catalogue_text(path)[1]
        found = {"file": str(path), "file_sha256": digest}
        return values | {"constellation": {"model": "file"} | table | found}

    def start(self, features: Sequence[str]) -> Simulation:
        from rachlab.scenarios.leo.simulation import LeoSimulation

        return LeoSimulation(self, features)

    def tally(self) -> Tally:
        return SlotTally(self.access, self.terminals.count, self.options)

    def check_by_running(self) -> None:
        if self.constellation.model != "lanes":
            from rachlab.scenarios.leo.sky import Sky

            Sky(self).check_coverage()

    @model_validator(mode="after")
    def _check(self) -> Self:
        links = self.requests_per_episode * max(self.options, 4)
        if links > MAX_LINKS:
            most = self.terminals.count * MAX_LINKS // links
            raise ValueError(
                f"terminals.count: the limit is {most:,} with {self.episode.slots:,} slots and "
                f"{self.options} satellites to choose from; lower episode.slots for more"
            )
        actions = 1 + self.options * self.access.preambles
        if self.access.choose_preamble and actions > MAX_ACTIONS:
            raise ValueError(
                f"access.preambles: choosing among them makes {actions:,} actions; the limit is "
                f"{MAX_ACTIONS:,}"
            )
        if self.constellation.model == "lanes":
            return self
        if self.terminals.spacing_m > MAX_SPACING_AT_A_SITE_M:
            raise ValueError(
                f"terminals.spacing_m: the terminals of a site share one view of the sky, so the "
                f"limit is {MAX_SPACING_AT_A_SITE_M:,}"
            )
        if self.episode_seconds > MAX_SECONDS_AT_A_SITE:
            raise ValueError(
                f"episode.slots: they last {self.episode_seconds:,.0f} s; at a site the limit is "
                f"{MAX_SECONDS_AT_A_SITE:,} s"
            )
        return self


def read_catalogue_text(path: Path) -> tuple[str, str]:
    """The text of a file of orbits, and its digest."""
    try:
        text = read_text(path, MAX_FILE_BYTES)
    except InputError as error:
        raise InputError(f"constellation.file: {error}") from None
    return text, hashlib.sha256(text.encode()).hexdigest()
