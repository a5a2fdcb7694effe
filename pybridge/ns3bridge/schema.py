"""What a program declares, and what it sends."""

import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[Any]]


class Message(NamedTuple):
    """Every table by name, as contiguous arrays that belong to the receiver."""

    tables: dict[str, Table]
    terminated: bool
    truncated: bool


@dataclass(frozen=True)
class Column:
    """The type, shape and inclusive limits of one row's value."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] = ()
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Schema:
    """A program's tables, and the actions that it wants for each row of the table `answered`."""

    tables: dict[str, dict[str, Column]]
    actions: dict[str, Column]
    answered: str | None
    metadata: dict[str, str]

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        def columns(described: dict[str, Any]) -> dict[str, Column]:
            return {
                name: Column(np.dtype(dtype), tuple(shape), low, high)
                for name, (dtype, shape, low, high) in described.items()
            }

        schema = json.loads(text)
        tables = {name: columns(table) for name, table in schema["tables"].items()}
        return cls(tables, columns(schema["actions"]), schema["answered"], schema["metadata"])
