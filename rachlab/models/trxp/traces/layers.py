"""Finds a scenario's traces, and counts its users by them unless it says how many there are."""

from collections.abc import Sequence
from pathlib import Path

from rachlab.models.trxp.sections import MAX_USERS
from rachlab.models.trxp.traces.files import read_arrivals, read_movement
from rachlab.validation import Layer, flatten, merge, nest
from rachlab_agents.settings import InputError

KEYS = ("traffic.file", "users.movement")
#: Numbers that are sparser than this are names, such as IMSIs, and not the users' own.
MAX_SPREAD = 10


def resolve_traces(layers: Sequence[Layer]) -> list[Layer]:
    """A stored scenario has its count, and so opens without its files."""
    resolved = list(layers)
    files: dict[str, str] = {}
    uncounted = None
    for at, layer in enumerate(layers):
        flat = flatten(layer.values)
        named = {
            key: _whole_path(layer, key, flat[key]) for key in KEYS if flat.get(key) is not None
        }
        resolved[at] = layer._replace(values=merge(layer.values, nest(named)))
        files |= named
        counts = any(key.startswith("users.count") for key in flat)
        uncounted = None if counts else at if named else uncounted
    if uncounted is not None and any(files.values()):
        layer = resolved[uncounted]
        try:
            count = _count_users(*(files.get(key) for key in KEYS))
        except InputError as error:
            raise InputError(f"{layer.source}: {error}") from None
        resolved[uncounted] = layer._replace(
            values=merge(layer.values, {"users": {"count": count}})
        )
    return resolved


def _whole_path(layer: Layer, key: str, name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"{layer.source}: {key}: should name one file")
    return name and str((layer.folder / Path(name).expanduser()).resolve())


def _count_users(arrivals: str | None, movement: str | None) -> int:
    if movement:
        return len(read_movement(Path(movement)).names)
    names = read_arrivals(Path(arrivals or "")).names
    are_own = names.dtype.kind == "i" and names[-1] < min(MAX_SPREAD * len(names), MAX_USERS)
    return int(names[-1]) + 1 if are_own else len(names)
