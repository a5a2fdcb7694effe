"""Gymnasium spaces for declared columns, and a row of them as an observation or an action."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ns3bridge.schema import Column, Table


def box(column: Column) -> spaces.Box:
    low, high = column.low, column.high
    if column.dtype.kind == "b":
        low, high = 0, 1
    elif column.dtype.kind != "f":
        limits = np.iinfo(column.dtype)
        # Gymnasium samples integers through floats, and one past the upper limit.
        low = np.ceil(np.maximum(low, float(max(limits.min, -(2**62)))))
        high = np.floor(np.minimum(high, float(min(limits.max, 2**62))))
    dtype: Any = column.dtype
    low, high = (np.full(column.shape, x, dtype) for x in (low, high))
    return spaces.Box(low, high, column.shape, dtype)


def discrete(column: Column) -> spaces.Space[Any] | None:
    choices = column.choices
    return spaces.Discrete(len(choices), start=choices.start) if choices else None


def joined(parts: Mapping[str, spaces.Space[Any]]) -> spaces.Space[Any]:
    """The only space, or a Dict of them."""
    return next(iter(parts.values())) if len(parts) == 1 else spaces.Dict(dict(parts))


def observation_space(columns: Mapping[str, Column]) -> spaces.Space[Any]:
    return joined({name: box(_with_axis(x)) for name, x in columns.items()})


def action_space(columns: Mapping[str, Column]) -> spaces.Space[Any]:
    return joined({name: discrete(x) or box(_with_axis(x)) for name, x in columns.items()})


def as_observation(table: Table, names: Sequence[str], row: int) -> Any:
    if len(names) > 1:
        return {name: as_observation(table, [name], row) for name in names}
    values = table[names[0]]
    return values[row] if values.ndim > 1 else values[row : row + 1]


def as_row(action: Any, columns: Mapping[str, Column]) -> Table:
    """A table of one row, whose values the bridge has yet to check."""
    named = action if isinstance(action, dict) else dict.fromkeys(columns, action)
    return {name: np.array(named[name]).reshape(1, *x.shape) for name, x in columns.items()}


def stacked(rows: Sequence[Table], columns: Mapping[str, Column]) -> dict[str, Any]:
    return {name: np.concatenate([row[name] for row in rows]) for name in columns}


def _with_axis(column: Column) -> Column:
    """Learning libraries expect a Box to have at least one axis."""
    return dataclasses.replace(column, shape=column.shape or (1,))
