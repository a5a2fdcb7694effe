"""The simulator's side of the bridge, for a scenario written in Python."""

import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ns3bridge import _native
from ns3bridge.schema import NUMBER_CODES, Column, Table

Columns = Mapping[str, Column]
Rows = Mapping[str, ArrayLike]


class Agent:
    """The agent, as a scenario sees it. The counterpart of ns3bridge::Agent.

    agent = Agent({"state": {"queue": Column("i4")}}, {"rate": Column("f4", low=0, high=1)})
    for seed in agent.episodes():
        actions = agent.exchange(state={"queue": [3]})  # None if the episode is abandoned
        agent.end_episode(terminated=False, state={"queue": [0]})

    The actions have one row for each row of the table `answered`, by default the first. For
    several answered tables, give `actions` by table; `exchange` then returns them by table too.
    Each message carries the simulated time that `now_ms` gives.
    """

    def __init__(
        self,
        tables: Mapping[str, Columns],
        actions: Columns | Mapping[str, Columns],
        *,
        answered: str | None = None,
        metadata: Mapping[str, str] | None = None,
        now_ms: Callable[[], float] | None = None,
    ) -> None:
        if _native.SEGMENT_VARIABLE not in os.environ:
            sys.exit(
                f"{Path(sys.argv[0]).name} needs an agent: start it from Python with ns3bridge, "
                "or try `ns3bridge run`"
            )
        self._agent = _native.Agent()
        self._tables = {
            name: _Buffer(name, self._agent.add_table(name), columns)
            for name, columns in tables.items()
        }
        self._by_table = any(isinstance(value, Mapping) for value in actions.values())
        replies: Any = actions if self._by_table else {answered or next(iter(tables)): actions}
        self._replies = {
            name: _Buffer("actions", self._agent.add_actions(self._table(name).native), columns)
            for name, columns in replies.items()
        }
        for key, value in (metadata or {}).items():
            self._agent.set_metadata(key, value)
        if now_ms:
            self._agent.set_clock(now_ms)

    def episodes(self) -> Iterator[int]:
        """Each episode's 64-bit seed, until Python closes. One left open is truncated."""
        while self._agent.next_episode():
            yield self._agent.seed()

    def exchange(self, **tables: Rows) -> dict[str, Any] | None:
        """Sends these tables, and the others empty. Returns the actions, or None if abandoned."""
        self._fill(tables)
        if not self._agent.exchange():
            return None
        replies = {name: actions.read() for name, actions in self._replies.items()}
        return replies if self._by_table else replies.popitem()[1]

    def end_episode(self, terminated: bool, **tables: Rows) -> None:
        """Sends the last message. Does nothing if the episode was abandoned."""
        self._fill(tables)
        self._agent.end_episode(terminated)

    def _table(self, name: str) -> _Buffer:
        if name not in self._tables:
            raise ValueError(f"there is no table {name!r}, only {list(self._tables)}")
        return self._tables[name]

    def _fill(self, tables: Mapping[str, Rows]) -> None:
        for name, rows in tables.items():
            self._table(name).write(rows)


class _Buffer:
    def __init__(self, name: str, native: _native.Table, columns: Columns) -> None:
        self.native = native
        self._name = name
        self._columns = columns
        for field, column in columns.items():
            dtype, shape = column.dtype, column.shape
            if dtype.char not in NUMBER_CODES or not dtype.isnative or len(shape) > 1:
                raise ValueError(f"{field!r} must hold numbers or bools, with at most one axis")
            width = math.prod(shape)
            native.add_field(field, dtype.kind, dtype.itemsize, bool(shape), width, column)

    def write(self, values: Rows) -> None:
        if values.keys() != self._columns.keys():
            raise ValueError(
                f"table {self._name!r} has the columns {list(self._columns)}, got {list(values)}"
            )
        arrays = [np.asarray(values[name], column.dtype) for name, column in self._columns.items()]
        rows = len(arrays[0]) if arrays and arrays[0].ndim else 1
        for array, (name, column) in zip(arrays, self._columns.items(), strict=True):
            if array.shape != (rows, *column.shape) and (rows or array.size):
                raise ValueError(
                    f"{name!r} needs the shape {(rows, *column.shape)}, got {array.shape}"
                )
        self.native.fill(rows, [array.tobytes() for array in arrays])

    def read(self) -> Table:
        rows = self.native.rows()
        return {
            name: np.ndarray((rows, *column.shape), column.dtype, self.native.column(index))
            for index, (name, column) in enumerate(self._columns.items())
        }
