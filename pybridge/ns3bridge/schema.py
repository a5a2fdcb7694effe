"""What a program declares, and what it sends."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Table = dict[str, NDArray[Any]]

# The `dtype.char` of each type that a column can have.
NUMBER_CODES = "?bBhHiIlLqQfd"


class Message(NamedTuple):
    """Every table by name, as contiguous arrays that belong to the receiver."""

    tables: dict[str, Table]
    terminated: bool
    truncated: bool


@dataclass(frozen=True, init=False)
class Column:
    """The type, shape and inclusive limits of one row's value."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    low: float
    high: float

    def __init__(
        self,
        dtype: DTypeLike,
        shape: Sequence[int] = (),
        low: float = -math.inf,
        high: float = math.inf,
    ) -> None:
        self.__dict__.update(dtype=np.dtype(dtype), shape=tuple(shape), low=low, high=high)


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
            return {name: Column(*column) for name, column in described.items()}

        schema = json.loads(text.decode(errors="replace"))
        tables = {name: columns(table) for name, table in schema["tables"].items()}
        return cls(tables, columns(schema["actions"]), schema["answered"], schema["metadata"])
