"""The LEO model, as rachlab sees it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from rachlab.models.leo.metrics import SlotTally
from rachlab.models.leo.observer import FEATURES, feature_widths
from rachlab.models.leo.settings import LeoSettings, with_orbit_file
from rachlab.models.leo.simulation import LeoSimulation
from rachlab.models.leo.sky import Sky
from rachlab.scenarios.base import Metric, Scenario
from rachlab.scenarios.simulation import Simulation, Tally
from rachlab.validation import Layer, Table


class LeoScenario(LeoSettings, Scenario):
    defaults = "leo"
    features = FEATURES
    headline: ClassVar[tuple[Metric, ...]] = (
        Metric("throughput_mbps", "Throughput, Mbit/s", 2, 0),
        Metric("collision_rate", "Collision rate", 4, 0, 1),
        Metric("mean_delay_ms", "Mean delay, ms", 1, 0),
        Metric("jain_index", "Jain's index", 4, 0, 1),
    )
    baselines = ("rach", "aloha", "always-send", "best-probability", "round-robin")
    learner = "erach"

    def simulate(self, features: Sequence[str]) -> Simulation:
        return LeoSimulation(self, features)

    def tally(self) -> Tally:
        return SlotTally(self.access, self.terminals.count, self.options)

    def agent_defaults(self, agent: str, role: str) -> Table:
        # With drawn preambles no turn pays, and steps that stay large only drift into unfair roles.
        settles = agent == "erach-scale" and not self.access.choose_preamble
        return {"learning_rate": 0.05, "half_life": 6.0} if settles else {}

    def action_meaning(self, role: str) -> str:
        lanes = self.constellation.model == "lanes"
        which = f"{self.options} planes" if lanes else f"the {self.options} highest satellites"
        chosen = f", each with {self.access.preambles} preambles" * self.access.choose_preamble
        return f"backing off, or {which}{chosen}"

    @property
    def larger_action_space(self) -> bool:
        return self.access.choose_preamble

    @property
    def default_eval_episodes(self) -> int:
        return min(max(260_400 // self.requests_per_episode, 3), 20)

    def memory_bytes(self, features: Sequence[str]) -> int:
        """An episode's links, what its slots leave behind, and its records."""
        widths = feature_widths(self)
        width = sum(widths[x] for name in features for x in self.features.members(name))
        actions = self.options * (self.access.preambles if self.access.choose_preamble else 1)
        per_slot = 2_000 + 8 * width + 10 * actions + 100 * self.options
        return self.episode.slots * per_slot + self.requests_per_episode * (70 + 15 * self.options)

    @classmethod
    def resolve_files(cls, layers: Sequence[Layer]) -> list[Layer]:
        return [with_orbit_file(layer) for layer in layers]

    def data_files(self) -> Sequence[Path]:
        return [Path(self.constellation.file)] if self.constellation.model == "file" else []

    def check_by_running(self) -> None:
        if self.constellation.model != "lanes":
            Sky(self.constellation, self.site, self.episode_seconds).check_coverage()

    def figures(self, groups: Sequence[Any], folder: Path) -> Sequence[Any]:
        from rachlab.models.leo.figures import model_figures

        return model_figures(groups, folder)

    def draw(self, stem: Path) -> str:
        from rachlab.models.leo.sky_plot import draw_sky

        return draw_sky(self.constellation, self.site, self.episode_seconds, stem)
