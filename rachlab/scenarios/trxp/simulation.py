"""An ns-3 program behind the decision interface. The model itself is all in C++."""

from collections.abc import Sequence

import numpy as np

from ns3bridge import Message, Simulator
from rachlab.scenarios.base import Records
from rachlab.scenarios.trxp.command import arguments, native_path
from rachlab.scenarios.trxp.schema import TrxpScenario
from rachlab_agents.interface import Array, Outcomes, Requests, Spec, Step


class TrxpSimulation:
    def __init__(
        self,
        scenario: TrxpScenario,
        features: Sequence[str],
        program: str = "trxp-selection",
        options: Sequence[str] = (),
    ) -> None:
        singles = scenario.single_features(features)
        observed = [f"--features={','.join(singles)}"] if singles else []
        self._simulator = Simulator(
            [native_path(program), *observed, *options, *arguments(scenario)]
        )
        metadata = self._simulator.metadata
        widths = dict(zip(singles, map(int, metadata["widths"].split(",")), strict=False))
        self.spec = Spec(
            users=scenario.users.count,
            options=np.arange(int(metadata["slots"])).repeat(int(metadata["windows"])),
            features=scenario.columns(features, widths),
        )

    def reset(self, seed: int) -> Step:
        return self._read(self._simulator.reset(seed))

    def step(self, actions: Array) -> Step:
        return self._read(self._simulator.step(actions))

    def _read(self, message: Message) -> Step:
        self.tables, terminated, truncated = message
        requests = Requests._make(self.tables["requests"].values())
        return Step(
            requests, Outcomes._make(self.tables["outcomes"].values()), terminated, truncated
        )

    def records(self) -> Records:
        return self.tables["records"]

    def close(self) -> None:
        self._simulator.close()
