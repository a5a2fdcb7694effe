"""Structs inside a message: read by attribute, and written from dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Nested(np.void):  # type: ignore[misc]
    """A member comes first, even if NumPy has an attribute of its name, such as `data`."""

    def __getattribute__(self, name: str) -> Any:
        members = np.void.__getattribute__(self, "dtype").names
        return self[name] if name in members else np.void.__getattribute__(self, name)


def by_attribute(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout, in which every struct is a `Nested`."""
    if dtype.subdtype:
        return np.dtype((by_attribute(dtype.base), dtype.shape))
    if not dtype.fields:
        return dtype
    members: Any = {
        "names": dtype.names,
        "formats": [by_attribute(kind) for kind, *_ in dtype.fields.values()],
        "offsets": [offset for _, offset, *_ in dtype.fields.values()],
        "itemsize": dtype.itemsize,
    }
    return np.dtype((Nested, members))


def assign(target: NDArray[Any], values: Any) -> None:
    """Writes one member of every record, (rows, ...). What a dict leaves out stays."""
    names = target.dtype.names
    if names and getattr(getattr(values, "dtype", None), "names", None):
        values = {name: values[name] for name in values.dtype.names}
    if not names:
        _assign_plain(target, values)
    elif isinstance(values, Mapping):
        for name, value in values.items():
            if name not in names:
                raise ValueError(f"has the members {names}, got {name!r}")
            assign(target[name], value)
    elif isinstance(values, tuple):
        assign(target, dict(zip(names, values, strict=True)))
    else:
        # A list runs along the rows, or along an array of structs if there is only one row.
        items = target[0] if len(target) == 1 and target.ndim > 1 else target
        for row, value in zip(range(len(items)), values, strict=True):
            assign(items[row : row + 1], value)


def _assign_plain(target: NDArray[Any], values: Any) -> None:
    with np.errstate(invalid="ignore", over="raise"):
        converted = np.asarray(values).astype(target.dtype)
    if target.dtype.kind in "biu" and (converted != values).any():
        raise ValueError(f"{target.dtype} cannot hold {values!r:.60}")
    target[...] = converted
