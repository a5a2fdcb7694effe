"""The satellite IoT model, as rachlab sees it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from rachlab.models.iot.link import clear_loss_db
from rachlab.models.iot.metrics import PacketTally
from rachlab.models.iot.observer import FEATURES
from rachlab.models.iot.queues import FATES
from rachlab.models.iot.region import Region
from rachlab.models.iot.settings import MAX_PACKETS, IotSettings
from rachlab.models.iot.simulation import RESULTS, IotSimulation, capacity_per_s, period_ms
from rachlab.models.leo.geometry import EARTH_RADIUS_M
from rachlab.models.leo.settings import with_orbit_file
from rachlab.scenarios.base import Metric, Scenario
from rachlab.scenarios.simulation import Simulation, Tally
from rachlab.validation import Layer, Table
from rachlab_agents.settings import InputError

_PER_OPTION = {"network": "per-option", "hidden": [16, 16]}
AGENT_DEFAULTS: dict[str, Table] = {
    "ppo": _PER_OPTION
    | {"learning_rate": 0.003, "half_life": 20.0, "epochs": 1, "batch_size": 1024},
    "dqn": _PER_OPTION | {"temperature": 0.5},
    "actor-critic": _PER_OPTION | {"learning_rate": 0.003, "updates": 16},
}


class IotScenario(IotSettings, Scenario):
    defaults = "leo-iot"
    features = FEATURES
    headline: ClassVar[tuple[Metric, ...]] = (
        Metric("throughput_per_s", "Throughput, packets/s", 1, 0),
        Metric("delivered_share", "Delivered", 4, 0, 1),
        Metric("mean_contention_ms", "Delay in view, ms", 1, 0),
        Metric("mean_no_view_ms", "Delay out of view, ms", 1, 0),
        Metric("jain_index", "Jain's index", 4, 0, 1),
    )
    baselines = ("highest-backoff", "load-barring", "spread-backoff")
    learner = "ppo"

    def simulate(self, features: Sequence[str]) -> Simulation:
        return IotSimulation(self, features)

    def tally(self) -> Tally:
        return PacketTally(self)

    def agent_defaults(self, agent: str, role: str) -> Table:
        return AGENT_DEFAULTS.get(agent, {})

    @property
    def categories(self) -> Mapping[str, Sequence[str]]:
        return {"fate": FATES, "result": RESULTS}

    def action_meaning(self, role: str) -> str:
        return f"waiting, or a packet to one of the {self.site.candidates} highest satellites"

    def option_meaning(self, role: str) -> str:
        return "a satellite to send a packet to"

    @property
    def packets_per_episode(self) -> int:
        return math.ceil(self.terminals.count * self.duration_ms / period_ms(self))

    @property
    def requests_per_episode(self) -> int:
        """At worst, every terminal that has a packet decides once in half a backoff window."""
        busy = min(self.terminals.count, self.packets_per_episode)
        window = max(self.access.occasions_in(self.access.backoff_ms) / 2, 1)
        return min(round(busy * self.episode.occasions / window), 30 * self.packets_per_episode)

    @property
    def training_length(self) -> float:
        return 0.4  # an episode has tens of thousands of decisions

    @property
    def default_eval_episodes(self) -> int:
        return min(max(3_000 // self.episode.occasions, 3), 10)

    def memory_bytes(self, features: Sequence[str]) -> int:
        return 100 * self.packets_per_episode + 2_000 * self.terminals.count

    @classmethod
    def resolve_files(cls, layers: Sequence[Layer]) -> list[Layer]:
        return [with_orbit_file(layer) for layer in layers]

    def data_files(self) -> Sequence[Path]:
        return [Path(self.constellation.file)] if self.constellation.file else []

    def check_by_running(self) -> None:
        region = Region.of(self)
        if not region.satellites_on_offer:
            region.sky.check_coverage()
            raise InputError("site: hardly a satellite rises there in its window_hours")
        if self.packets_per_episode > MAX_PACKETS:
            raise InputError(
                f"traffic: an episode has {self.packets_per_episode:,} packets; the limit is "
                f"{MAX_PACKETS:,}, so lower the load or episode.occasions"
            )
        lowest_m = min(x.orbit.altp for x in region.sky.satellites) * EARTH_RADIUS_M
        for name, budget in self.link.budgets.items():
            loss_db = clear_loss_db(budget.frequency_ghz, np.array([lowest_m]), np.array([90.0]))
            if (best := budget.cnr_db(loss_db)[0]) < self.link.min_cnr_db:
                raise InputError(
                    f"link.{name}: its CNR is {best:.1f} dB even at the zenith, which is below "
                    f"link.min_cnr_db = {self.link.min_cnr_db:g}"
                )

    def figures(self, groups: Sequence[Any], folder: Path) -> Sequence[Any]:
        from rachlab.models.iot.figures import delivery

        return [delivery(groups, folder / "delivery")]

    def draw(self, stem: Path) -> str:
        from rachlab.models.leo.sky_plot import draw_sky

        shown = draw_sky(self.constellation, self.site, self.duration_ms / 1e3, stem)
        offered, capacity = 1e3 * self.terminals.count / period_ms(self), capacity_per_s(self)
        return f"{shown} {offered:,.0f} packets a second meet a capacity of {capacity:,.0f}."
