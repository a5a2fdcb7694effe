"""The TRxP model, as rachlab sees it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from rachlab.models.trxp.catalogue import catalogue
from rachlab.models.trxp.cells import CELL_FEATURES, CELLS, USERS, ControlledSimulation
from rachlab.models.trxp.classes import REST
from rachlab.models.trxp.map_fit import check_map, resolve_map
from rachlab.models.trxp.metrics import ClassTally, RequestTally
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.models.trxp.simulation import TrxpSimulation
from rachlab.models.trxp.sites import resolve_sites
from rachlab.models.trxp.survey import check_reach
from rachlab.models.trxp.traces import Recording, resolve_traces
from rachlab.scenarios.base import Metric, Scenario
from rachlab.scenarios.features import Features
from rachlab.scenarios.hooks import in_words
from rachlab.scenarios.loading import PRESETS
from rachlab.scenarios.simulation import Records, Simulation, Tally
from rachlab.validation import Layer, Table, validate
from rachlab_agents.interface import LEAD
from rachlab_agents.settings import InputError

GEOMETRY_CAVEAT = (
    "The gain over rsrp depends on our choice of geometry and load, which the paper does not give, "
    "so it does not confirm the paper's 58.89%."
)
NR_CAVEAT = (
    "On NR a gain depends on the PRACH configuration: where it has more occasions than slots for "
    "Msg3, as index 52 has, an operator could remove much of the delay by choosing another, such "
    "as 135."
)
NR_FEATURES = ("wait", "place", "configuration", "beam", "senders", "msg3_ms", "capacity")
#: Beams are many and alike, and what tells them apart is sharp: see docs/nr-model.md#learning.
NR_DEFAULTS: Mapping[str, Table] = {
    "dqn": {"network": "per-option", "hidden": [16, 16], "temperature": 0.2},
    "ppo": {"network": "per-option", "hidden": [16, 16]},
}
#: A cell's choice shapes what it meets next, and it learns from few decisions: see docs/cells.md.
CELL_DEFAULTS: Mapping[str, Table] = {
    "dqn": {
        "discount": 0.8,
        "dueling": True,
        "temperature": 0.0,
        "persistence": 0.8,
        "learning_rate": 0.003,
        "half_life": 170,
        "replay_size": 100_000,
        "updates": 80,
        "epsilon_start": 0.3,
        "epsilon_end": 0.1,
        "epsilon_decay": 1e-5,
    },
    "ppo": {
        "discount": 0.8,
        "trace": 0.8,
        "learning_rate": 0.003,
        "half_life": 100,
        "epochs": 10,
        "batch_size": 64,
    },
}


class TrxpScenario(TrxpSettings, Scenario):
    defaults = "dense"
    headline: ClassVar[tuple[Metric, ...]] = (
        Metric("mean_delay_ms", "Mean delay, ms", 2, 0),
        Metric("success_probability", "Success", 4, 0, 1),
        Metric("p95_delay_ms", "95th percentile, ms", 1, 0),
        Metric("mean_preambles", "Preambles", 2, 1),
    )
    higher_is_better = False
    served = "success_probability"
    baselines = ("rsrp", "random", "experience", "least-backlog")

    @property
    def ranking(self) -> tuple[Sequence[Metric], bool]:
        """Each class with a deadline shows its misses, beside the delay of the rest."""
        more = [
            Metric(f"{name}_missed_deadlines", f"Missed deadlines, {name}", 4, 0, 1)
            for name, own in self.classes.items()
            if own.deadline_ms
        ]
        more += [Metric(f"{REST}_mean_delay_ms", f"Mean delay, {REST}, ms", 2, 0)] * bool(more)
        more += [Metric("mean_energy_mj", "Energy, mJ", 3, 0)] * bool(self.reward.cost_per_mj)
        return [*self.headline, *more], self.higher_is_better

    @property
    def baseline_agents(self) -> Sequence[str]:
        if self._is_cells(LEAD):
            return "fixed-barring", "dynamic-barring", "pseudo-bayesian", "known-backlog"
        on_nr = ("rsrp", "random", "earliest", "first-in-slot", "shortest-queue")
        usual = on_nr if self.nr else self.baselines
        return (*usual, "reserve-cell") if self.classes else usual

    def agent_defaults(self, agent: str, role: str) -> Table:
        if self._is_cells(role):
            return CELL_DEFAULTS.get(agent, {})
        if agent == "pretrained":
            return {
                "policy": "nr" if self.nr else "load" if self.access.load_window_ms else "plain"
            }
        if self.nr:
            return NR_DEFAULTS.get(agent, {})
        # Classes part ways only if small differences in Q count: see docs/traffic.md.
        has_toll = any(own.toll for own in self.classes.values())
        return {"temperature": 0.5} if agent == "dqn" and has_toll else {}

    def simulate(self, features: Sequence[str], **roles: Sequence[str]) -> Simulation:
        return self._simulate({LEAD: features, **roles})

    def _simulate(
        self, features: Mapping[str, Sequence[str]], flags: Sequence[str] = ()
    ) -> TrxpSimulation:
        if self.cells:
            return ControlledSimulation(self, features, flags)
        return TrxpSimulation(self, features[LEAD], flags=flags)

    def _is_cells(self, role: str) -> bool:
        return role == (LEAD if USERS in self.roles else CELLS)

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        for role in () if self.cells else self.roles.keys() & {USERS, CELLS}:
            raise ValueError(f"roles.{role}: needs a table [cells]; without one, only users decide")
        if self.roles.keys() >= {USERS, CELLS}:
            raise ValueError(
                "roles: name an agent for the users or the cells; --agent plays the other"
            )
        return self

    @property
    def draws_itself(self) -> bool:
        return self.layout is not None

    def drawn_settings(self, rng: np.random.Generator) -> Table:
        return self.layout.draw(rng) | {"layout": None} if self.layout else {}

    def tally(self) -> Tally:
        kind = ClassTally if self.classes else RequestTally
        return kind(self, catalogue().fates, catalogue().delay_parts)

    def features_of(self, role: str) -> Features:
        if self._is_cells(role):
            return CELL_FEATURES
        idle = {} if self.access.load_window_ms else {"load": "access.load_window_ms above 0"}
        idle |= {} if self.classes else {"user_class": "a table [classes.NAME]"}
        if not self.nr:
            return catalogue().offer(idle | dict.fromkeys(NR_FEATURES, "a table [nr]"))
        # With several options a TRxP, each feature costs a learner more. So "local" has fewer.
        local = ["signal", "power", "wait", "place", "attempts", "configuration"]
        bars = self.access.barring == "dynamic" or bool(self.cells and self.cells.barring_factors)
        local += ["barring"] * bars + [x for x in ("load", "user_class") if x not in idle]
        features = catalogue().offer(idle)
        return replace(features, groups={**features.groups, "local": local})

    @property
    def categories(self) -> Mapping[str, Sequence[str]]:
        return {"fate": catalogue().words["fate"], "user_class": self.class_names}

    def action_meaning(self, role: str) -> str:
        if self.cells and self._is_cells(role):
            return (
                f"the barring factors {self.cells.barring_factors}, backoffs of "
                f"{self.cells.backoffs_ms} ms and offsets of {self.cells.offsets_db} dB"
            )
        most = self.channel.max_candidates
        which = f"TRxPs 0 to {len(self.trxps) - 1}"
        which = which if len(self.trxps) <= most else f"the user's {most} strongest TRxPs"
        which = f"the {self.beams_offered} strongest beams of each of {which}" if self.nr else which
        return self._with_backoffs("the TRxPs of a drawn layout" if self.layout else which)

    def option_meaning(self, role: str) -> str:
        if self._is_cells(role):
            return "what a cell may broadcast"
        return self._with_backoffs("beams" if self.nr else "TRxPs")

    def _with_backoffs(self, options: str) -> str:
        windows = self.access.backoff_choices_ms
        return f"{options}, each with a backoff of {windows} ms" if windows else options

    @property
    def larger_action_space(self) -> bool:
        return self.access.reselect or self.beams_offered > 1

    @property
    def training_length(self) -> int:
        return 3 if self.cells else 1  # a cell decides a few hundred times in an episode

    @property
    def requests_per_episode(self) -> int:
        return Recording(self).most_arrivals if self.traffic.file else self.drawn_requests

    @property
    def default_eval_episodes(self) -> int:
        return min(max(225_000 // self.requests_per_episode, 5), 50)

    @classmethod
    def resolve_files(cls, layers: Sequence[Layer]) -> list[Layer]:
        layers = list(layers)
        if any(layer.values.get("nr") is not None for layer in layers):
            # Eq. 20 ignores the harm to others, so a learner would never find NR's convention.
            own = max(at for at, layer in enumerate(layers, 1) if layer.folder == PRESETS)
            layers.insert(own, Layer("[nr]", {"reward": {"model": "cost"}}, PRESETS))
        return resolve_sites(resolve_traces(resolve_map(layers)))

    def data_files(self) -> Sequence[Path]:
        return [file for file in (self.map_file, *self.trace_files) if file]

    def check_by_running(self) -> None:
        self.check_masts()
        check_map(self)
        if any(self.trace_files):
            Recording(self).report()
        check_reach(self)

    def caveats(self, references: Sequence[str], is_preset: bool) -> list[str]:
        if "rsrp" not in references:
            return []
        if self.nr:
            return [NR_CAVEAT]
        if not is_preset:
            return ["The gain over rsrp depends on geometry and load."]
        return [GEOMETRY_CAVEAT]

    def figures(self, groups: Sequence[Any], folder: Path) -> Sequence[Any]:
        from rachlab.models.trxp.figures import model_figures

        return model_figures(groups, folder)

    def draw(self, stem: Path) -> str:
        from rachlab.models.trxp.deployment import draw_deployment

        self.check_masts()
        check_map(self)
        return draw_deployment(self, stem)

    def raytrace(self, options: Table, path: Path, report: Callable[[int, int], None]) -> Table:
        from rachlab.models.trxp.raytrace.city import Tracing, trace_map

        tracing = validate(Tracing, [Layer("option", options)])
        if self.nr and (
            self.nr.antenna != "simple" or self.nr.ssb_period_ms or self.nr.blockers_per_m2
        ):
            raise InputError(
                "nr: a traced map has the simple antenna, no blockers and no SSB period"
            )
        return trace_map(self, tracing, path, report) | {
            "channel": {"model": "map", "map": path.name}
        }

    def trace(
        self, features: Sequence[str], play: Callable[[Simulation], object], **roles: Sequence[str]
    ) -> Records:
        with closing(self._simulate({LEAD: features, **roles}, ["--events"])) as simulation:
            play(simulation)
            events = simulation.tables["events"]
        # NR's scheduler reports an attempt's messages all at once.
        in_time = events["time_ms"].argsort(kind="stable")
        return in_words({name: x[in_time] for name, x in events.items()}, catalogue().words)
