"""What a program declares, and what it sends."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Table = dict[str, NDArray[Any]]

# These names of columns are special.
REWARD = "reward"
ACTION_MASK = "action_mask"
USER = "user"
DECISION_ID = "decision_id"
DONE = "done"
TIME = "time_ms"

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
    #: A number, or for an array with one axis, a tuple with one for each element.
    low: Any
    high: Any

    def __init__(
        self,
        dtype: DTypeLike,
        shape: Sequence[int] = (),
        low: float | Sequence[float] = -math.inf,
        high: float | Sequence[float] = math.inf,
    ) -> None:
        if np.ndim(low) or np.ndim(high):
            if len(shape) != 1 or {np.shape(low), np.shape(high)} - {(), tuple(shape)}:
                raise ValueError(f"the limits should be numbers, or have the shape {tuple(shape)}")
            low, high = (tuple(np.broadcast_to(x, shape).tolist()) for x in (low, high))
        self.__dict__.update(dtype=np.dtype(dtype), shape=tuple(shape), low=low, high=high)

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """The limits of each element, or one pair for them all."""
        return list(zip(np.ravel(self.low).tolist(), np.ravel(self.high).tolist(), strict=True))

    @property
    def choices(self) -> range | None:
        """The values of a bool, or of one whole number with both limits declared."""
        if not self.shape and self.dtype.kind == "b":
            return range(2)
        if not self.shape and self.dtype.kind in "iu" and math.isfinite(self.high - self.low):
            return range(math.ceil(self.low), math.floor(self.high) + 1)
        return None

    @property
    def idle(self) -> NDArray[Any]:
        """The value nearest to zero, for a row that no agent has answered."""
        return np.zeros(self.shape).clip(self.low, self.high).astype(self.dtype)


def users_of(table: Table) -> list[int]:
    """Whose each row is. Without a column that says so, row i is user i."""
    return table[USER].tolist() if USER in table else [*range(len(next(iter(table.values()), ())))]


@dataclass(frozen=True)
class Schema:
    """A program's tables, and in `replies` the actions that it wants for each row of some."""

    tables: dict[str, dict[str, Column]]
    replies: dict[str, dict[str, Column]]
    metadata: dict[str, str]

    @property
    def answered(self) -> str | None:
        """The first table that has actions."""
        return next(iter(self.replies), None)

    @property
    def actions(self) -> dict[str, Column]:
        """The actions of that table."""
        return next(iter(self.replies.values()), {})

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        def columns(described: dict[str, Any]) -> dict[str, Column]:
            return {name: Column(*column) for name, column in described.items()}

        schema = json.loads(text.decode(errors="replace"))
        tables = {name: columns(table) for name, table in schema["tables"].items()}
        answered = {schema["answered"]: schema["actions"], **schema.get("further", {})}
        replies = {name: columns(actions) for name, actions in answered.items() if name is not None}
        return cls(tables, replies, schema["metadata"])
