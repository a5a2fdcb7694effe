"""ns3-ai's Gym environment, with its names and its semantics."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium

from ns3bridge.ns3ai.env import Ns3AiEnv, Step
from ns3bridge.ns3ai.named import SEED
from ns3bridge.ns3ai.script import ns3_run


class Ns3Env(Ns3AiEnv):
    """The program starts at once, and a reset starts it again only after a step."""

    _as_ns3ai = True
    _first: Step

    def __init__(
        self,
        targetName: str,
        ns3Path: str,
        ns3Settings: Mapping[str, Any] | None = None,
        shmSize: int = 4096,
    ) -> None:
        os.chdir(ns3Path)
        super().__init__(**vars(ns3_run(targetName, ns3Settings, show_output=True)))

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        gymnasium.Env.reset(self, seed=seed)
        if seed is not None and not self._takes_seed:
            warnings.warn(
                f"as under ns3-ai, the seed does not reach the program: put {SEED!r} in "
                "ns3Settings, as the value of RngRun or of the program's own option",
                stacklevel=2,
            )
            seed = None
        if seed is not None or self._last is not self._first or not self._host:
            self._connect(seed)
            self._first = self._first_step()
        return self._first[0], {}

    def get_random_action(self) -> Any:
        return self.action_space.sample()

    def render(self, mode: str = "human") -> None:
        pass

    def _after_handshake(self) -> None:
        self._first = self._first_step()
