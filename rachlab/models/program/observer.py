"""Lays a table's columns side by side as observations, each as it is or scaled."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ns3bridge import Table
from rachlab.models.program.schema import Deciders
from rachlab_agents.interface import Array


class Observer:
    """A column with a range is scaled onto -1 to 1, and one without by its hyperbolic arcsine."""

    def __init__(self, deciders: Deciders, features: Sequence[str]) -> None:
        self._copies: list[tuple[str, Any]] = []
        unbounded: list[bool] = []
        centres: list[float] = []
        factors: list[float] = []
        for name in features:
            source, width, start = deciders.source(name), deciders.width(name), len(centres)
            column = deciders.columns[source]
            low, high = (np.broadcast_to(x, width) for x in (column.low, column.high))
            is_scaled = name != source and column.dtype.kind != "b"
            has_range = is_scaled & np.isfinite(low) & np.isfinite(high) & (low < high)
            place = np.s_[:, start : start + width] if column.shape else np.s_[:, start]
            self._copies.append((source, place))
            unbounded += (is_scaled & ~has_range).tolist()
            low, high = np.where(has_range, low, -1), np.where(has_range, high, 1)
            centres += ((low + high) / 2).tolist()
            factors += (2 / (high - low)).tolist()
        self._unbounded = np.array(unbounded) if any(unbounded) else None
        self._width = len(centres)
        self._centre, self._factor = (np.array([x], np.float32) for x in (centres, factors))
        self._has_ranges = any(centres) or any(factor != 1 for factor in factors)

    def observe(self, table: Table, rows: int) -> Array:
        observation = np.empty((rows, self._width), np.float32)
        for source, place in self._copies:
            observation[place] = table[source]
        if self._unbounded is not None:
            np.arcsinh(observation, out=observation, where=self._unbounded)
        if self._has_ranges:
            observation -= self._centre
            observation *= self._factor
        return observation
