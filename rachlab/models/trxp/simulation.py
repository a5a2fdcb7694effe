"""An ns-3 program behind the decision interface. The model itself is all in C++."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from ns3bridge import Message, Simulator
from rachlab.bindings import native_path
from rachlab.models.trxp.catalogue import Feature
from rachlab.models.trxp.command import arguments
from rachlab.models.trxp.settings import TrxpSettings
from rachlab.models.trxp.traces import Recording
from rachlab.scenarios.simulation import Records, Simulation
from rachlab_agents.interface import LEAD, Array, Outcomes, Requests, Spec, Step, from_fields


class _Facts(Mapping[str, Array]):
    """Rows of bytes, whose columns are picked out only when a reward reads them."""

    __slots__ = ("_fields", "_rows")

    def __init__(self, rows: Array, fields: Mapping[str, tuple[np.dtype, int]]) -> None:
        self._rows, self._fields = rows, fields

    def __getitem__(self, name: str) -> Array:
        kind, offset = self._fields[name]
        rows = self._rows
        if not len(rows):
            return np.empty(0, kind)
        return np.ndarray(len(rows), kind, rows, offset, rows.strides[:1])

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


class TrxpSimulation(Simulation):
    def __init__(
        self,
        scenario: TrxpSettings,
        features: Sequence[str],
        program: str = "trxp-selection",
        flags: Sequence[str] = (),
    ) -> None:
        observed = [f"--features={','.join(features)}"] if features else []
        with ExitStack() as held:
            if any(scenario.trace_files):
                recording = held.enter_context(Recording(scenario).saved())
                flags = [*flags, f"--recording={recording}"]
            command = [str(native_path(program)), *observed, *flags, *arguments(scenario)]
            self._simulator = held.enter_context(Simulator(command))
            self._held = held.pop_all()
        options = int(self._simulator.metadata["options"])
        facts = json.loads(self._simulator.metadata["facts"])
        self._facts = {name: (np.dtype(kind), offset) for name, (kind, offset) in facts.items()}
        offered = json.loads(self._simulator.metadata["features"])
        declared = {name: Feature(**offered[name]) for name in features}
        self.spec = Spec.of(
            scenario.users.count,
            np.arange(options).repeat(int(self._simulator.metadata["windows"])),
            {name: x.width * (options if x.per_option else 1) for name, x in declared.items()},
            [name for name, x in declared.items() if x.per_option],
        )

    def reset(self, seed: int) -> Step:
        return self._read(self._simulator.reset(seed))

    def step(self, actions: Array) -> Step:
        return self._read(self._simulator.step(actions))

    def _read(self, message: Message) -> Step:
        self.tables, terminated, truncated = message
        settled = self.tables["outcomes"]
        facts = _Facts(settled["facts"], self._facts)
        outcomes = settled["decision_id"], settled["reward"], facts, settled.get("continues")
        requests = from_fields(Requests, self.tables["requests"].values())
        return from_fields(
            Step, (requests, from_fields(Outcomes, outcomes), terminated, truncated, LEAD)
        )

    def records(self) -> Records:
        return {**self.tables["records"], **self.tables.get("parts", {})}

    def close(self) -> None:
        self._held.close()
