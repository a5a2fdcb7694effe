"""Any bridged program as a Gymnasium environment."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ns3bridge.program import Command
from ns3bridge.schema import ACTION_MASK, REWARD, TIME, Message, Table
from ns3bridge.simulator import Simulator, SimulatorOptions
from ns3bridge.spaces import action_space, as_observation, as_row, observation_space, stacked


class BridgeEnv(gymnasium.Env[Any, Any]):
    """One step for each row of the table that the program's actions answer.

    That row's columns are the observation: an array, or a dict of them if there are several.
    Two names are special. The reward is the sum of every column `reward`, in any table, since
    the last step. A column `action_mask` goes to `info` and `action_masks()`. Other tables go to
    `info["tables"]` when they have rows, as a list with an entry per message.
    `info["time_ms"]` is the simulated time.
    """

    def __init__(self, command: Command, **options: Unpack[SimulatorOptions]) -> None:
        self.simulator = Simulator(command, **options)
        schema = self.simulator.schema
        observed = {
            name: column
            for name, column in schema.tables.get(schema.answered or "", {}).items()
            if name not in (REWARD, ACTION_MASK)
        }
        if not (schema.answered and schema.actions and observed):
            self.simulator.close()
            raise ValueError("the program declares no actions, or nothing to observe")
        if len(schema.replies) > 1:
            self.simulator.close()
            raise ValueError(
                f"Gymnasium has one kind of agent, and {list(schema.replies)} all act: "
                "use ParallelBridgeEnv"
            )
        self._answered = schema.answered
        self._observed = list(observed)
        self._actions = schema.actions
        self._rewarding = [name for name, table in schema.tables.items() if REWARD in table]
        self._others = {
            name: next(iter(table))
            for name, table in schema.tables.items()
            if table and name != schema.answered
        }
        self.observation_space = observation_space(observed)
        self.action_space = action_space(schema.actions)
        self._requests: Table = {}
        self._rows = self._row = 0
        self._chosen: list[Any] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self._requests, self._chosen = {}, []
        observation, _, terminated, truncated, info = self._advance(self.simulator.reset(seed))
        if terminated or truncated:
            raise RuntimeError(f"the episode with seed {seed} ended before any decision")
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._rows <= 1:
            # A Box of shape (1,) is also a column of one row.
            return self._advance(self.simulator.step(action))
        self.simulator.check_row(action)  # now, and not when the other rows have theirs
        self._chosen.append(as_row(action, self._actions))
        if len(self._chosen) < self._rows:
            self._row += 1
            return self._observation(), 0.0, False, False, self._informed({})
        chosen, self._chosen = self._chosen, []
        return self._advance(self.simulator.step(stacked(chosen, self._actions)))

    def action_masks(self) -> NDArray[np.bool_]:
        return self._requests[ACTION_MASK][self._row].astype(bool)

    def close(self) -> None:
        self.simulator.close()

    def _advance(self, message: Message) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Runs on to the next message that asks for a decision, or to the end."""
        reward = 0.0
        info: dict[str, Any] = {}
        while True:
            tables, terminated, truncated = message
            for name in self._rewarding:
                rewards = tables[name][REWARD]
                reward += rewards.item() if rewards.size == 1 else float(rewards.sum())
            for name, column in self._others.items():
                if len(tables[name][column]):
                    info.setdefault("tables", {}).setdefault(name, []).append(tables[name])
            requests = tables[self._answered]
            self._rows = len(requests[self._observed[0]])
            if self._rows:
                self._requests, self._row = requests, 0
            elif not (terminated or truncated):
                message = self.simulator.step(dict.fromkeys(self._actions, ()))
                continue
            if terminated or truncated:
                self._rows = 0
                # A last message with no row repeats the last observation, which is handed out.
                self._requests = {name: values.copy() for name, values in self._requests.items()}
                if not self._requests:
                    return None, reward, terminated, truncated, info
            return self._observation(), reward, terminated, truncated, self._informed(info)

    def _observation(self) -> Any:
        return as_observation(self._requests, self._observed, self._row)

    def _informed(self, info: dict[str, Any]) -> dict[str, Any]:
        if ACTION_MASK in self._requests:
            info[ACTION_MASK] = self._requests[ACTION_MASK][self._row].astype(np.int8)
        if (time_ms := self.simulator.time_ms) is not None:
            info[TIME] = time_ms
        return info
