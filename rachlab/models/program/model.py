"""A user's bridged program, as rachlab sees it."""

from collections.abc import Sequence
from pathlib import Path

from ns3bridge.schema import DECISION_ID, USER
from rachlab.models.program.probe import launch, probe
from rachlab.models.program.schema import roles_of
from rachlab.models.program.settings import Program
from rachlab.models.program.simulation import ProgramSimulation
from rachlab.scenarios.base import Metric, Scenario
from rachlab.scenarios.features import Features
from rachlab.scenarios.simulation import ColumnMeans, Simulation, Tally
from rachlab.validation import Layer
from rachlab_agents.interface import LEAD
from rachlab_agents.settings import InputError, suggest


class ProgramScenario(Scenario):
    program: Program

    def simulate(self, features: Sequence[str], **roles: Sequence[str]) -> Simulation:
        observed = {LEAD: features, **roles}
        return ProgramSimulation(launch(self.program), probe(self.program).users, observed)

    def tally(self) -> Tally:
        return ColumnMeans(skipped=(USER, DECISION_ID, "reward", "time_ms"))

    def features_of(self, role: str) -> Features:
        roles = roles_of(probe(self.program).schema)
        if role not in roles:
            others = [name for name in roles if name != LEAD]
            raise InputError(f"roles.{role}: no such answered table; {suggest(role, others)}")
        return roles[role].features()

    @property
    def ranking(self) -> tuple[Sequence[Metric], bool]:
        label = self.program.metric.replace("_", " ").capitalize()
        return [Metric(self.program.metric, label, 4)], self.program.higher_is_better

    def action_meaning(self, role: str) -> str:
        return roles_of(probe(self.program).schema)[role].meaning

    @property
    def requests_per_episode(self) -> int:
        return max(probe(self.program).decisions, 1)

    @classmethod
    def resolve_files(cls, layers: Sequence[Layer]) -> list[Layer]:
        return [_with_whole_paths(layer) for layer in layers]

    def files(self) -> Sequence[Path]:
        return [Path(name) for name in probe(self.program).files]

    def check_by_running(self) -> None:
        schema = probe(self.program).schema
        if not (self.hooks.reward or any("reward" in table for table in schema.tables.values())):
            raise InputError("program: no table has a column 'reward'; add one, or hooks.reward")


def _with_whole_paths(layer: Layer) -> Layer:
    table = layer.values.get("program")
    if not (isinstance(table, dict) and table.keys() & {"source", "command", "folder"}):
        return layer
    paths = {"folder": "."} | {key: table[key] for key in ("source", "folder") if table.get(key)}
    whole = {
        key: str((layer.folder / Path(path).expanduser()).resolve())
        for key, path in paths.items()
        if isinstance(path, str)
    }
    return layer._replace(values=layer.values | {"program": table | whole})
