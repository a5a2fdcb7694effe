"""ns3-ai's Gym interface."""

import copy
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces

from ns3bridge import _native
from ns3bridge.ns3ai.named import NamedProgram, Names
from ns3bridge.process import EXIT_GRACE_SECONDS
from ns3bridge.program import Command, LaunchOptions
from ns3bridge.schema import Column
from ns3bridge.spaces import box

SEGMENT_BYTES = 1 << 16

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class Ns3AiEnv(NamedProgram[_native.GymHost], gymnasium.Env[Any, Any]):  # type: ignore[misc]
    """An unmodified program on ns3-ai's Gym interface. Each reset starts it again.

    A reset's seed becomes ns-3's RngRun, and stands for `{seed}` in the command. Game over
    terminates the episode, and the simulation's end truncates it. `info["info"]` is the program's
    extra information.
    """

    _as_ns3ai = False

    def __init__(
        self, command: Command, *, names: Names | None = None, **options: Unpack[LaunchOptions]
    ) -> None:
        super().__init__(command, names, **options)
        self._last: Step | None = None
        described = self._connect(None)
        self.observation_space, self.action_space = (_space(x, self._as_ns3ai) for x in described)
        self._after_handshake()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        # A program's own option for its seed often has only 32 bits.
        drawn = 2**31 if self._takes_seed else 2**63
        self._connect(int(self.np_random.integers(drawn)) if seed is None else seed)
        observation, *_, info = self._first_step()
        return observation, info

    def step(self, action: Any) -> Step:
        host = self._host
        if host is None or self._last is None:
            raise ValueError("no episode is under way: call reset")
        try:
            self._last = result = host.step(action)
        except BaseException as error:
            # A program may simply return from main, without NotifySimulationEnd.
            self._await_exit(error, "during an episode")
            last = copy.deepcopy(self._last[0])
            return last, 0.0, self._as_ns3ai, not self._as_ns3ai, {"info": ""}
        if result[2] or result[3]:
            host.request_stop()
            self._await_exit(_native.Finished(), "at the end of an episode")
        return result

    def close(self) -> None:
        """Asks the program to stop, so that it can finish its files, or else kills it."""
        try:
            if self._host and self._process and self._host.request_stop():
                self._process.wait(EXIT_GRACE_SECONDS)
        finally:
            self._kill()

    def _after_handshake(self) -> None:
        self._kill()  # only its spaces were wanted

    def _first_step(self) -> Step:
        assert self._host is not None
        try:
            self._last = first = self._host.receive_state()
        except BaseException as error:
            when = "before its first observation"
            raise self._await_exit(error, when).failure(when) from None
        if first[2] or first[3]:
            self.close()
            raise RuntimeError("the episode ended before any decision")
        return first

    def _connect(self, seed: int | None) -> tuple[Any, Any]:
        host = self._start(
            lambda path, names: _native.GymHost(path, SEGMENT_BYTES, names, self._as_ns3ai), seed
        )
        try:
            descriptions = host.shake_hands(_column)
        except BaseException as error:
            raise self._connection_failure(error) from None
        return descriptions


def _column(dtype: str, shape: tuple[int, ...], low: float, high: float) -> Column:
    # ns3-ai describes a Box with limits per element as one from 0 to 0.
    return Column(dtype, shape) if shape and low == high == 0 else Column(dtype, shape, low, high)


def _space(description: Any, as_ns3ai: bool) -> spaces.Space[Any]:
    if isinstance(description, dict):
        return spaces.Dict({name: _space(part, as_ns3ai) for name, part in description.items()})
    if isinstance(description, tuple):
        return spaces.Tuple(_space(part, as_ns3ai) for part in description)
    if description is None:
        return spaces.Space()
    kind, narrow = description.dtype.kind, box(description)
    if kind == "f" and not as_ns3ai:
        return narrow
    if kind != "f" and not description.shape:
        return spaces.Discrete(int(description.high) + 1)
    # Integers arrive in 64 bits, so that an agent's arithmetic on them does not wrap.
    wide: Any = np.dtype(f"{kind if as_ns3ai else 'i'}8")
    return spaces.Box(narrow.low, narrow.high, dtype=wide)
